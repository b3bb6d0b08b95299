#include "ops/quantization/product/micro_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/activation/byte_range.h"

namespace tarn {
namespace {

// Writes kGroup rows of `count` columns, which lie side by side if kAdjacent.
template <int kGroup, bool kAdjacent>
void PackGroup(const std::array<const uint8_t*, kGroup> rows, int64_t stride,
               int64_t count, uint8_t flip, int8_t* __restrict to,
               int32_t* __restrict sums) {
  for (int64_t column = 0; column < count; ++column) {
    int32_t sum = 0;
#pragma GCC unroll 8
    for (int i = 0; i < kGroup; ++i) {
      const auto weight = static_cast<int8_t>(
          rows[i][kAdjacent ? column : column * stride] ^ flip);
      to[column * kGroup + i] = weight;
      sum += weight;
    }
    sums[column] =
        static_cast<int32_t>(static_cast<uint32_t>(sums[column]) + sum);
  }
}

template <int kGroup>
void PackBytes(Isa /*isa*/, const UnpackedMatrix& matrix,
               const PanelColumns& columns, void* panel) {
  const auto [first, count, width] = columns;
  const int64_t stride = matrix.column_stride;
  const auto* from = static_cast<const uint8_t*>(matrix.data) + first * stride;
  const uint8_t flip = matrix.is_unsigned ? kSignShift : 0;
  const int64_t depth = matrix.taps * matrix.depth;
  auto* to = static_cast<int8_t*>(panel);
  int32_t* sums = matrix.column_sums + first;
  std::fill_n(sums, count, 0);
  if (count < width) std::memset(to, 0, RoundUp(depth, kGroup) * width);

  int64_t tap = 0;
  int64_t k = 0;
  const auto next_row = [&] {
    const uint8_t* row =
        from + tap * matrix.tap_stride + k * matrix.depth_stride;
    if (++k == matrix.depth) {
      k = 0;
      ++tap;
    }
    return row;
  };
  for (int64_t i = 0; i < depth / kGroup; ++i, to += kGroup * width) {
    std::array<const uint8_t*, kGroup> rows;
    for (const uint8_t*& row : rows) row = next_row();
    (stride == 1
         ? PackGroup<kGroup, true>
         : PackGroup<kGroup, false>)(rows, stride, count, flip, to, sums);
  }
  if (depth % kGroup == 0) return;
  std::memset(to, 0, kGroup * width);
  for (int64_t i = 0; i < depth % kGroup; ++i) {
    const uint8_t* row = next_row();
    for (int64_t column = 0; column < count; ++column) {
      const auto weight = static_cast<int8_t>(row[column * stride] ^ flip);
      to[column * kGroup + i] = weight;
      sums[column] =
          static_cast<int32_t>(static_cast<uint32_t>(sums[column]) + weight);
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
