#include "ops/matmul/micro_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/arithmetic.h"
#include "ops/movement/copy.h"
#include "ops/simd/math/f16_rows.h"
#include "ops/simd/matmul/float_tiles.h"

namespace tarn {
namespace {

void CopyColumns(DType dtype, const UnpackedMatrix& matrix,
                 const PanelColumns& columns, void* to) {
  const Dims dims = {matrix.taps, matrix.depth, columns.count};
  const std::byte* from = static_cast<const std::byte*>(matrix.data) +
                          columns.first * matrix.column_stride * SizeOf(dtype);
  CopyTensor(
      {dtype,
       dims,
       {matrix.tap_stride, matrix.depth_stride, matrix.column_stride},
       const_cast<std::byte*>(from)},
      {dtype, dims, {matrix.depth * columns.width, columns.width, 1}, to},
      ThreadPool());
}

void PackF32(Isa isa, const UnpackedMatrix& matrix, const PanelColumns& columns,
             void* panel) {
  const auto [first, count, width] = columns;
  CopyColumns(DType::kF32, matrix, columns, panel);
  const float* scales = matrix.column_scales;
  if (count < width || scales != nullptr) {
    simd::FinishF32Panel(isa, static_cast<float*>(panel),
                         matrix.taps * matrix.depth, width, count,
                         scales == nullptr ? nullptr : scales + first);
  }
}

void PackI8(Isa /*isa*/, const UnpackedMatrix& matrix,
            const PanelColumns& columns, void* panel) {
  const auto [first, count, width] = columns;
  auto* scales = static_cast<float*>(panel);
  if (count < width) {
    std::memset(panel, 0, width * (sizeof(float) + matrix.taps * matrix.depth));
  }
  std::copy_n(matrix.column_scales + first, count, scales);
  CopyColumns(DType::kI8, matrix, columns, scales + width);
}

// Packs a few rows at a time in f32, which `convert` turns into the panel's.
// Zeros pad each run to a multiple of `depth_group`.
void PackThroughF32(Isa isa, const UnpackedMatrix& matrix,
                    const PanelColumns& columns, int depth_group,
                    int64_t element_bytes,
                    void (*convert)(const float* rows, int64_t count,
                                    int64_t width, void* to),
                    void* panel) {
  constexpr int64_t kFloats = 4096;
  alignas(kAlignment) float wide[kFloats];
  const int64_t step = kFloats / columns.width / depth_group * depth_group;
  auto* to = static_cast<std::byte*>(panel);
  int64_t rows = 0;
  for (int64_t tap = 0; tap < matrix.taps; ++tap) {
    for (int64_t k = 0; k < matrix.depth;) {
      UnpackedMatrix part = matrix;
      part.data = static_cast<const float*>(matrix.data) +
                  tap * matrix.tap_stride + k * matrix.depth_stride;
      part.taps = 1;
      part.depth = std::min(step - rows, matrix.depth - k);
      PackF32(isa, part, columns, wide + rows * columns.width);
      rows += part.depth;
      k += part.depth;
      if (rows < step && (tap + 1) % matrix.taps_per_run != 0) continue;
      const int64_t padded = RoundUp(rows, depth_group);
      std::fill(wide + rows * columns.width, wide + padded * columns.width, 0);
      convert(wide, padded, columns.width, to);
      to += padded * columns.width * element_bytes;
      rows = 0;
    }
  }
}

void PackF16(Isa isa, const UnpackedMatrix& matrix, const PanelColumns& columns,
             void* panel) {
  const auto narrow = [](const float* rows, int64_t count, int64_t width,
                         void* to) {
    simd::NarrowToF16(rows, count * width, static_cast<Float16*>(to));
  };
  PackThroughF32(isa, matrix, columns, 1, sizeof(Float16), narrow, panel);
}

void PackBf16(Isa isa, const UnpackedMatrix& matrix,
              const PanelColumns& columns, void* panel) {
  PackThroughF32(isa, matrix, columns, 2, sizeof(BFloat16), simd::PairUpBf16,
                 panel);
}

void PackPaired(Isa isa, const UnpackedMatrix& matrix,
                const PanelColumns& columns, void* panel) {
  const auto interleave = [](const float* rows, int64_t count, int64_t width,
                             void* to) {
    const Dims dims = {count / 2, width, 2};
    CopyTensor(
        {DType::kF32, dims, {2 * width, 1, width}, const_cast<float*>(rows)},
        TensorView::Plain(DType::kF32, dims, to), ThreadPool());
  };
  PackThroughF32(isa, matrix, columns, 2, sizeof(float), interleave, panel);
}

const MicroKernel* PairedMicroKernel(int64_t columns, int64_t depth);

MicroKernel DescribeF32(Isa isa) {
  return {.isa = isa,
          .tile = simd::F32TileShape(isa),
          .depth_group = 1,
          .left_bytes = sizeof(float),
          .right_bytes = sizeof(float),
          .multiply_adds_per_cycle = 2.0 * Lanes(isa),
          .pack = PackF32,
          .loops = &simd::F32TileLoops(isa),
          .narrower = isa == Isa::kAvx512 ? PairedMicroKernel : nullptr};
}

// AVX-512's kernel of f32, but with two terms in each step.
MicroKernel DescribeTwoTerms(decltype(MicroKernel::pack) pack,
                             const simd::TileLoops& loops,
                             const char* form_suffix) {
  MicroKernel kernel = DescribeF32(Isa::kAvx512);
  kernel.depth_group = 2;
  kernel.pack = pack;
  kernel.loops = &loops;
  kernel.form_suffix = form_suffix;
  kernel.narrower = nullptr;
  return kernel;
}

MicroKernel DescribePaired() {
  MicroKernel kernel =
      DescribeTwoTerms(PackPaired, simd::PairedTileLoops(), " in pairs");
  kernel.tile = simd::kPairedTileShape;
  kernel.column_granule = kernel.tile.lanes / 2;
  return kernel;
}

const MicroKernel* PairedMicroKernel(int64_t columns, int64_t depth) {
  static const MicroKernel kernel = DescribePaired();
  const int64_t halves = CeilDiv(columns, kernel.column_granule);
  if (halves > 3 && halves != 5) return nullptr;
  // In a short run, adding up each pair of lanes costs more than was saved.
  return depth < std::max<int64_t>(4, columns / 3) ? nullptr : &kernel;
}

MicroKernel DescribeBf16() {
  MicroKernel kernel =
      DescribeTwoTerms(PackBf16, simd::Bf16TileLoops(), " of bf16");
  kernel.right_bytes = sizeof(BFloat16);
  kernel.multiply_adds_per_cycle *= 2;
  return kernel;
}

MicroKernel DescribeF32ByI8(Isa isa) {
  MicroKernel kernel = DescribeF32(isa);
  kernel.right_bytes = 1;
  kernel.pack = PackI8;
  kernel.widen = simd::WidenI8Panel;
  kernel.narrower = nullptr;
  return kernel;
}

}  // namespace

const MicroKernel& F32MicroKernel(const Target& target, DType weights) {
  const auto for_each_isa = [](MicroKernel (*describe)(Isa)) {
    return std::array{describe(Isa::kNeon), describe(Isa::kSse4),
                      describe(Isa::kAvx2), describe(Isa::kAvx512)};
  };
  static const std::array wide = for_each_isa(DescribeF32);
  static const std::array narrow = for_each_isa(DescribeF32ByI8);
  return (weights == DType::kI8 ? narrow : wide)[static_cast<int>(target.isa)];
}

const MicroKernel& Bf16MicroKernel() {
  static const MicroKernel kernel = DescribeBf16();
  return kernel;
}

// x86-64 runs Arm's, so that it rounds alike.
const MicroKernel& F16MicroKernel() {
  static const MicroKernel kernel = {
      .isa = Isa::kNeon,
      .tile = simd::kF16TileShape,
      .depth_group = 1,
      .left_bytes = sizeof(Float16),
      .right_bytes = sizeof(Float16),
      .multiply_adds_per_cycle = 2.0 * simd::kHalfLanes,
      .pack = PackF16,
      .loops = &simd::F16TileLoops(),
      .longest_sum = 64};
  return kernel;
}

}  // namespace tarn
