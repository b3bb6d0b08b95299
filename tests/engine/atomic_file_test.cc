#include "engine/base/atomic_file.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "tests/support/testing.h"

namespace tarn::test {
namespace {

namespace fs = std::filesystem;

// A limit on the size of files stops a write halfway: with an error, as a full
// disk does, or with a fatal signal, as Ctrl-C does.
class InterruptedWrite : public testing::Test {
 protected:
  void SetUp() override {
    fs::remove_all(folder_);
    fs::create_directory(folder_);
    ASSERT_TRUE(Succeeds(
        WriteFileAtomically(path_, {"old ", "", "text"}, Durability::kOnDisk)));
  }

  void TearDown() override {
    std::ifstream file(path_);
    EXPECT_EQ(std::string(std::istreambuf_iterator(file), {}), "old text");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
  }

  [[noreturn]] void WriteTooMuch(void (*on_signal)(int)) const {
    const rlimit small = {1 << 16, 1 << 16};
    const rlimit no_core = {};
    setrlimit(RLIMIT_FSIZE, &small);
    setrlimit(RLIMIT_CORE, &no_core);
    (void)std::signal(SIGXFSZ, on_signal);
    const absl::Status status = WriteFileAtomically(
        path_, {std::string(1 << 20, 'n')}, Durability::kOnDisk);
    std::_Exit(Fails(status, "File too large") ? 1 : 0);
  }

 private:
  fs::path folder_ = fs::path(testing::TempDir()) / "interrupted";
  fs::path path_ = folder_ / "file";
};

TEST_F(InterruptedWrite, ByAnErrorLeavesOnlyTheOldFile) {
  EXPECT_EXIT(WriteTooMuch(SIG_IGN), testing::ExitedWithCode(1), "");
}

TEST_F(InterruptedWrite, ByASignalLeavesOnlyTheOldFile) {
  EXPECT_EXIT(WriteTooMuch(SIG_DFL), testing::KilledBySignal(SIGXFSZ), "");
}

}  // namespace
}  // namespace tarn::test
