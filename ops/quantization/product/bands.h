// What the integer convolutions have in common. Each computes bands.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_BANDS_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_BANDS_H_

#include <memory>
#include <optional>
#include <utility>

#include "ops/band/band_kernel.h"
#include "ops/convolution/banded.h"
#include "ops/convolution/geometry.h"
#include "ops/quantization/product/output_stage.h"

namespace tarn {

ConvolutionGeometry IntegerGeometryOf(const KernelQuery& query);

// Channels-last, at no cost. Declines unless the weights are constant.
absl::StatusOr<KernelMatch> MatchIntegerBands(const KernelQuery& query);

std::optional<BandMatch> MatchIntegerStage(const KernelQuery& query);

// The band's first pixel in the output.
RowsAt OutputOf(const Band& band);

// OutputStage::Finish for the band, in some channels.
void FinishBand(const OutputStage& stage, const Band& band,
                IndexRange channels);

// A candidate's `prepare`, from that of its band form.
template <auto kPrepareBands>
absl::StatusOr<std::unique_ptr<Kernel>> PrepareBanded(const KernelQuery& query,
                                                      WeightCache& cache) {
  TARN_ASSIGN_OR_RETURN(auto kernel, kPrepareBands(query, cache));
  return MakeBanded(query.op.As<IntegerConvolution>()->window, query,
                    std::move(kernel));
}

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_BANDS_H_
