#include "ops/detection/suppression.h"

#include <algorithm>
#include <tuple>

#include "engine/base/arithmetic.h"
#include "ops/simd/detection/overlap.h"

namespace tarn {

using simd::kBoxesPerBlock;

bool Detection::Precedes(const Detection& other) const {
  return std::tie(other.score, label, box) <
         std::tie(score, other.label, other.box);
}

int64_t Suppress(const Box* boxes, absl::Span<Detection> candidates,
                 float max_overlap, absl::Span<Detection> kept,
                 float* scratch) {
  // Most candidates are never reached, so a heap beats a sort.
  const auto follows = [](const Detection& a, const Detection& b) {
    return b.Precedes(a);
  };
  std::make_heap(candidates.begin(), candidates.end(), follows);
  int64_t count = 0;
  while (count < std::ssize(kept) && !candidates.empty()) {
    std::pop_heap(candidates.begin(), candidates.end(), follows);
    const Detection best = candidates.back();
    candidates.remove_suffix(1);
    const Box& box = boxes[best.box];
    const float sides[] = {box.top, box.left, box.bottom, box.right};
    if (simd::OverlapsAny(sides, scratch, CeilDiv(count, kBoxesPerBlock),
                          max_overlap))
      continue;
    float* block = scratch + count / kBoxesPerBlock * 4 * kBoxesPerBlock;
    if (count % kBoxesPerBlock == 0) std::fill_n(block, 4 * kBoxesPerBlock, 0);
    for (int side = 0; side < 4; ++side)
      block[side * kBoxesPerBlock + count % kBoxesPerBlock] = sides[side];
    kept[count++] = best;
  }
  return count;
}

int64_t SuppressionScratchBytes(int64_t kept) {
  return RoundUp(kept, kBoxesPerBlock) * int64_t{sizeof(Box)};
}

}  // namespace tarn
