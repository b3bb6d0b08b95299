#include "ops/convolution/band_algorithm.h"

#include <algorithm>

#include "ops/matmul/packing.h"
#include "ops/matmul/panels.h"

namespace tarn {
namespace {

bool MayOverwriteResidual(const BandAlgorithm& algorithm,
                          const KernelQuery& query) {
  const ConvolutionGeometry g = GeometryOf(query);
  using enum BandAlgorithm::InPlace;
  return algorithm.in_place == kAlways ||
         (algorithm.in_place == kIfOnePass &&
          F32Panels(query.target, g.group_outputs, query.inputs[1].dtype)
              .TakesOnePass(g.taps() * g.group_inputs));
}

}  // namespace

ConvolutionGeometry GeometryOf(const KernelQuery& query) {
  return {*query.op.As<Convolution>(), query.inputs[0].dims,
          query.inputs[1].dims};
}

KernelMatch MatchBands(const BandAlgorithm& algorithm,
                       const KernelQuery& query) {
  const Epilogue& epilogue = query.op.As<Convolution>()->epilogue;
  const Operand& input = query.inputs[0];
  KernelMatch match{
      .inputs = {algorithm.takes_any_layout ? OperandLayout::Any(input)
                                            : OperandLayout::Rows(input, 1),
                 OperandLayout::Consumed(query.inputs[1])},
      .outputs = {OperandLayout::Rows(query.outputs[0], 1)}};
  AddEpilogueLayouts(epilogue, query.inputs, 1, match);
  if (epilogue.residual && MayOverwriteResidual(algorithm, query)) {
    match.in_place_inputs = {epilogue.residual_index()};
  }
  return match;
}

simd::OutputRows OutputRowsOf(const Band& band, const Epilogue& epilogue) {
  simd::OutputRows result{
      .data = band.output.At(band.plane, band.rows.begin, band.columns.begin),
      .stride = band.output.pixel_stride,
      .activation = epilogue.activation};
  if (epilogue.bias)
    result.bias = band.operands[epilogue.bias_index()].as<float>();
  if (epilogue.slopes)
    result.slopes = band.operands[epilogue.slopes_index()].as<float>();
  if (epilogue.residual) {
    const Image residual =
        ImageOf(band.operands[epilogue.residual_index()], band.batch_index);
    result.residual =
        residual.At(band.plane, band.rows.begin, band.columns.begin);
    result.residual_stride = residual.pixel_stride;
  }
  return result;
}

BandLimits LimitsAround(const ConvolutionGeometry& geometry, int64_t pixels,
                        int64_t granule) {
  const int64_t width = geometry.x.output;
  const int64_t rows = std::min(pixels / width / granule * granule,
                                RoundUp(geometry.y.output, granule));
  // Half again as many pixels are better than a cut row.
  if (rows > 0 || 2 * width * granule <= 3 * pixels) {
    return {std::max(rows, granule), width, granule};
  }
  return {granule, RoundUp(CeilDiv(pixels, granule), granule), granule};
}

}  // namespace tarn
