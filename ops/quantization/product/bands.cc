#include "ops/quantization/product/bands.h"

#include "ops/quantization/integer_convolution.h"

namespace tarn {
namespace {

RowsAt FirstPixel(const Image& image, const Band& band) {
  return {image.BytesAt(band.plane, band.rows.begin, band.columns.begin),
          image.pixel_stride};
}

}  // namespace

ConvolutionGeometry IntegerGeometryOf(const KernelQuery& query) {
  return {query.op.As<IntegerConvolution>()->window, query.inputs[kLeft].dims,
          query.inputs[kRight].dims};
}

absl::StatusOr<KernelMatch> MatchIntegerBands(const KernelQuery& query) {
  const Operand& x = query.inputs[kLeft];
  const Operand& weights = query.inputs[kRight];
  if (weights.constant == nullptr ||
      query.inputs[kRightZero].constant == nullptr) {
    return Decline("the weights or their zero points are not constant");
  }
  if (x.size() == 0 || weights.size() == 0) return Decline("an input is empty");
  if (IntegerGeometryOf(query).reaches_too_far()) {
    return Decline("a stride, a dilation or a pad is too large");
  }
  KernelMatch match{
      .inputs = {OperandLayout::Rows(x, 1), OperandLayout::Consumed(weights)},
      .outputs = {OperandLayout::Rows(query.outputs[0], 1)}};
  AddIntegerLayouts(query, 1, match);
  return match;
}

std::optional<BandMatch> MatchIntegerStage(const KernelQuery& query) {
  return BandMatch{MatchIntegerBands(query)->inputs,
                   IntegerGeometryOf(query).y};
}

RowsAt OutputOf(const Band& band) { return FirstPixel(band.output, band); }

void FinishBand(const OutputStage& stage, const Band& band,
                IndexRange channels) {
  RowsAt residual;
  if (const IntegerEpilogue& e = stage.epilogue(); e.residual) {
    residual = FirstPixel(
        ImageOf(band.operands[e.residual_index()], band.batch_index), band);
  }
  stage.Finish(band.operands, band.rows.size() * band.columns.size(), channels,
               OutputOf(band), residual);
}

}  // namespace tarn
