#ifndef TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_
#define TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_

#include <cstdint>
#include <vector>

#include "ops/convolution/band_kernel.h"

namespace tarn {

// What stands in for an im2col buffer: tap by tap, the address of the input
// pixel under each of a band's outputs, or that of a pixel of zeros.
class PixelTable {
 public:
  explicit PixelTable(const ConvolutionGeometry& geometry)
      : g_(geometry), zeros_(geometry.input_channels()) {}

  // Bands that suit the cache beside these weights, with scratch for the table.
  BandLimits Limits(int64_t weight_bytes) const;

  // Writes the table to the band's scratch.
  const float* const* Fill(const Band& band) const;

 private:
  ConvolutionGeometry g_;
  std::vector<float> zeros_;
};

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_
