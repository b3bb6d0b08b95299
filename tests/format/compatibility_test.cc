// A file that a release wrote opens in every later one. The files in version1/
// are never written again: if a test here fails, mend the reader.

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "engine/base/target.h"
#include "engine/compiler/packed_weights.h"
#include "engine/io/tarn/reader.h"
#include "ops/builtin.h"
#include "tests/format/saved_models.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;

constexpr char kVersion1[] = "tests/format/version1/every_operator.tarn";

std::vector<std::string> Version1Vocabulary() {
  return absl::StrSplit(ReadWholeFile("tests/format/version1/vocabulary.txt"),
                        '\n', absl::SkipEmpty());
}

TEST(Version1, UsesEveryOperator) {
  std::set<std::string> used;
  const format::Model graph = GraphOfFile(ReadWholeFile(kVersion1));
  for (const format::Node& node : graph.nodes()) used.insert(node.op());
  std::set<std::string> all;
  for (const std::string& line : Version1Vocabulary()) {
    all.insert(line.substr(0, line.find('.')));
  }
  EXPECT_EQ(used, all);
}

TEST(Version1, NoOperatorParameterOrChoiceHasLostItsName) {
  const std::vector<std::string> now = Vocabulary();
  for (const std::string& line : Version1Vocabulary()) {
    EXPECT_THAT(now, testing::Contains(line));
  }
}

TEST(Version1, KeepsItsInputsAndMetadata) {
  const Model model = Must(LoadModel(kVersion1));
  std::vector<std::string> inputs;
  for (const Var* input : model.graph().inputs()) {
    inputs.push_back(input->name + ": " +
                     ToString(input->desc, model.graph().dim_names()));
  }
  EXPECT_THAT(inputs,
              ElementsAre("x: f32[n,4,6,6]", "flag: bool[]", "any: f32[*]"));
  EXPECT_EQ(model.metadata().properties.at("about"), "every operator");
  EXPECT_THAT(model.metadata().labels, ElementsAre("zero", "één"));
  EXPECT_EQ(model.metadata().preprocessing, Preprocessing::ImageNet());
}

TEST(Version1, GivesTheAnswersThatItAlwaysGave) {
  const std::vector<Tensor> frozen =
      Answer(Must(LoadModel("tests/format/version1/answers.tarn")), {});
  ForEachIsa([&] {
    const Model model = Must(LoadModel(kVersion1));
    const size_t input_count = model.graph().inputs().size();
    const std::vector<Tensor> outputs =
        Answer(model, absl::MakeSpan(frozen).first(input_count));
    ASSERT_EQ(input_count + outputs.size(), frozen.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(Close(outputs[i], frozen[input_count + i]))
          << model.graph().outputs()[i].name;
    }
  });
}

// A packer that writes other bytes under the same revision would make the
// packed files of earlier releases give wrong answers.
TEST(PackedFiles, MeanWhatTheyMeantAtThisRevision) {
  for (const char* written_for : {"avx512", "avx2", "sse4", "neon"}) {
    SCOPED_TRACE(written_for);
    const std::string path =
        absl::StrCat("tests/format/packed/", written_for, ".tarn");
    EXPECT_EQ(GraphOfFile(ReadWholeFile(path)).packed(0).revision(),
              PackedWeights::kRevision)
        << "write these files again; see freeze.cc";
    ForEachIsa([&] {
      const Model model = Must(LoadModel(path));
      const std::vector<Tensor> inputs = RandomInputs(model.graph());
      const std::vector<Tensor> expected =
          Must(RunEagerly(model.graph(), inputs));
      const std::vector<Tensor> outputs = Answer(model, inputs);
      for (size_t i = 0; i < outputs.size(); ++i) {
        EXPECT_TRUE(Close(outputs[i], expected[i]))
            << model.graph().outputs()[i].name;
      }
    });
  }
}

// Each of those files was written on its own instruction set.
TEST(PackedFiles, CanBeMadeForAnyTargetOnAnyMachine) {
  for (const Isa isa : kIsas) {
    SCOPED_TRACE(absl::StrCat("for ", Name(isa)));
    const std::string path =
        absl::StrCat("tests/format/packed/", Name(isa), ".tarn");
    const auto frozen =
        Must(ReadTarnFile(Must(Buffer::MapFile(path)), BuiltinCatalog(),
                          {.instruction_set = Name(isa)}))
            .extras.packed_weights;
    ASSERT_NE(frozen, nullptr);
    ForEachIsa([&] {
      PackedWeights packed;
      ASSERT_TRUE(Succeeds(Must(LoadModel(path)).Pack({}, {isa}, packed)));
      int retired = 0;
      for (const auto& [key, bytes] : frozen->forms()) {
        const Tensor* made = packed.Find(key);
        retired += made == nullptr ? 1 : 0;
        if (made == nullptr) continue;
        // Winograd's transform rounds differently without fused multiply-adds.
        const auto floats = [](const Tensor& form) {
          return Must(Tensor::Copy(DType::kF32, {form.bytes() / 4}, form.data(),
                                   form.bytes()));
        };
        EXPECT_TRUE(Identical(*made, bytes) ||
                    Close(floats(*made), floats(bytes), 1e-6));
      }
      // IntegerMatMul has a newer format, as have AVX-512's six narrow
      // products.
      EXPECT_EQ(retired, isa == Isa::kAvx512 ? 7 : 1);
    });
  }
}

// Integers, and floats that are only moved, pack to the same bits everywhere,
// so checksums stand for files.
TEST(PackedFiles, OfIntegersMeanWhatTheyMeantAtThisRevision) {
  ForEachIsa([] {
    EXPECT_EQ(PackedChecksums(ModelOf(
                  ReadWholeFile("tests/format/packed/every_byte_packer.txt"))),
              ReadWholeFile("tests/format/packed/byte_checksums.txt"));
  });
}

#if defined(__x86_64__)
TEST(PackedFiles, CoverEveryKernelThatPacks) {
  std::set<std::string> kernels;
  ForEachIsa([&] {
    const auto plan =
        Must(Must(LoadModel("tests/format/packed/sse4.tarn")).MakePlan());
    for (const Step& step : plan->steps) kernels.insert(step.kernel);
  });
  EXPECT_THAT(kernels, IsSupersetOf({"stem", "depthwise", "pointwise", "direct",
                                     "few_outputs", "winograd_4x4",
                                     "fully_connected", "byte_panels"}));
}
#endif

}  // namespace
}  // namespace tarn::test
