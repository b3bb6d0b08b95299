#include "tools/files/labels.h"

#include <string>

#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

TEST(Labels, ReadsEveryUsualForm) {
  const std::u16string utf16 = u"\uFEFFcafé\r\nsea lion\r\n";
  for (const std::string& text : std::initializer_list<std::string>{
           "café\nsea lion",
           "\uFEFFcafé\r\nsea lion\r\n\r\n",
           "\ncafé \r\tsea lion\r",
           {reinterpret_cast<const char*>(utf16.data()), 2 * utf16.size()},
           "\uFEFF[\r\n\"caf\\u00e9\", \"sea lion\"]",
           "// exported\n[\"café\", \"sea lion\"]",
           R"({"1": "sea lion", "0": "café"})",
           R"({"0": ["n01", "café"], "1": ["n02", "sea lion"]})",
           R"({"layers": 3, "id2label": {"0": "café", "1": "sea lion"}})"}) {
    EXPECT_THAT(Must(ParseLabels(text)), ElementsAre("café", "sea lion"))
        << text;
  }
}

TEST(Labels, KeepsEachLineInItsPlace) {
  EXPECT_THAT(Must(ParseLabels("[PAD]\n\n7\n")), ElementsAre("[PAD]", "", "7"));
}

TEST(Labels, RefusesWhatItWouldMisread) {
  EXPECT_TRUE(Fails(ParseLabels("```json\n[]\n```"), "start like JSON"));
  for (const char* text : {" \n", "[]", "{}", R"({"id2label": null})"}) {
    EXPECT_TRUE(Fails(ParseLabels(text), "no labels")) << text;
  }
  EXPECT_TRUE(Fails(ParseLabels("tea\ncaf\xE9\n"), "line 2 is not UTF-8"));
  EXPECT_TRUE(Fails(ParseLabels({"a\0b\0", 4}), "line 1 is not UTF-8"));
  EXPECT_TRUE(Fails(ParseLabels(R"(["cat", "do)"), "start like JSON"));
  EXPECT_TRUE(Fails(ParseLabels(R"({"1": "cat", "2": "dog"})"),
                    "0 to 1, once each, but one is \"2\""));
  EXPECT_TRUE(
      Fails(ParseLabels(R"(["cat", null])"), "class 1 must be a string"));
}

TEST(Labels, NamesAFileThatIsSomethingElse) {
  EXPECT_TRUE(Fails(ParseLabels("version https://git-lfs.github.com/spec/v1\n"),
                    "git lfs pull"));
  EXPECT_TRUE(Fails(ParseLabels("\n<!DOCTYPE html>\n<html>"), "an HTML page"));
  EXPECT_TRUE(Fails(ParseLabels(Sample("f32.npy")),
                    "a NumPy array; write the labels as text"));
}

TEST(Labels, MayLookLikeSignatures) {
  for (const char* text : {"BMW\nAudi", "GGUF\nGIF8", "text\n<html>"}) {
    EXPECT_EQ(Must(ParseLabels(text)).size(), 2U) << text;
  }
}

}  // namespace
}  // namespace tarn::test
