// Gives the real `tarn` binary files that are cut off or have bytes changed,
// with little memory and time. It must run, or exit with 1 and a message.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "api/tarn.h"
#include "ops/movement/transpose.h"
#include "tests/fuzz/dice.h"
#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

constexpr char kDigits[] = "examples/digits/digits.onnx";
constexpr char kSeven[] = "examples/digits/seven.png";

constexpr rlim_t kMemoryCap = 512 << 20;
constexpr int kSecondsAllowed = 20;

std::string Scratch(const std::string& name) {
  return testing::TempDir() + name;
}

std::string Write(const std::string& name, const std::string& bytes) {
  std::ofstream(Scratch(name), std::ios::binary) << bytes;
  return Scratch(name);
}

struct Outcome {
  std::string ending;  // "exit 1", "Segmentation fault".
  std::string message;
  std::string answer;
};

Outcome TarnRun(const std::string& model, const std::string& input) {
  const std::string answer = Write("answer.npz", "");
  const std::string message = Write("message", "");
  const pid_t child = fork();
  if (child == 0) {
    const rlimit cap = {kMemoryCap, kMemoryCap};
    setrlimit(RLIMIT_AS, &cap);
    alarm(kSecondsAllowed);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    dup2(open(message.c_str(), O_WRONLY), STDERR_FILENO);
    execl("tools/tarn", "tarn", "run", model.c_str(), "-i", input.c_str(), "-o",
          answer.c_str(), "--threads", "1", nullptr);
    _exit(127);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? absl::StrCat("exit ", WEXITSTATUS(status))
                            : strsignal(WTERMSIG(status)),
          FileContent(message), FileContent(answer)};
}

// Most of a model is weights, and its structure lies at the two ends.
int64_t PlaceIn(const std::string& bytes, Dice& dice) {
  const int64_t size = std::ssize(bytes);
  const int place =
      dice.Below(std::min(size, dice.OneOf<int64_t>({64, 2048, 2048, size})));
  return dice.OneIn(4) ? size - 1 - place : place;
}

std::string Damaged(std::string bytes, int seed) {
  Dice dice(seed);
  if (seed % 4 == 0) return bytes.substr(0, PlaceIn(bytes, dice));
  do {
    char& byte = bytes[PlaceIn(bytes, dice)];
    byte = static_cast<char>(
        dice.OneOf({byte ^ 1 << dice.Below(8), dice.Below(256), 0, 127, 255}));
  } while (dice.OneIn(2));
  return bytes;
}

enum class Role : uint8_t { kModel, kInput };

// With `is_sealed`, a copy that runs must also give the intact file's answer.
void RunDamagedCopies(const std::string& path, Role role,
                      const std::string& partner, int copies,
                      bool is_sealed = false) {
  const auto run = [&](const std::string& file) {
    return role == Role::kModel ? TarnRun(file, partner)
                                : TarnRun(partner, file);
  };
  const Outcome intact = run(path);
  ASSERT_EQ(intact.ending, "exit 0") << path << ": " << intact.message;
  ASSERT_NE(intact.answer, "");

  const std::string bytes = FileContent(path);
  const std::string name = "damaged" + path.substr(path.rfind('.'));
  int refusals = 0;
  for (int seed = 1; seed <= copies; ++seed) {
    SCOPED_TRACE(absl::StrCat(path, " with seed ", seed));
    const Outcome outcome = run(Write(name, Damaged(bytes, seed)));
    if (outcome.ending == "exit 0") {
      ASSERT_NE(outcome.answer, "");
      ASSERT_TRUE(!is_sealed || outcome.answer == intact.answer);
      continue;
    }
    ++refusals;
    ASSERT_EQ(outcome.ending, "exit 1") << outcome.message;
    ASSERT_THAT(outcome.message, testing::ContainsRegex("[a-z]+ [a-z]+"));
    ASSERT_EQ(outcome.answer, "");
  }
  EXPECT_GT(refusals, copies / 8) << path << " was hardly damaged";
}

// A model that takes any shape.
std::string ModelWithInput(const std::string& name, DType dtype) {
  Graph graph;
  GraphBuilder builder(graph);
  builder.Output("y",
                 builder.Apply(Transpose{}, {builder.Input(name, {dtype})}));
  return Write("any.tarn",
               Must(SerializeModel(Must(BuildModel(std::move(graph))))));
}

TEST(Damage, Onnx) {
  RunDamagedCopies(kDigits, Role::kModel, kSeven, 400);
  RunDamagedCopies(SamplePath("negate.onnx"), Role::kModel, kSeven, 100);
}

TEST(Damage, Tflite) {
  RunDamagedCopies("tests/tflite/colours.tflite", Role::kModel, kSeven, 500);
}

TEST(Damage, Tarn) {
  const Model model = Must(LoadModel(kDigits));
  for (const auto& [name, options] :
       {std::pair<std::string, SaveOptions>{"plain.tarn", {}},
        {"packed.tarn", {.pack = true}},
        {"fp16.tarn", {.fp16_weights = true}}}) {
    RunDamagedCopies(Write(name, Must(SerializeModel(model, options))),
                     Role::kModel, kSeven, 150, /*is_sealed=*/true);
  }
}

TEST(Damage, Npy) {
  for (const auto& [name, dtype] : {std::pair{"f32.npy", DType::kF32},
                                    {"f64_big_endian.npy", DType::kF32},
                                    {"i16_fortran.npy", DType::kI64},
                                    {"version2.npy", DType::kF16}}) {
    RunDamagedCopies(SamplePath(name), Role::kInput, ModelWithInput("x", dtype),
                     60);
  }
}

TEST(Damage, Npz) {
  RunDamagedCopies(SamplePath("compressed.npz"), Role::kInput,
                   ModelWithInput("a/b:0=c", DType::kU8), 120);
  RunDamagedCopies(SamplePath("zip64.npz"), Role::kInput,
                   ModelWithInput("x", DType::kI64), 120);
}

TEST(Damage, Png) {
  for (const char* name :
       {"rgba.png", "palette.png", "grey16.png", "orientation6.png"}) {
    RunDamagedCopies(SamplePath(name), Role::kInput, kDigits, 50);
  }
}

TEST(Damage, Jpeg) {
  for (const char* name :
       {"rgb.jpg", "progressive.jpg", "cmyk.jpg", "orientation6.jpg"}) {
    RunDamagedCopies(SamplePath(name), Role::kInput, kDigits, 75);
  }
}

}  // namespace
}  // namespace tarn::test
