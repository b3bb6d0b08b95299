// Which bytes of the arena hold a tensor at which steps, worked out from where
// a plan's steps read and write.
//
// Each output of a step is a block, with one exception: the parts of a Concat
// that are written straight into their places may interleave row by row, and
// those share a block.

#ifndef TARN_TOOLS_CLI_INSPECT_ARENA_MAP_H_
#define TARN_TOOLS_CLI_INSPECT_ARENA_MAP_H_

#include <cstdint>
#include <vector>

#include "engine/runtime/plan.h"

namespace tarn {

struct ArenaBlock {
  int first_step() const { return writers.front(); }
  int last_step() const {
    return readers.empty() || readers.back() < writers.back() ? writers.back()
                                                              : readers.back();
  }

  int64_t begin = 0;  // In bytes.
  int64_t end = 0;
  int output = 0;  // Which output of its first step it is.
  // Steps, in order.
  std::vector<int> writers = {};
  std::vector<int> readers = {};
  // A step that works in place ends one block and starts another on its bytes.
  // Otherwise no two blocks meet.
  bool starts_in_place = false;
  bool ends_in_place = false;
};

// In the order of their first steps.
std::vector<ArenaBlock> MapArena(const Plan& plan);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_ARENA_MAP_H_
