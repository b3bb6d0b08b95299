#include "ops/quantization/integer_convolution.h"

#include "engine/base/status.h"
#include "ops/convolution/geometry.h"
#include "ops/convolution/operands.h"

namespace tarn {
namespace {

absl::Status CheckZeroPoint(absl::string_view role,
                            const TensorDesc& zero_point, DType dtype,
                            int64_t channels) {
  TARN_RETURN_IF_ERROR(CheckDType(role, zero_point, {dtype}));
  if (!zero_point.is_static() || ElementCount(*zero_point.shape) == 1) {
    return absl::OkStatus();
  }
  return CheckDims(role, zero_point, {channels});
}

}  // namespace

void IntegerConvolution::Fields(FieldVisitor& visit) {
  window.WindowFields(visit);
  epilogue.Fields(visit);
}

absl::StatusOr<Inferred> IntegerConvolution::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, epilogue.input_count()));
  const TensorDesc& x = inputs[kLeft];
  const TensorDesc& weights = inputs[kRight];
  TARN_RETURN_IF_ERROR(CheckBytes("the input", x));
  TARN_RETURN_IF_ERROR(CheckBytes("the weights", weights));
  TARN_RETURN_IF_ERROR(CheckConvolutionRanks(x, weights, window.groups));
  TensorDesc output;
  int64_t channels = kOpenDim;
  if (weights.shape) {
    TARN_ASSIGN_OR_RETURN(output.shape,
                          ConvolvedShape(window, x.shape, *weights.shape));
    channels = weights.shape->front();
  }
  TARN_RETURN_IF_ERROR(CheckZeroPoint("the zero point of the input",
                                      inputs[kLeftZero], x.dtype, 1));
  TARN_RETURN_IF_ERROR(CheckZeroPoint("the zero point of the weights",
                                      inputs[kRightZero], weights.dtype,
                                      channels));
  TARN_ASSIGN_OR_RETURN(output.dtype,
                        epilogue.Check(inputs, output.shape, channels));
  Inferred inferred = Inferred::From(inputs, {output});
  if (inferred.validated) {
    inferred.flops =
        2 * static_cast<double>(ElementCount(*output.shape)) *
        static_cast<double>(ElementCount(DimsView(*weights.shape).subspan(1)));
  }
  return inferred;
}

absl::Status IntegerConvolution::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  const TensorView& x = args.inputs[kLeft];
  const TensorView& weights = args.inputs[kRight];
  const TensorView& weight_zeros = args.inputs[kRightZero];
  const ConvolutionGeometry g(window, x.dims, weights.dims);
  const int32_t x_zero = ByteAt(args.inputs[kLeftZero], 0);
  args.threads.ParallelFor(
      g.batch * g.output_channels(), [&](int64_t plane, int) {
        const int64_t channel = plane % g.output_channels();
        const int64_t image =
            plane / g.group_outputs * g.group_inputs * g.input_pixels();
        const int64_t filter = channel * g.group_inputs * g.taps();
        const int32_t weight_zero =
            ByteAt(weight_zeros, channel % weight_zeros.size());
        for (int64_t pixel = 0; pixel < g.output_pixels(); ++pixel) {
          uint32_t sum = 0;
          g.ForEachTerm(pixel, [&](int64_t input, int64_t weight) {
            sum += (ByteAt(x, image + input) - x_zero) *
                   (ByteAt(weights, filter + weight) - weight_zero);
          });
          epilogue.FinishElement(args, sum, channel,
                                 plane * g.output_pixels() + pixel);
        }
      });
  return absl::OkStatus();
}

}  // namespace tarn
