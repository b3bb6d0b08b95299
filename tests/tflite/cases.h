// Tiny .tflite models with LiteRT's answers, as tools/tflite/cases.py writes
// them.

#ifndef TARN_TESTS_TFLITE_CASES_H_
#define TARN_TESTS_TFLITE_CASES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "api/tarn.h"

namespace tarn::test {

inline constexpr char kRecordedCases[] = "tests/tflite/cases.npz";

struct TfliteCase {
  std::string name;  // OPERATOR.VARIANT.INDEX
  std::string model = {};
  std::vector<Tensor> inputs = {};
  std::vector<Tensor> outputs = {};
  // In steps, where LiteRT's integer kernel is itself further from the truth.
  std::optional<double> tolerance = std::nullopt;
};

std::vector<TfliteCase> ReadTfliteCases(const std::string& path);

Bindings BindingsOf(const Model& model, const TfliteCase& test);

inline absl::Span<const std::byte> AsBytes(const std::string& file) {
  return {reinterpret_cast<const std::byte*>(file.data()), file.size()};
}

}  // namespace tarn::test

#endif  // TARN_TESTS_TFLITE_CASES_H_
