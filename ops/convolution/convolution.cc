#include "ops/convolution/convolution.h"

#include "engine/base/status.h"
#include "ops/convolution/geometry.h"
#include "ops/convolution/operands.h"

namespace tarn {
namespace {

absl::Status CheckChannels(DimsView input, DimsView weights, int64_t groups) {
  if (!IsOpen(weights[0]) && weights[0] % groups != 0) {
    return Invalid("the ", weights[0], " filters of weights ",
                   ToString(weights), " do not divide into ", groups,
                   " groups");
  }
  if (!IsOpen(input[1]) && !IsOpen(weights[1]) &&
      (Checked(weights[1]) * groups).value() != input[1]) {
    return Invalid(
        "input ", ToString(input), " has ", input[1], " channels, but weights ",
        ToString(weights), " take ", weights[1],
        groups > 1 ? absl::StrCat(" in each of ", groups, " groups") : "");
  }
  return absl::OkStatus();
}

// One output element's sum. `image` is its group's first channel.
template <class T>
double Correlate(const ConvolutionGeometry& g, const T* image, const T* filter,
                 int64_t pixel) {
  // Empty weights may claim a window of any size.
  if (g.group_inputs == 0) return 0;
  const int64_t x = pixel % g.x.output;
  const int64_t y = pixel / g.x.output % g.y.output;
  const int64_t z = pixel / g.x.output / g.y.output;
  const int64_t plane = g.input_pixels();
  const int64_t taps = g.taps();
  double sum = 0;
  for (int64_t i = g.z.FirstTap(z); i < g.z.EndTap(z); ++i) {
    for (int64_t j = g.y.FirstTap(y); j < g.y.EndTap(y); ++j) {
      const int64_t row = (g.z.Start(z) + i * g.z.dilation) * g.y.input +
                          g.y.Start(y) + j * g.y.dilation;
      for (int64_t k = g.x.FirstTap(x); k < g.x.EndTap(x); ++k) {
        const int64_t column = g.x.Start(x) + k * g.x.dilation;
        const T* in = image + row * g.x.input + column;
        const T* weight = filter + (i * g.y.window + j) * g.x.window + k;
        for (int64_t c = 0; c < g.group_inputs; ++c) {
          sum += static_cast<double>(in[c * plane]) * weight[c * taps];
        }
      }
    }
  }
  return sum;
}

template <class T>
void Convolve(const Convolution& op, const RunArgs& args) {
  const ConvolutionGeometry g(op, args.inputs[0].dims, args.inputs[1].dims);
  const int64_t pixels = g.output_pixels();
  args.threads.ParallelFor(
      g.batch * g.output_channels(), [&](int64_t plane, int) {
        const int64_t channel = plane % g.output_channels();
        const T* image = args.inputs[0].as<T>() + plane / g.group_outputs *
                                                      g.group_inputs *
                                                      g.input_pixels();
        const T* filter =
            args.inputs[1].as<T>() + channel * g.group_inputs * g.taps();
        for (int64_t pixel = 0; pixel < pixels; ++pixel) {
          const int64_t index = plane * pixels + pixel;
          args.outputs[0].as<T>()[index] = FinishElement<T>(
              op.epilogue, args.inputs, Correlate(g, image, filter, pixel),
              channel, index);
        }
      });
}

}  // namespace

void Convolution::Fields(FieldVisitor& visit) {
  visit("strides", strides);
  visit("dilations", dilations);
  visit("pads", pads);
  visit("padding", padding, kPaddingNames);
  visit("groups", groups);
  epilogue.Fields(visit);
}

absl::StatusOr<Inferred> Convolution::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, epilogue.input_count()));
  const TensorDesc& x = inputs[0];
  const TensorDesc& weights = inputs[1];
  TARN_RETURN_IF_ERROR(CheckConvolutionOperands(x, weights, groups));
  if (!weights.shape) return Inferred::From(inputs, {{x.dtype}});

  const Dims& filter = *weights.shape;
  const Dims input = x.shape.value_or(Dims(filter.size(), kOpenDim));
  TARN_RETURN_IF_ERROR(CheckChannels(input, filter, groups));
  TARN_ASSIGN_OR_RETURN(const WindowAxes axes,
                        ResolveWindow(*this, input, filter));
  Dims dims = {input[0], filter[0]};
  for (const WindowAxis& axis : axes) dims.push_back(axis.output);
  TARN_RETURN_IF_ERROR(CheckWindowFits(axes, input, dims));
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  const TensorDesc output{x.dtype, dims};
  TARN_RETURN_IF_ERROR(CheckEpilogue(epilogue, inputs, filter[0], output));

  Inferred inferred = Inferred::From(inputs, {output});
  if (inferred.validated) {
    inferred.flops =
        2 * static_cast<double>(ElementCount(dims)) *
        static_cast<double>(ElementCount(DimsView(filter).subspan(1)));
  }
  return inferred;
}

absl::Status Convolution::ApplyOnPhysicalTensor(const RunArgs& args) const {
  if (args.outputs[0].dtype == DType::kF32) {
    Convolve<float>(*this, args);
  } else {
    Convolve<double>(*this, args);
  }
  return absl::OkStatus();
}

}  // namespace tarn
