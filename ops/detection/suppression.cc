#include "ops/detection/suppression.h"

#include <algorithm>
#include <tuple>

namespace tarn {
namespace {

float Area(const Box& box) {
  return (box.bottom - box.top) * (box.right - box.left);
}

float Overlap(const Box& a, const Box& b) {
  if (Area(a) <= 0 || Area(b) <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (Area(a) + Area(b) - shared);
}

}  // namespace

bool Detection::Precedes(const Detection& other) const {
  return std::tie(other.score, label, box) <
         std::tie(score, other.label, other.box);
}

int64_t Suppress(const Box* boxes, absl::Span<Detection> candidates,
                 float max_overlap, absl::Span<Detection> kept) {
  // Most candidates are never reached, so a heap beats a sort.
  const auto follows = [](const Detection& a, const Detection& b) {
    return b.Precedes(a);
  };
  std::make_heap(candidates.begin(), candidates.end(), follows);
  size_t count = 0;
  while (count < kept.size() && !candidates.empty()) {
    std::pop_heap(candidates.begin(), candidates.end(), follows);
    const Detection best = candidates.back();
    candidates.remove_suffix(1);
    if (std::none_of(
            kept.begin(), kept.begin() + count, [&](const Detection& d) {
              return Overlap(boxes[d.box], boxes[best.box]) > max_overlap;
            })) {
      kept[count++] = best;
    }
  }
  return static_cast<int64_t>(count);
}

}  // namespace tarn
