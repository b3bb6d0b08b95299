#include "ops/convolution/pixel_table.h"

#include <algorithm>
#include <array>

#include "ops/matmul/gemm_tasks.h"

namespace tarn {

IndexRange Reaching(const WindowAxis& axis, int64_t tap, IndexRange range) {
  const int64_t offset = tap * axis.dilation - axis.pad_begin;
  const int64_t begin =
      std::clamp(CeilDiv(-offset, axis.stride), range.begin, range.end);
  return {begin, std::clamp(CeilDiv(axis.input - offset, axis.stride), begin,
                            range.end)};
}

BandLimits PixelTable::Limits(const CacheSizes& caches,
                              int64_t weight_bytes) const {
  const int64_t table_bytes = g_.taps() * int64_t{sizeof(void*)};
  const int64_t input_pixels = std::min(g_.y.stride, g_.y.window) *
                               std::min(g_.x.stride, g_.x.window) * g_.z.window;
  const int64_t input_bytes = input_pixels * std::ssize(padding_);
  BandLimits limits = LimitsAround(
      g_, RowsPerBlock(caches, input_bytes + table_bytes, weight_bytes));
  limits.scratch_bytes = limits.rows * limits.columns * table_bytes;
  return limits;
}

const void* PixelTable::padding(const Band& band) const {
  const ConvolutionGeometry g = g_.With(band.windows);
  const bool pads = std::ranges::any_of(
      std::array{g.z, g.y, g.x},
      [](const WindowAxis& axis) { return axis.pad_begin + axis.pad_end > 0; });
  return pads ? padding_.data() : nullptr;
}

const void* const* PixelTable::Fill(const Band& band) const {
  const ConvolutionGeometry g = g_.With(band.windows);
  auto* const start = reinterpret_cast<const void**>(band.scratch);
  const void** table = start;
  const void* const padding = padding_.data();
  const int64_t step =
      g.x.stride * band.input.pixel_stride * band.input.element_bytes;
  for (int64_t tap = 0; tap < g.taps(); ++tap) {
    const auto [tap_z, tap_y, tap_x] = g.SplitTap(tap);
    const int64_t z = g.z.Start(band.plane) + tap_z * g.z.dilation;
    const IndexRange columns = Reaching(g.x, tap_x, band.columns);
    for (int64_t row = band.rows.begin; row < band.rows.end; ++row) {
      const int64_t y = g.y.Start(row) + tap_y * g.y.dilation;
      if (z < 0 || z >= g.z.input || y < 0 || y >= g.y.input ||
          columns.size() == 0) {
        table = std::fill_n(table, band.columns.size(), padding);
        continue;
      }
      table = std::fill_n(table, columns.begin - band.columns.begin, padding);
      const std::byte* first = band.input.BytesAt(
          z, y, g.x.Start(columns.begin) + tap_x * g.x.dilation);
      for (int64_t i = 0; i < columns.size(); ++i) *table++ = first + i * step;
      table = std::fill_n(table, band.columns.end - columns.end, padding);
    }
  }
  return start;
}

}  // namespace tarn
