#include "ops/quantization/product/micro_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/activation/byte_range.h"

namespace tarn {
namespace {

// What is known of a group of rows, which makes its loop faster.
enum class Rows : uint8_t { kSome, kAny, kContiguous, kInterleaved };

// Writes a group of rows, of which `filled` count if they are only kSome.
template <int kGroup, Rows kRows>
void PackGroup(const std::array<const uint8_t*, kGroup> rows, int64_t filled,
               int64_t stride, int64_t count, uint8_t flip,
               int8_t* __restrict to, int32_t* __restrict sums) {
  if constexpr (kRows == Rows::kInterleaved) {
    for (int64_t column = 0; column < count; ++column) {
      std::memcpy(to + column * kGroup, rows[0] + column * stride, kGroup);
    }
  }
  for (int64_t column = 0; column < count; ++column) {
    uint32_t sum = sums[column];
#pragma GCC unroll 8
    for (int i = 0; i < kGroup; ++i) {
      int8_t& weight = to[column * kGroup + i];
      const uint8_t bits =
          kRows == Rows::kInterleaved
              ? weight
              : rows[i][kRows == Rows::kContiguous ? column : column * stride];
      weight = static_cast<int8_t>(
          kRows == Rows::kSome && i >= filled ? 0 : bits ^ flip);
      sum += weight;
    }
    sums[column] = static_cast<int32_t>(sum);
  }
}

template <int kGroup>
void PackBytes(Isa /*isa*/, const UnpackedMatrix& matrix,
               const PanelColumns& columns, void* panel) {
  const auto [first, count, width] = columns;
  const int64_t stride = matrix.column_stride;
  const auto* from = static_cast<const uint8_t*>(matrix.data) + first * stride;
  const uint8_t flip = matrix.is_unsigned ? kSignShift : 0;
  const int64_t run = matrix.taps_per_run * matrix.depth;
  auto* to = static_cast<int8_t*>(panel);
  int32_t* sums = matrix.column_sums + first;
  std::fill_n(sums, count, 0);
  for (int64_t tap = 0, k = 0; tap < matrix.taps;) {
    for (int64_t left = run; left > 0; left -= kGroup, to += kGroup * width) {
      // The last row of a run stands in for those past it, and counts as zeros.
      std::array<const uint8_t*, kGroup> rows;
      for (int i = 0; i < kGroup; ++i) {
        rows[i] = i < left
                      ? from + tap * matrix.tap_stride + k * matrix.depth_stride
                      : rows[left - 1];
        if (i < left && ++k == matrix.depth) {
          k = 0;
          ++tap;
        }
      }
      const auto pack = left < kGroup ? PackGroup<kGroup, Rows::kSome>
                        : stride == 1 ? PackGroup<kGroup, Rows::kContiguous>
                        : matrix.depth_stride == 1 && matrix.taps == 1
                            ? PackGroup<kGroup, Rows::kInterleaved>
                            : PackGroup<kGroup, Rows::kAny>;
      pack(rows, left, stride, count, flip, to, sums);
      std::fill(to + kGroup * count, to + kGroup * width, 0);
    }
  }
}

MicroKernel DescribeBytes(Isa isa, simd::ByteMultiply how) {
  const int group = simd::DepthGroup(how);
  // Without a dot product, adding takes instructions of its own.
  const double groups_per_cycle = how == simd::ByteMultiply::kShorts  ? 1.25
                                  : how == simd::ByteMultiply::kPairs ? 0.8
                                                                      : 2;
  return {.isa = isa,
          .tile = simd::ByteTileShape(isa, how),
          .depth_group = group,
          .left_bytes = static_cast<int>(SizeOf(simd::LeftType(how))),
          .right_bytes = 1,
          .multiply_adds_per_cycle = groups_per_cycle * group * Lanes(isa),
          .pack = group == 2   ? PackBytes<2>
                  : group == 4 ? PackBytes<4>
                               : PackBytes<8>,
          .loops = &simd::ByteTileLoops(isa, how)};
}

}  // namespace

Panels BytePanels(const Target& target, simd::ByteMultiply how,
                  int64_t columns) {
  static const auto kernels = [] {
    std::array<std::array<MicroKernel, simd::kByteMultiplies>, std::size(kIsas)>
        all;
    for (const Isa isa : kIsas) {
      for (int i = 0; i < simd::kByteMultiplies; ++i) {
        all[static_cast<int>(isa)][i] =
            DescribeBytes(isa, static_cast<simd::ByteMultiply>(i));
      }
    }
    return all;
  }();
  return {kernels[static_cast<int>(target.isa)][static_cast<int>(how)],
          target.caches, columns};
}

}  // namespace tarn
