#include "ops/convolution/tflite.h"

#include "engine/base/status.h"
#include "ops/convolution/convolution.h"
#include "ops/elementwise/tflite.h"
#include "ops/quantization/tflite.h"
#include "ops/window/tflite.h"

namespace tarn {
namespace {

template <class Options>
absl::StatusOr<Vars> Convolve(TfliteNode& node, const Options& options,
                              Convolution op, Vars inputs) {
  TARN_ASSIGN_OR_RETURN(op.padding, PaddingOf(options.padding()));
  op.strides.insert(op.strides.end(), {options.stride_h(), options.stride_w()});
  op.dilations.insert(op.dilations.end(),
                      {options.dilation_h(), options.dilation_w()});
  TARN_ASSIGN_OR_RETURN(Var * bias, TfliteProduct{node}.Bias());
  op.epilogue.bias = bias != nullptr;
  if (op.epilogue.bias) inputs.push_back(bias);
  return WithActivation(node, options.activation(),
                        node.builder().Apply(op, inputs));
}

absl::Status TakeImages(TfliteNode& node, int64_t rank) {
  TARN_RETURN_IF_ERROR(node.CheckRank(0, rank, rank));
  node.PutChannelsFirst(rank);
  return node.CheckRank(1, rank, rank);
}

// Where the model leaves them open, they are those that it was converted with.
int64_t InputChannels(const TfliteNode& node) {
  const int64_t channels = node.shape(0).back();
  const Dims& usual = node.input_type(0).shape;
  return IsOpen(channels) && !usual.empty() ? usual.back() : channels;
}

absl::StatusOr<Vars> ImportConv2D(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(TakeImages(node, 4));
  const TfliteProduct product = {node};
  const int64_t in_group = node.shape(1).back();
  const int64_t groups = in_group > 0 ? InputChannels(node) / in_group : 1;
  return Convolve(node, node.options<tflite::Conv2DOptions>(),
                  {.groups = std::max<int64_t>(groups, 1),
                   .channels_last_weights = true,
                   .may_round_input = product.is_dynamic()},
                  {node.input(0), product.Weights()});
}

// The weights are [1, height, width, outputs]. With so few terms, rounding the
// floats of a dynamic-range model would cost more than it saves.
absl::StatusOr<Vars> ImportDepthwiseConv2D(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(TakeImages(node, 4));
  return Convolve(node, node.options<tflite::DepthwiseConv2DOptions>(),
                  {.groups = InputChannels(node)},
                  {node.input(0), TfliteProduct{node}.Weights({3, 0, 1, 2})});
}

// The weights are [window..., inputs, outputs].
absl::StatusOr<Vars> ImportConv3D(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(TakeImages(node, 5));
  const auto& options = node.options<tflite::Conv3DOptions>();
  return Convolve(
      node, options,
      {.strides = {options.stride_d()}, .dilations = {options.dilation_d()}},
      {node.input(0), node.input(1, {4, 3, 0, 1, 2})});
}

constexpr TfliteMapping kConvolutionMappings[] = {
    {"CONV_2D", 2, 3, ImportConv2D},
    {"CONV_3D", 2, 3, ImportConv3D},
    {"DEPTHWISE_CONV_2D", 2, 3, ImportDepthwiseConv2D},
};

}  // namespace

absl::Span<const TfliteMapping> ConvolutionTfliteMappings() {
  return kConvolutionMappings;
}

}  // namespace tarn
