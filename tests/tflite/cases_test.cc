// Holds every mapping to LiteRT's reference kernels, on the tiny models that
// tools/tflite/cases.py draws. TARN_TFLITE_CASES names other cases than the
// recorded ones.

#include "tests/tflite/cases.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/tarn.h"
#include "gtest/gtest.h"
#include "ops/builtin_tflite.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

constexpr double kRounding = 1e-5;

const std::vector<TfliteCase>& Cases() {
  static const auto* cases = [] {
    const char* path = std::getenv("TARN_TFLITE_CASES");
    return new std::vector(ReadTfliteCases(path ? path : kRecordedCases));
  }();
  return *cases;
}

absl::Status Compare(const Tensor& actual, const Tensor& expected,
                     double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.dims() != expected.dims()) {
    return Invalid("it is ", ToString(actual.dtype(), actual.dims()), ", not ",
                   ToString(expected.dtype(), expected.dims()));
  }
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double wanted = expected.DoubleAt(i);
    const double unit =
        IsFloat(expected.dtype()) ? std::max(1.0, std::abs(wanted)) : 1;
    if (!(std::abs(actual.DoubleAt(i) - wanted) <= tolerance * unit)) {
      return Invalid("element ", i, " is ", actual.DoubleAt(i), ", not ",
                     wanted);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckAnswers(const Model& model, const TfliteCase& test) {
  TARN_ASSIGN_OR_RETURN(const auto plan,
                        model.MakePlan(BindingsOf(model, test)));
  TARN_ASSIGN_OR_RETURN(Session session, Session::Create(plan));
  TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                        session.Run(test.inputs));
  for (size_t i = 0; i < test.outputs.size(); ++i) {
    const std::string& name = plan->outputs.at(i).name;
    const bool is_quantized =
        model.metadata().output_quantization.contains(name);
    const double usual = is_quantized                  ? 1
                         : IsFloat(outputs[i].dtype()) ? kRounding
                                                       : 0;
    TARN_RETURN_IF_ERROR(WithContext(
        Compare(outputs[i], test.outputs[i], test.tolerance.value_or(usual)),
        name));
  }
  return absl::OkStatus();
}

absl::Status Check(const TfliteCase& test) {
  TARN_ASSIGN_OR_RETURN(const Model model,
                        LoadModelFromBuffer(AsBytes(test.model)));
  TARN_RETURN_IF_ERROR(CheckAnswers(model, test));
  TARN_ASSIGN_OR_RETURN(const std::string file, SerializeModel(model));
  TARN_ASSIGN_OR_RETURN(const Model saved, LoadModelFromBuffer(AsBytes(file)));
  return WithContext(CheckAnswers(saved, test), "as a .tarn file");
}

TEST(TfliteCases, AgreeWithLiteRt) {
  int wrong = 0;
  for (const TfliteCase& test : Cases()) {
    const absl::Status status = Check(test);
    wrong += status.ok() ? 0 : 1;
    EXPECT_TRUE(status.ok()) << test.name << ": " << status.message();
  }
  std::printf("%d of %d cases agree\n",
              static_cast<int>(Cases().size()) - wrong,
              static_cast<int>(Cases().size()));
}

TEST(TfliteCases, AreRecordedForEveryMapping) {
  std::set<std::string> drawn;
  for (const TfliteCase& test : ReadTfliteCases(kRecordedCases)) {
    drawn.insert(test.name.substr(0, test.name.find('.')));
    // What takes a complex tensor is named in the variant of what makes it.
    for (const char* reader : {"real", "imag", "complex_abs"}) {
      if (absl::StrContains(test.name,
                            absl::StrCat("RFFT2D.float32_", reader))) {
        drawn.insert(absl::AsciiStrToUpper(reader));
      }
    }
  }
  for (const TfliteMapping& mapping : BuiltinTfliteOperators().mappings) {
    EXPECT_TRUE(drawn.contains(std::string(mapping.name))) << mapping.name;
  }
}

}  // namespace
}  // namespace tarn::test
