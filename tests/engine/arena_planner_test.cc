#include "engine/memory/arena_planner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace tarn {
namespace {

constexpr int64_t kUnit = 64;

// One block starts at each step, and one in four lives long, as a skip
// connection does.
std::vector<Block> RandomBlocks(uint32_t seed, int count, int longest) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<Block> blocks;
  for (int step = 0; step < count; ++step) {
    const int64_t size = (kUnit * below(16)) << below(5);
    blocks.push_back({size, step, step + (below(4) == 0 ? below(longest) : 1)});
  }
  return blocks;
}

testing::AssertionResult IsSound(const std::vector<Block>& blocks,
                                 const ArenaLayout& layout) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    const int64_t begin = layout.offsets[i];
    const int64_t end = begin + blocks[i].size;
    if (begin < 0 || begin % kUnit != 0 || end > layout.size) {
      return testing::AssertionFailure() << "block " << i << " is at " << begin;
    }
    for (size_t j = 0; j < i; ++j) {
      if (blocks[i].first_step <= blocks[j].last_step &&
          blocks[j].first_step <= blocks[i].last_step &&
          std::max(begin, layout.offsets[j]) <
              std::min(end, layout.offsets[j] + blocks[j].size)) {
        return testing::AssertionFailure() << i << " overlaps " << j;
      }
    }
  }
  return testing::AssertionSuccess();
}

// Some block starts at the busiest step.
int64_t CountPeak(const std::vector<Block>& blocks) {
  int64_t peak = 0;
  for (const Block& starting : blocks) {
    const int now = starting.first_step;
    int64_t live = 0;
    for (const Block& block : blocks) {
      if (block.first_step <= now && now <= block.last_step) live += block.size;
    }
    peak = std::max(peak, live);
  }
  return peak;
}

TEST(ArenaPlanner, NothingTakesNoRoom) {
  EXPECT_EQ(PlanArena({}).size, 0);
  EXPECT_EQ(PlanArena({{0, 0, 5}}).size, 0);
}

TEST(ArenaPlanner, ABlockLivesThroughItsLastStep) {
  EXPECT_EQ(PlanArena({{64, 0, 1}, {64, 1, 2}}).size, 128);
  EXPECT_EQ(PlanArena({{64, 0, 1}, {64, 2, 3}}).size, 64);
}

TEST(ArenaPlanner, LooksAheadWhereAnAllocatorCouldNot) {
  // The first block leaves a gap that is too small for the third.
  const std::vector<Block> blocks = {{64, 0, 1}, {64, 1, 2}, {128, 2, 3}};
  EXPECT_EQ(PlanArena(blocks).size, 192);
}

TEST(ArenaPlanner, RandomBlocksNeverOverlapAndStayNearTheLiveSet) {
  constexpr int kSeeds = 500;
  double total_ratio = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Block> blocks = RandomBlocks(seed, 10 + seed % 150, 20);
    const ArenaLayout layout = PlanArena(blocks);
    ASSERT_TRUE(IsSound(blocks, layout));
    ASSERT_EQ(PlanArena(blocks).offsets, layout.offsets);
    const int64_t peak = CountPeak(blocks);
    ASSERT_EQ(PeakLiveBytes(blocks), peak);
    const double ratio =
        static_cast<double>(layout.size) / static_cast<double>(peak);
    EXPECT_LE(ratio, 1.1);
    total_ratio += ratio;
  }
  EXPECT_LE(total_ratio / kSeeds, 1.01);
}

// With hundreds alive the planner makes few attempts, or only sweeps.
TEST(ArenaPlanner, CopesWithManyBlocksAliveAtOnce) {
  for (const int longest : {1000, 4000}) {
    const std::vector<Block> blocks = RandomBlocks(1, 4000, longest);
    const ArenaLayout layout = PlanArena(blocks);
    EXPECT_TRUE(IsSound(blocks, layout));
    EXPECT_LE(layout.size, CountPeak(blocks) * 9 / 8);
  }
}

TEST(ArenaPlanner, StartsBoundedBlocksThatTakeTurnsAtOneAddress) {
  const std::vector<Block> blocks = {{100, 0, 1, true},
                                     {40, 1, 2, true},
                                     {30, 2, 3, true},
                                     {8, 0, 4},
                                     {60, 3, 4, true}};
  const ArenaLayout layout = PlanArena(blocks);
  EXPECT_EQ(layout.offsets, (std::vector<int64_t>{8, 108, 8, 0, 108}));
  EXPECT_EQ(layout.size, 168);
}

}  // namespace
}  // namespace tarn
