// Sizes and lifetimes in, offsets out. Two blocks that are alive at the same
// step never overlap.

#ifndef TARN_ENGINE_MEMORY_ARENA_PLANNER_H_
#define TARN_ENGINE_MEMORY_ARENA_PLANNER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace tarn {

struct Block {
  int64_t size;  // Offsets are sums of sizes, so aligned sizes keep alignment.
  int first_step;
  int last_step;  // Inclusive.
  // A run may use only its start.
  bool is_bounded = false;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t size = 0;
};

// The most bytes that are alive at one step. No layout is smaller.
int64_t PeakLiveBytes(absl::Span<const Block> blocks);

// Deterministic, and close to linear in the number of blocks. The sum of the
// sizes must not overflow.
ArenaLayout PlanArena(absl::Span<const Block> blocks);

}  // namespace tarn

#endif  // TARN_ENGINE_MEMORY_ARENA_PLANNER_H_
