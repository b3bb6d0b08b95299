#ifndef TARN_OPS_QUANTIZATION_PRODUCT_STAGED_INPUT_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_STAGED_INPUT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/band/band_kernel.h"
#include "ops/convolution/geometry.h"
#include "ops/simd/quantization/staging.h"

namespace tarn {

// A copy of the input under a band, with its padding, and in the type that the
// micro-kernel takes. In it, all windows have one shape, so a tile finds a run
// of a window by adding two offsets that are known beforehand.
//
// Along an axis whose windows lie far apart, or have wide gaps, the copy holds
// each output's taps in turn instead.
class StagedInput {
 public:
  // Whether neighbouring taps of a window's row make one run.
  static bool JoinsTaps(const ConvolutionGeometry& g) {
    return g.groups == 1 && g.x.dilation == 1;
  }

  // The size of the copy for bands of up to `rows` by `columns` outputs.
  static double Pixels(const ConvolutionGeometry& g, int64_t rows,
                       int64_t columns);

  StagedInput(const ConvolutionGeometry& geometry, DType dtype, int64_t rows,
              int64_t columns);

  int64_t bytes() const;

  // These count bytes. A band of several rows must have all the columns.
  std::vector<int32_t> PixelOffsets() const;
  std::vector<int32_t> RunOffsets() const;

  // `flip` is XORed into each byte, `padding` among them.
  void Fill(const Band& band, uint8_t flip, uint8_t padding,
            std::byte* copy) const;

 private:
  // Tap t of output o lies at o * stride + t * dilation.
  struct Axis {
    Axis(const WindowAxis& axis, int64_t most_outputs);

    int64_t Size(int64_t count) const;
    // Where a position of the copy lies in the input.
    int64_t Source(const WindowAxis& now, int64_t first_output,
                   int64_t position) const;

    WindowAxis of;
    int64_t outputs;
    bool is_unrolled;
    int64_t stride;
    int64_t dilation;
  };

  void FillRow(const Band& band, const WindowAxis& axis, const std::byte* from,
               uint8_t flip, uint8_t padding, std::byte* to) const;

  ConvolutionGeometry g_;
  DType dtype_;
  Axis y_;
  Axis x_;
  int64_t pixel_bytes_;
  int64_t row_bytes_;
  int64_t plane_bytes_;
  std::vector<std::byte> zeros_;  // One pixel.
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_STAGED_INPUT_H_
