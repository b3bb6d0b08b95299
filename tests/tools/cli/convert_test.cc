// `tarn convert`, and what the other subcommands make of its files.

#include <filesystem>
#include <string>

#include "api/tarn.h"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

constexpr char kLabels[] = "examples/digits/labels.txt";

TEST(Convert, StoresWhatRunNeeds) {
  const std::string path = Scratch("digits.tarn");
  Tarn({"convert", kDigits, "-o", path, "--labels", kLabels, "--mean", "0.1",
        "--std", "0.9"});
  const Outcome stored = Tarn({"run", path, "-i", kSeven});
  const Outcome flagged = Tarn({"run", kDigits, "-i", kSeven, "--labels",
                                kLabels, "--mean", "0.1", "--std", "0.9"});
  EXPECT_EQ(stored.out, flagged.out);
  EXPECT_EQ(stored.err, flagged.err);
  EXPECT_EQ(Lines(stored.out).size(), 6U);

  EXPECT_EQ(Tarn({"run", path, "-i", kSeven, "-o", Scratch("y.npy")}).out, "");
  Tarn({"check", path, "-i", kSeven, "--expect", Scratch("y.npy")});
  EXPECT_EQ(
      Spawn({"check", kDigits, "-i", kSeven, "--expect", Scratch("y.npy")})
          .exit_code,
      1);
  EXPECT_THAT(Tarn({"bench", path, "-i", kSeven, "--runs", "1"}).err,
              HasSubstr("mean 0.1"));
  Tarn({"run", path, "-i",
        WriteNpy("x.npy", RandomTensor(DType::kF32, {1, 1, 16, 16}, 0))});
}

TEST(Convert, LetsFlagsOverrideWhatIsStored) {
  const std::string path = Scratch("overridden.tarn");
  Tarn({"convert", kDigits, "-o", path, "--labels", kLabels, "--mean", "0.1",
        "--std", "0.9"});
  const Outcome outcome =
      Tarn({"run", path, "-i", kSeven, "--mean", "0", "--top", "1", "--labels",
            Write("letters", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj")});
  EXPECT_THAT(outcome.err, HasSubstr("mean 0 and std 0.9"));
  EXPECT_THAT(outcome.out, testing::EndsWith("  h\n"));
  EXPECT_THAT(Tarn({"run", path, "-i", kSeven, "--preset", "none"}).err,
              Not(HasSubstr("normalized")));
}

TEST(Convert, RewritesItsOwnInputAndKeepsMetadata) {
  const std::string path = Scratch("again.tarn");
  Tarn({"convert", kDigits, "-o", path, "--labels", kLabels, "--std", "2",
        "--metadata", "a=1", "--metadata", "b=x=y"});
  const std::string first = FileContent(path);
  Tarn({"convert", path, "-o", path, "--fp16-weights", "--metadata", "a=2"});
  EXPECT_LT(FileContent(path).size(), first.size());
  const Metadata metadata = Must(LoadModel(path)).metadata();
  EXPECT_THAT(metadata.properties,
              testing::IsSupersetOf({Pair("a", "2"), Pair("b", "x=y")}));
  EXPECT_EQ(metadata.labels.at(7), "seven");
  EXPECT_EQ(metadata.preprocessing, Preprocessing{.deviation = {2}});
}

TEST(Convert, StoresBoundDimensionsAndChosenOutputs) {
  const std::string path = Scratch("bound.tarn");
  Tarn({"convert", kArithmetic, "-o", path, "-i", ArithmeticInputs(),
        "--output", "difference"});
  EXPECT_EQ(Tarn({"run", path, "-i", ArithmeticInputs()}).out,
            "difference: f32[2,3]\n  -1 1 3 -3 -1 9\n");
  EXPECT_THAT(
      Refusal({"run", path, "-i", WriteNpy("row.npy", F32({1, 3}, {1, 2, 3}))}),
      HasSubstr("must be f32[2,3]"));
}

TEST(Convert, SaysWhatToBindForPacking) {
  const std::string path = Scratch("packed.tarn");
  EXPECT_THAT(Tarn({"convert", SamplePath("pool.onnx"), "-o", path, "--pack",
                    "--dim", "width=9"})
                  .err,
              HasSubstr("add --dim height=N or"));
  EXPECT_THAT(Tarn({"convert", kDigits, "-o", path, "--pack"}).err,
              AllOf(HasSubstr("packed for"), Not(HasSubstr("guess"))));
  EXPECT_EQ(Tarn({"run", path, "-i", kSeven}).out,
            Tarn({"run", kDigits, "-i", kSeven}).out);
}

TEST(Convert, RefusesMetadataThatCannotFit) {
  const std::string path = Scratch("never.tarn");
  EXPECT_THAT(Refusal({"convert", kDigits, "-o", path, "--labels",
                       Write("two.txt", "a\nb")}),
              HasSubstr("2 labels"));
  EXPECT_THAT(Refusal({"convert", kDigits, "-o", path, "--preset", "imagenet"}),
              HasSubstr("the channel count is 1"));
  EXPECT_FALSE(std::filesystem::exists(path));
  EXPECT_THAT(Refusal({"convert", kDigits, "-o", Scratch("absent/m.tarn")}),
              StartsWith(Scratch("absent/m.tarn: ")));
  Refusal({"convert", kDigits}, 2);
  Refusal({"convert", kDigits, "-o", Scratch("m.onnx")}, 2);
  Refusal({"convert", kDigits, "-o", path, "--metadata", "key"}, 2);
}

TEST(TrustWeights, SkipsTheirChecksum) {
  Tarn({"convert", kDigits, "-o", Scratch("whole.tarn")});
  std::string bytes = FileContent(Scratch("whole.tarn"));
  bytes[bytes.size() / 2] ^= 1;
  const std::string path = Write("damaged.tarn", bytes);
  EXPECT_THAT(Refusal({"run", path, "-i", kSeven}), HasSubstr("checksum"));
  Tarn({"run", path, "-i", kSeven, "--trust-weights"});
}

}  // namespace
}  // namespace tarn::test
