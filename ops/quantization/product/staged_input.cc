#include "ops/quantization/product/staged_input.h"

#include <algorithm>

namespace tarn {

StagedInput::Axis::Axis(const WindowAxis& axis, int64_t most_outputs)
    : of(axis),
      outputs(most_outputs),
      is_unrolled(axis.window * outputs < axis.Extent(outputs)),
      stride(is_unrolled ? axis.window : axis.stride),
      dilation(is_unrolled ? 1 : axis.dilation) {}

int64_t StagedInput::Axis::Size(int64_t count) const {
  return is_unrolled ? of.window * count : of.Extent(count);
}

int64_t StagedInput::Axis::Source(const WindowAxis& now, int64_t first_output,
                                  int64_t position) const {
  if (!is_unrolled) return now.Start(first_output) + position;
  return now.Start(first_output + position / of.window) +
         position % of.window * of.dilation;
}

double StagedInput::Pixels(const ConvolutionGeometry& g, int64_t rows,
                           int64_t columns) {
  return static_cast<double>(g.z.window) *
         static_cast<double>(Axis(g.y, rows).Size(rows)) *
         static_cast<double>(Axis(g.x, columns).Size(columns));
}

StagedInput::StagedInput(const ConvolutionGeometry& geometry, DType dtype,
                         int64_t rows, int64_t columns)
    : g_(geometry),
      dtype_(dtype),
      y_(g_.y, rows),
      x_(g_.x, columns),
      pixel_bytes_(g_.input_channels() * SizeOf(dtype)),
      row_bytes_(x_.Size(columns) * pixel_bytes_),
      plane_bytes_(y_.Size(rows) * row_bytes_),
      zeros_(g_.input_channels()) {}

int64_t StagedInput::bytes() const {
  return g_.z.window * plane_bytes_ + simd::kStagingSlack * SizeOf(dtype_);
}

std::vector<int32_t> StagedInput::PixelOffsets() const {
  std::vector<int32_t> offsets;
  offsets.reserve(y_.outputs * x_.outputs);
  for (int64_t y = 0; y < y_.outputs; ++y) {
    for (int64_t x = 0; x < x_.outputs; ++x) {
      offsets.push_back(static_cast<int32_t>(y * y_.stride * row_bytes_ +
                                             x * x_.stride * pixel_bytes_));
    }
  }
  return offsets;
}

std::vector<int32_t> StagedInput::RunOffsets() const {
  std::vector<int32_t> offsets;
  for (int64_t tap = 0; tap < g_.taps();
       tap += JoinsTaps(g_) ? g_.x.window : 1) {
    const auto [z, y, x] = g_.SplitTap(tap);
    offsets.push_back(static_cast<int32_t>(z * plane_bytes_ +
                                           y * y_.dilation * row_bytes_ +
                                           x * x_.dilation * pixel_bytes_));
  }
  return offsets;
}

// Short runs spill into what follows them, so all is written in order.
void StagedInput::FillRow(const Band& band, const WindowAxis& axis,
                          const std::byte* from, uint8_t flip, uint8_t padding,
                          std::byte* to) const {
  const simd::StageFunction stage = simd::StagerFor(dtype_);
  const int64_t channels = std::ssize(zeros_);
  const int64_t pixel_stride = band.input.pixel_stride;
  const auto pad = [&](int64_t begin, int64_t end) {
    if (begin == end) return;
    stage({zeros_.data(), 0, to + begin * pixel_bytes_, pixel_bytes_,
           end - begin, channels},
          padding ^ flip);
  };
  // Copies input pixels that lie `step` apart to the positions up to `end`.
  const auto copy = [&](int64_t x, int64_t step, int64_t begin, int64_t end) {
    if (begin == end) return;
    const int64_t joined = step * pixel_stride == channels ? end - begin : 1;
    stage({from + x * pixel_stride, step * pixel_stride,
           to + begin * pixel_bytes_, pixel_bytes_,
           joined > 1 ? 1 : end - begin, joined * channels},
          flip);
  };
  // The same for `count` pixels, of which some may lie outside the input.
  const auto fill = [&](int64_t x, int64_t step, int64_t at, int64_t count) {
    const auto steps_to = [&](int64_t edge) {
      return std::clamp<int64_t>(step == 1 ? edge - x : CeilDiv(edge - x, step),
                                 0, count);
    };
    const int64_t begin = steps_to(0);
    const int64_t end = steps_to(axis.input);
    pad(at, at + begin);
    copy(x + begin * step, step, at + begin, at + end);
    pad(at + end, at + count);
  };

  const IndexRange columns = band.columns;
  const int64_t size = x_.Size(columns.size());
  if (from == nullptr) return pad(0, size);
  if (!x_.is_unrolled || axis.window == 1) {
    return fill(axis.Start(columns.begin), x_.is_unrolled ? axis.stride : 1, 0,
                size);
  }
  for (int64_t i = 0; i < columns.size(); ++i) {
    fill(axis.Start(columns.begin + i), axis.dilation, i * axis.window,
         axis.window);
  }
}

void StagedInput::Fill(const Band& band, uint8_t flip, uint8_t padding,
                       std::byte* copy) const {
  const ConvolutionGeometry g = g_.With(band.windows);
  for (int64_t plane = 0; plane < g.z.window; ++plane) {
    const int64_t z = g.z.Start(band.plane) + plane * g.z.dilation;
    for (int64_t row = 0; row < y_.Size(band.rows.size()); ++row) {
      const int64_t y = y_.Source(g.y, band.rows.begin, row);
      const bool is_inside = z >= 0 && z < g.z.input && y >= 0 && y < g.y.input;
      FillRow(band, g.x, is_inside ? band.input.BytesAt(z, y, 0) : nullptr,
              flip, padding, copy + plane * plane_bytes_ + row * row_bytes_);
    }
  }
}

}  // namespace tarn
