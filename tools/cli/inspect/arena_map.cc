#include "tools/cli/inspect/arena_map.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "engine/tensor/layout.h"

namespace tarn {
namespace {

// The bytes that an operand touches: within [begin, end), a run every `pitch`.
struct Footprint {
  int64_t begin;
  int64_t end;
  int64_t run;
  int64_t pitch;  // 0 if there are no gaps.
};

std::optional<Footprint> FootprintOf(const Placement& place) {
  if (place.region != Placement::Region::kArena ||
      ElementCount(place.dims) == 0) {
    return std::nullopt;
  }
  const int64_t element = SizeOf(place.dtype);
  Footprint footprint = {place.offset, place.offset + element, element, 0};
  const Dims order = AxisOrder(place.dims, place.strides);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const int64_t stride = place.strides[*axis] * element;
    const int64_t reach = (place.dims[*axis] - 1) * stride;
    (reach < 0 ? footprint.begin : footprint.end) += reach;
    if (reach == 0 || footprint.pitch != 0) continue;
    if (stride == footprint.run) {
      footprint.run += reach;
    } else {
      footprint.pitch = stride;
    }
  }
  return footprint;
}

// Whether each lies in the other's gaps.
bool Interleave(const Footprint& a, const Footprint& b) {
  const auto& [left, right] =
      a.begin < b.begin ? std::tie(a, b) : std::tie(b, a);
  return a.pitch == b.pitch && left.begin + left.run <= right.begin &&
         right.begin + right.run <= left.begin + left.pitch;
}

class ArenaMapper {
 public:
  std::vector<ArenaBlock> Run(const Plan& plan) && {
    for (const Step& step : plan.steps) {
      for (const Placement& input : step.inputs) {
        if (const auto footprint = FootprintOf(input)) Read(*footprint);
      }
      for (int i = 0; i < std::ssize(step.outputs); ++i) {
        if (const auto footprint = FootprintOf(step.outputs[i])) {
          Write(*footprint, i);
        }
      }
      ++now_;
    }
    return std::move(blocks_);
  }

 private:
  std::vector<size_t> IntactBlocksUnder(const Footprint& footprint) const {
    std::vector<size_t> found;
    for (auto entry = intact_.upper_bound(footprint.begin);
         entry != intact_.end() && blocks_[entry->second].begin < footprint.end;
         ++entry) {
      found.push_back(entry->second);
    }
    return found;
  }

  void Touch(std::vector<int>& steps) const {
    if (steps.empty() || steps.back() != now_) steps.push_back(now_);
  }

  void Read(const Footprint& footprint) {
    for (const size_t index : IntactBlocksUnder(footprint)) {
      Touch(blocks_[index].readers);
    }
  }

  // A part joins its siblings, and so does the Concat that fills their gaps.
  bool Joins(const Footprint& footprint, size_t index) const {
    const ArenaBlock& block = blocks_[index];
    const std::vector<Footprint>& parts = parts_[index];
    const int64_t pitch = parts.front().pitch;
    if (pitch <= 0) return false;
    if (block.last_step() == now_) {
      return footprint.pitch == pitch || footprint.begin < block.begin ||
             footprint.end > block.end;
    }
    return std::ranges::all_of(parts, [&](const Footprint& part) {
      return Interleave(part, footprint);
    });
  }

  void Write(const Footprint& footprint, int output) {
    std::optional<size_t> home;
    bool in_place = false;
    for (const size_t index : IntactBlocksUnder(footprint)) {
      ArenaBlock& block = blocks_[index];
      intact_.erase(block.end);
      if (!home && Joins(footprint, index)) {
        home = index;
      } else if (block.last_step() == now_) {
        in_place = block.ends_in_place = true;
      }
    }
    if (!home) {
      home = blocks_.size();
      blocks_.push_back({.begin = footprint.begin,
                         .end = footprint.end,
                         .output = output,
                         .starts_in_place = in_place});
      parts_.emplace_back();
    }
    ArenaBlock& block = blocks_[*home];
    block.begin = std::min(block.begin, footprint.begin);
    block.end = std::max(block.end, footprint.end);
    Touch(block.writers);
    parts_[*home].push_back(footprint);
    intact_[block.end] = *home;
  }

  int now_ = 0;
  std::vector<ArenaBlock> blocks_;
  std::vector<std::vector<Footprint>> parts_;  // By block.
  // The blocks that nothing has overwritten yet, by their ends.
  std::map<int64_t, size_t> intact_;
};

}  // namespace

std::vector<ArenaBlock> MapArena(const Plan& plan) {
  return ArenaMapper().Run(plan);
}

}  // namespace tarn
