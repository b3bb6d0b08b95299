#include "tests/tools/cli/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_split.h"
#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"
#include "tools/files/file_io.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"

namespace tarn::test {

std::string Scratch(const std::string& name) {
  return testing::TempDir() + name;
}

std::string Write(const std::string& name, const std::string& bytes) {
  std::filesystem::create_directories(
      std::filesystem::path(Scratch(name)).parent_path());
  EXPECT_TRUE(Succeeds(WriteFileAtomically(Scratch(name), bytes)));
  return Scratch(name);
}
std::string WriteNpy(const std::string& name, const Tensor& tensor) {
  return Write(name, EncodeNpy(tensor));
}
std::string WriteNpz(const std::string& name,
                     const std::vector<NamedTensor>& tensors) {
  return Write(name, Must(EncodeNpz(tensors)));
}
Tensor ReadNpy(const std::string& path) {
  return Must(DecodeNpy(FileContent(path)));
}

Outcome Spawn(Arguments arguments, const std::string& setup) {
  arguments.insert(arguments.begin(), "tools/tarn");
  if (!setup.empty())
    arguments.insert(arguments.begin(),
                     {"/bin/sh", "-c", setup + R"(; exec "$0" "$@")"});
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const std::string out = Write("stdout", ""), err = Write("stderr", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(),
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(),
                                   O_WRONLY, 0);
  pid_t child = 0;
  int status = 0;
  const bool exited = posix_spawn(&child, argv[0], &actions, nullptr,
                                  argv.data(), environ) == 0 &&
                      waitpid(child, &status, 0) == child && WIFEXITED(status);
  posix_spawn_file_actions_destroy(&actions);
  return {exited ? WEXITSTATUS(status) : -1, FileContent(out),
          FileContent(err)};
}

Outcome Tarn(const Arguments& arguments) {
  Outcome outcome = Spawn(arguments);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return outcome;
}

std::string Refusal(const Arguments& arguments, int exit_code) {
  const Outcome outcome = Spawn(arguments);
  EXPECT_EQ(outcome.exit_code, exit_code)
      << testing::PrintToString(arguments) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  return outcome.err;
}

std::string ArithmeticInputs() {
  return WriteNpz("in.npz", {{"a=b/c:0", F32({2, 3}, {1, 1, 1, 9, 9, 1})},
                             {"a", F32({2, 3}, {0, 2, 4, 6, 8, 10})}});
}

std::vector<std::string> Lines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

}  // namespace tarn::test
