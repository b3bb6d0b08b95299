// Runs the real `tarn` binary, as a user would, on files in a scratch folder.

#ifndef TARN_TESTS_TOOLS_CLI_COMMAND_H_
#define TARN_TESTS_TOOLS_CLI_COMMAND_H_

#include <string>
#include <vector>

#include "tools/files/named_tensor.h"

namespace tarn::test {

using Arguments = std::vector<std::string>;

inline constexpr char kDigits[] = "examples/digits/digits.onnx";
inline constexpr char kSeven[] = "examples/digits/seven.png";

// (a, a=b/c:0) -> (out/relu:0 = relu(difference), square), all [batch,3].
inline constexpr char kArithmetic[] = "tests/tools/testdata/arithmetic.onnx";

// An .npz for it: a is 0 2 4 6 8 10, and the other 1 1 1 9 9 1.
std::string ArithmeticInputs();

std::string Scratch(const std::string& name);

// These make the folders in `name`, and return the file's path.
std::string Write(const std::string& name, const std::string& bytes);
std::string WriteNpy(const std::string& name, const Tensor& tensor);
std::string WriteNpz(const std::string& name,
                     const std::vector<NamedTensor>& tensors);

Tensor ReadNpy(const std::string& path);

struct Outcome {
  int exit_code = -1;  // Stays so after a crash.
  std::string out;
  std::string err;
};

// `setup` is a shell command that prepares the process: "ulimit -f 1".
Outcome Spawn(Arguments arguments, const std::string& setup = "");

// Runs a command that must succeed.
Outcome Tarn(const Arguments& arguments);

// The message of a command that must fail, with nothing on stdout.
std::string Refusal(const Arguments& arguments, int exit_code = 1);

std::vector<std::string> Lines(const std::string& text);

}  // namespace tarn::test

#endif  // TARN_TESTS_TOOLS_CLI_COMMAND_H_
