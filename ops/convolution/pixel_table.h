#ifndef TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_
#define TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/convolution/band_algorithm.h"

namespace tarn {

// The cycles that a pixel spends on each run of its window, beside arithmetic.
inline constexpr double kCyclesPerRun = 3;

// The outputs of `range` whose `tap` falls inside the input.
IndexRange Reaching(const WindowAxis& axis, int64_t tap, IndexRange range);

// What stands in for an im2col buffer: tap by tap, the address of the input
// pixel under each of a band's outputs, or that of a pixel of padding.
class PixelTable {
 public:
  PixelTable(const ConvolutionGeometry& geometry, int64_t element_bytes)
      : g_(geometry), padding_(geometry.input_channels() * element_bytes) {}

  // Bands that suit the cache beside these weights, with scratch for the table.
  BandLimits Limits(const CacheSizes& caches, int64_t weight_bytes) const;

  // Writes the table to the band's scratch.
  const void* const* Fill(const Band& band) const;

  // The address that stands for padding; null if no window has any.
  const void* padding(const Band& band) const;

 private:
  ConvolutionGeometry g_;
  std::vector<std::byte> padding_;
};

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_PIXEL_TABLE_H_
