#include "ops/quantization/product/im2col.h"

#include <algorithm>

#include "ops/convolution/pixel_table.h"

namespace tarn {

// Stages one row of the window, for one row of outputs. Short runs spill into
// the taps after them, so each pixel's taps are written in order.
class Im2Col::Line {
 public:
  Line(const Im2Col& owner, const Band& band, uint8_t flip, uint8_t padding)
      : x_(owner.g_.x),
        columns_(band.columns),
        stage_(simd::StagerFor(owner.dtype_)),
        channels_(owner.g_.group_inputs),
        tap_bytes_(channels_ * SizeOf(owner.dtype_)),
        pitch_(owner.pitch_),
        pixel_stride_(band.input.pixel_stride),
        zeros_(owner.zeros_.data()),
        flip_(flip),
        padding_(padding ^ flip) {
    const int64_t begin = Reaching(x_, 0, columns_).begin;
    whole_ = {begin,
              std::max(begin, Reaching(x_, x_.window - 1, columns_).end)};
  }

  int64_t bytes() const { return x_.window * tap_bytes_; }

  // `from` is the first pixel of an input row, or null in the padding.
  void Fill(const std::byte* from, std::byte* to) const {
    if (from == nullptr) return Pad(to, columns_, {0, x_.window});
    if (x_.dilation != 1 || pixel_stride_ != channels_) {
      return FillTapByTap(from, to);
    }
    // Neighbouring taps are one run.
    const auto fill_edge = [&](IndexRange edge) {
      for (int64_t column = edge.begin; column < edge.end; ++column) {
        const IndexRange one = {column, column + 1};
        const int64_t start = x_.Start(column);
        const int64_t first = std::clamp<int64_t>(-start, 0, x_.window);
        const int64_t end = std::clamp(x_.input - start, first, x_.window);
        Pad(to, one, {0, first});
        Copy(from, to, one, {first, end});
        Pad(to, one, {end, x_.window});
      }
    };
    fill_edge({columns_.begin, whole_.begin});
    Copy(from, to, whole_, {0, x_.window});
    fill_edge({whole_.end, columns_.end});
  }

 private:
  void FillTapByTap(const std::byte* from, std::byte* to) const {
    for (int64_t tap = 0; tap < x_.window; ++tap) {
      const IndexRange inside = Reaching(x_, tap, columns_);
      Pad(to, {columns_.begin, inside.begin}, {tap, tap + 1});
      Copy(from, to, inside, {tap, tap + 1});
      Pad(to, {inside.end, columns_.end}, {tap, tap + 1});
    }
  }

  void Copy(const std::byte* from, std::byte* to, IndexRange columns,
            IndexRange taps) const {
    if (columns.size() == 0 || taps.size() == 0) return;
    const int64_t x = x_.Start(columns.begin) + taps.begin * x_.dilation;
    Stage(from + x * pixel_stride_, x_.stride * pixel_stride_, flip_, to,
          columns, taps);
  }

  void Pad(std::byte* to, IndexRange columns, IndexRange taps) const {
    if (columns.size() == 0 || taps.size() == 0) return;
    Stage(zeros_, 0, padding_, to, columns, taps);
  }

  void Stage(const std::byte* from, int64_t step, uint8_t flip, std::byte* to,
             IndexRange columns, IndexRange taps) const {
    stage_({.from = from,
            .from_step = step,
            .to = to + (columns.begin - columns_.begin) * pitch_ +
                  taps.begin * tap_bytes_,
            .to_step = pitch_,
            .count = columns.size(),
            .length = taps.size() * channels_},
           flip);
  }

  const WindowAxis& x_;
  IndexRange columns_;
  IndexRange whole_;  // The columns whose taps all lie inside the input.
  simd::StageFunction stage_;
  int64_t channels_;
  int64_t tap_bytes_;
  int64_t pitch_;
  int64_t pixel_stride_;
  const std::byte* zeros_;
  uint8_t flip_;
  uint8_t padding_;
};

Im2Col::Im2Col(const ConvolutionGeometry& geometry, DType dtype, int64_t stride)
    : g_(geometry),
      dtype_(dtype),
      pitch_(stride * SizeOf(dtype)),
      zeros_(geometry.x.window * geometry.group_inputs) {}

void Im2Col::Fill(const Band& band, int64_t group, uint8_t flip,
                  uint8_t padding, std::byte* rows) const {
  const Line line(*this, band, flip, padding);
  for (int64_t row = band.rows.begin; row < band.rows.end; ++row) {
    std::byte* to =
        rows + (row - band.rows.begin) * band.columns.size() * pitch_;
    for (int64_t i = 0; i < g_.z.window; ++i) {
      const int64_t z = g_.z.Start(band.plane) + i * g_.z.dilation;
      for (int64_t j = 0; j < g_.y.window; ++j, to += line.bytes()) {
        const int64_t y = g_.y.Start(row) + j * g_.y.dilation;
        const bool is_inside =
            z >= 0 && z < g_.z.input && y >= 0 && y < g_.y.input;
        line.Fill(is_inside
                      ? band.input.BytesAt(z, y, 0) + group * g_.group_inputs
                      : nullptr,
                  to);
      }
    }
  }
}

}  // namespace tarn
