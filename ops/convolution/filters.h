#ifndef TARN_OPS_CONVOLUTION_FILTERS_H_
#define TARN_OPS_CONVOLUTION_FILTERS_H_

#include <cstdint>

#include "engine/compiler/kernel_candidate.h"
#include "ops/convolution/geometry.h"
#include "ops/matmul/packing.h"
#include "ops/matmul/panels.h"

namespace tarn {

// One group's filters as a matrix: a row per tap and input channel, and a
// column per output channel.
UnpackedMatrix FilterMatrix(const ConvolutionGeometry& geometry,
                            const Tensor& filters, const WeightScales& scales,
                            int64_t group);

// The panels of those matrices, group after group.
absl::StatusOr<Tensor> PackFilters(const KernelQuery& query,
                                   const ConvolutionGeometry& geometry,
                                   const Panels& panels, WeightCache& weights,
                                   int64_t taps_per_run = 1);

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_FILTERS_H_
