#include "ops/transposed_convolution/transposed_convolution.h"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/convolution/operands.h"
#include "ops/transposed_convolution/geometry.h"
#include "ops/transposed_convolution/phases.h"

namespace tarn {
namespace {

absl::StatusOr<int64_t> OutputChannels(DimsView input, DimsView weights,
                                       int64_t groups) {
  if (!MayEqual(input[1], weights[0])) {
    return Invalid("input ", ToString(input), " has ", input[1],
                   " channels, but weights ", ToString(weights), " take ",
                   weights[0]);
  }
  if (!IsOpen(weights[0]) && weights[0] % groups != 0) {
    return Invalid("the ", weights[0], " input channels of weights ",
                   ToString(weights), " do not divide into ", groups,
                   " groups");
  }
  if (IsOpen(weights[1])) return kOpenDim;
  const std::optional<int64_t> channels =
      (Checked(weights[1]) * groups).value();
  if (!channels) return Invalid(groups, " groups are too many");
  return *channels;
}

// The input position whose tap lands on `out`, or -1 if there is none.
int64_t Source(const SpreadAxis& axis, int64_t out, int64_t tap) {
  const int64_t start = out + axis.pad_begin - tap * axis.dilation;
  const bool lands = start >= 0 && start % axis.stride == 0 &&
                     start / axis.stride < axis.input;
  return lands ? start / axis.stride : -1;
}

// What one input channel adds to one output pixel.
template <class T>
double Collect(const std::array<SpreadAxis, 3>& axes, const T* image,
               const T* filter, int64_t pixel) {
  const auto& [z, y, x] = axes;
  double sum = 0;
  for (int64_t i = 0; i < z.window; ++i) {
    const int64_t slice = Source(z, pixel / x.output / y.output, i);
    for (int64_t j = 0; slice >= 0 && j < y.window; ++j) {
      const int64_t row = Source(y, pixel / x.output % y.output, j);
      for (int64_t k = 0; row >= 0 && k < x.window; ++k) {
        const int64_t column = Source(x, pixel % x.output, k);
        if (column < 0) continue;
        sum += static_cast<double>(filter[(i * y.window + j) * x.window + k]) *
               image[(slice * y.input + row) * x.input + column];
      }
    }
  }
  return sum;
}

template <class T>
void Run(const TransposedConvolution& op, const RunArgs& args) {
  const TensorView& x = args.inputs[0];
  const TensorView& weights = args.inputs[1];
  const TensorView& y = args.outputs[0];
  const Spread spread = *ResolveSpread(op, x.dims, weights.dims);
  std::array<SpreadAxis, 3> axes;
  std::ranges::copy_backward(spread.axes, axes.end());
  const auto plane_size = [](const TensorView& view) {
    return ElementCount(DimsView(view.dims).subspan(2));
  };
  const int64_t input_pixels = plane_size(x);
  const int64_t pixels = plane_size(y);
  const int64_t taps = plane_size(weights);
  const int64_t group_inputs = x.dims[1] / op.groups;
  const int64_t group_outputs = weights.dims[1];
  args.threads.ParallelFor(y.dims[0] * y.dims[1], [&](int64_t plane, int) {
    const int64_t channel = plane % y.dims[1];
    const T* images = x.as<T>() + plane / y.dims[1] * x.dims[1] * input_pixels;
    const T* filters = weights.as<T>() + channel % group_outputs * taps;
    const int64_t first = channel / group_outputs * group_inputs;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      double sum = op.bias ? args.inputs[2].as<T>()[channel] : 0;
      for (int64_t c = first; c < first + group_inputs; ++c) {
        sum += Collect(axes, images + c * input_pixels,
                       filters + c * group_outputs * taps, pixel);
      }
      y.as<T>()[plane * pixels + pixel] = static_cast<T>(sum);
    }
  });
}

}  // namespace

void TransposedConvolution::Fields(FieldVisitor& visit) {
  visit("strides", strides);
  visit("dilations", dilations);
  visit("pads", pads);
  visit("padding", padding, kPaddingNames);
  visit("output_padding", output_padding);
  visit("output_sizes", output_sizes);
  visit("groups", groups);
  visit("bias", bias);
}

absl::StatusOr<Inferred> TransposedConvolution::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, bias ? 3 : 2));
  const TensorDesc& x = inputs[0];
  const TensorDesc& weights = inputs[1];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kF32, DType::kF64}));
  TARN_RETURN_IF_ERROR(CheckDType("the weights", weights, {x.dtype}));
  TARN_RETURN_IF_ERROR(CheckConvolutionRanks(x, weights, groups));
  if (!weights.shape) return Inferred::From(inputs, {{x.dtype}});

  const Dims& filter = *weights.shape;
  const Dims input = x.shape.value_or(Dims(filter.size(), kOpenDim));
  TARN_ASSIGN_OR_RETURN(const int64_t channels,
                        OutputChannels(input, filter, groups));
  if (bias) {
    TARN_RETURN_IF_ERROR(CheckDType("the bias", inputs[2], {x.dtype}));
    TARN_RETURN_IF_ERROR(CheckDims("the bias", inputs[2], {channels}));
  }
  TARN_ASSIGN_OR_RETURN(const Spread spread,
                        ResolveSpread(*this, input, filter));
  Dims dims = {input[0], channels};
  for (const SpreadAxis& axis : spread.axes) {
    if (!IsOpen(axis.output) && axis.output < 1) {
      return Invalid("pads ", ToString(pads), " leave nothing of what weights ",
                     ToString(filter), " make of input ", ToString(input));
    }
    dims.push_back(axis.output);
  }
  Inferred inferred = Inferred::From(inputs, {{x.dtype, dims}});
  if (inferred.validated) {
    // Every output tries every tap, also those that land between two inputs.
    TARN_RETURN_IF_ERROR(CheckShape(dims));
    inferred.flops =
        2 * static_cast<double>(ElementCount(dims)) *
        // NOLINTNEXTLINE(bugprone-integer-division): it is exact.
        static_cast<double>(filter[0] / groups *
                            ElementCount(DimsView(filter).subspan(2)));
  }
  return inferred;
}

absl::StatusOr<Vars> TransposedConvolution::ApplyOnVarNode(
    GraphBuilder& builder, VarsView inputs) const {
  std::vector<TensorDesc> descs;
  for (const Var* input : inputs) descs.push_back(input->desc);
  TARN_RETURN_IF_ERROR(Op(*this).InferOutputAttrsFallible(descs).status());
  // The input's sizes may stay open, so that a model rearranges its weights
  // once for all its plans.
  if (descs[0].shape && descs[1].is_static() &&
      ElementCount(*descs[1].shape) > 0 && (!bias || descs[2].is_static())) {
    TARN_ASSIGN_OR_RETURN(
        const Spread spread,
        ResolveSpread(*this, *descs[0].shape, *descs[1].shape));
    if (CanSplitIntoPhases(spread)) {
      return Vars{ConvolvePhases(*this, spread, builder, inputs)};
    }
  }
  return builder.AddNode(*this, inputs);
}

absl::Status TransposedConvolution::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  if (args.outputs[0].dtype == DType::kF32) {
    Run<float>(*this, args);
  } else {
    Run<double>(*this, args);
  }
  return absl::OkStatus();
}

}  // namespace tarn
