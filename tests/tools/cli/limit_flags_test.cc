#include "tools/cli/workload/limit_flags.h"

#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "tests/support/testing.h"

namespace tarn::test {
namespace {

template <class T>
auto FieldsOf(const T& limits) {
  return std::bit_cast<std::array<int64_t, sizeof(T) / sizeof(int64_t)>>(
      limits);
}

TEST(SetLimit, ReachesEveryField) {
  Limits model;
  FileLimits files;
  int value = 0;
  for (const char* name :
       {"max_nodes", "max_graph_nesting", "max_call_depth", "max_folded_bytes",
        "max_folded_flops", "max_plan_bytes", "max_plan_flops",
        "max_loop_trips", "max_pixels", "max_inflated_bytes"}) {
    EXPECT_TRUE(
        Succeeds(SetLimit(absl::StrCat(name, "=", ++value), model, files)));
  }
  EXPECT_THAT(FieldsOf(model), testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(FieldsOf(files), testing::ElementsAre(9, 10));
}

TEST(SetLimit, ReadsAmounts) {
  Limits model;
  FileLimits files;
  for (const char* argument : {"max_plan_bytes=4G", "max_folded_bytes=1.5KiB",
                               "max_plan_flops=1e12", "max_pixels=2m"})
    EXPECT_TRUE(Succeeds(SetLimit(argument, model, files)));
  EXPECT_EQ(model.max_plan_bytes, 4'294'967'296);
  EXPECT_EQ(model.max_folded_bytes, 1536);
  EXPECT_EQ(model.max_plan_flops, 1'000'000'000'000);
  EXPECT_EQ(files.max_pixels, 2'000'000);
  for (const std::string text :
       {"", "G", "-1", "1.5", "nan", "inf", "1e19", "4X", "4GB"})
    EXPECT_FALSE(SetLimit("max_nodes=" + text, model, files).ok()) << text;
}

}  // namespace
}  // namespace tarn::test
