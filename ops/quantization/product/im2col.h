#ifndef TARN_OPS_QUANTIZATION_PRODUCT_IM2COL_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_IM2COL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/band/band_kernel.h"
#include "ops/convolution/geometry.h"
#include "ops/simd/quantization/staging.h"

namespace tarn {

// Copies the window of each output pixel of a band into a row: tap after tap,
// with the channels of one group in each.
class Im2Col {
 public:
  // Rows are of `dtype`, and `stride` elements apart.
  Im2Col(const ConvolutionGeometry& geometry, DType dtype, int64_t stride);

  // `flip` is XORed into each byte, `padding` among them.
  void Fill(const Band& band, int64_t group, uint8_t flip, uint8_t padding,
            std::byte* rows) const;

 private:
  class Line;

  ConvolutionGeometry g_;
  DType dtype_;
  int64_t pitch_;  // In bytes.
  std::vector<std::byte> zeros_;
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_IM2COL_H_
