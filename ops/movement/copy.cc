#include "ops/movement/copy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/container/inlined_vector.h"
#include "engine/base/arithmetic.h"
#include "ops/simd/movement/copy_box.h"

namespace tarn {
namespace {

using simd::CopyAxis;
using Axes = absl::InlinedVector<CopyAxis, kMaxRank>;

// Less than this is copied sooner than another thread starts on it.
constexpr int64_t kBytesPerTask = 32 << 10;

// Threads cut an axis at multiples of this, which keeps vector tiles whole.
constexpr int64_t kTile = 16;

// The fewest axes that describe the copy, from the target's outermost.
Axes MergedAxes(const TensorView& from, const TensorView& to) {
  const int64_t element = SizeOf(to.dtype);
  Axes axes;
  for (int i = 0; i < to.rank(); ++i) {
    if (to.dims[i] == 1) continue;
    axes.push_back(
        {to.dims[i], from.strides[i] * element, to.strides[i] * element});
  }
  std::sort(axes.begin(), axes.end(), [](const CopyAxis& a, const CopyAxis& b) {
    return std::abs(a.to) > std::abs(b.to);
  });
  Axes merged;
  for (const CopyAxis& axis : axes) {
    if (!merged.empty() && merged.back().from == axis.from * axis.size &&
        merged.back().to == axis.to * axis.size) {
      merged.back() = {merged.back().size * axis.size, axis.from, axis.to};
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

// Makes the last three axes a box: the target's innermost axis last and, in a
// transposition, the source's innermost before it.
void ArrangeBox(Axes& axes, int64_t element) {
  if (axes.size() < 3) axes.insert(axes.begin(), 3 - axes.size(), CopyAxis{});
  const auto inner = axes.end() - 1;
  if (inner->from == element || inner->from == 0) return;
  const auto contiguous =
      std::find_if(axes.begin(), inner,
                   [&](const CopyAxis& a) { return a.from == element; });
  if (contiguous != inner) std::rotate(contiguous, contiguous + 1, inner);
}

void CopyBoxes(const std::byte* from, std::byte* to, int64_t element,
               absl::Span<const CopyAxis> axes) {
  if (axes.size() == 3) {
    return simd::Copy({from, to, element, axes[0], axes[1], axes[2]});
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    CopyBoxes(from + i * axes[0].from, to + i * axes[0].to, element,
              axes.subspan(1));
  }
}

// The outermost axis that is long enough to share evenly, else the longest.
int AxisToShare(const Axes& axes) {
  int longest = 0;
  for (int i = 0; i < std::ssize(axes); ++i) {
    if (axes[i].size >= 2 * kTile) return i;
    if (axes[i].size > axes[longest].size) longest = i;
  }
  return longest;
}

}  // namespace

void CopyTensor(const TensorView& from, const TensorView& to,
                const ThreadPool& threads) {
  const int64_t bytes = to.bytes();
  if (bytes == 0) return;
  const int64_t element = SizeOf(to.dtype);
  Axes axes = MergedAxes(from, to);
  ArrangeBox(axes, element);

  const int shared = AxisToShare(axes);
  const CopyAxis axis = axes[shared];
  int64_t grain = CeilDiv(kBytesPerTask, bytes / axis.size);
  if (axis.from == element || axis.to == element) grain = RoundUp(grain, kTile);
  threads.ParallelForRanges(
      axis.size, grain, [&](int64_t begin, int64_t end, int /*worker*/) {
        Axes part = axes;
        part[shared].size = end - begin;
        CopyBoxes(from.as<std::byte>() + begin * axis.from,
                  to.as<std::byte>() + begin * axis.to, element, part);
      });
}

void FillTensor(const void* element, const TensorView& to,
                const ThreadPool& threads) {
  CopyTensor(
      {to.dtype, to.dims, Dims(to.rank(), 0), const_cast<void*>(element)}, to,
      threads);
}

}  // namespace tarn
