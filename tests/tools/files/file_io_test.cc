#include "tools/files/file_io.h"

#include <filesystem>
#include <iterator>

#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

namespace fs = std::filesystem;

TEST(WriteFileAtomically, ReplacesTheFileBehindALinkAndLeavesNothingElse) {
  const fs::path folder = fs::path(testing::TempDir()) / "atomic";
  fs::create_directory(folder);
  ASSERT_TRUE(Succeeds(WriteFileAtomically(folder / "file", "first")));
  fs::permissions(folder / "file",
                  fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("file", folder / "link");
  const FileBytes earlier_reader = Must(FileBytes::Read(folder / "file"));

  ASSERT_TRUE(Succeeds(WriteFileAtomically(folder / "link", "second")));
  EXPECT_EQ(FileContent(folder / "file"), "second");
  EXPECT_EQ(earlier_reader.bytes(), "first");
  EXPECT_EQ(fs::status(folder / "file").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST(WriteFileAtomically, SaysWhyItCannot) {
  EXPECT_TRUE(Fails(WriteFileAtomically(testing::TempDir() + "/no/file", ""),
                    "No such file"));
  EXPECT_TRUE(
      Fails(WriteFileAtomically(testing::TempDir(), ""), "Is a directory"));
}

}  // namespace
}  // namespace tarn::test
