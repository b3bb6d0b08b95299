#include "ops/transposed_convolution/onnx.h"

#include "engine/base/status.h"
#include "ops/transposed_convolution/transposed_convolution.h"

namespace tarn {
namespace {

// Before opset 11 the specification's formula puts an odd pad at the opposite
// end from its own description of auto_pad. The description holds throughout.
absl::StatusOr<Vars> ImportConvTranspose(OnnxNode& node) {
  const TensorDesc& weights = node.input(1)->desc;
  Dims declared = node.Ints("kernel_shape");
  if (!declared.empty()) {
    declared.insert(declared.begin(), 2, kOpenDim);
    TARN_RETURN_IF_ERROR(
        CheckDims("by kernel_shape, the weights", weights, declared));
  }
  // Some exporters list the batch and the channels too.
  Dims sizes = node.Ints("output_shape");
  if (weights.shape && sizes.size() > 2 &&
      sizes.size() == weights.shape->size()) {
    sizes.erase(sizes.begin(), sizes.begin() + 2);
  }
  return node.builder().ApplyAll(
      TransposedConvolution{
          .strides = node.Ints("strides"),
          .dilations = node.Ints("dilations"),
          .pads = node.Ints("pads"),
          .padding =
              node.Choice("auto_pad", Padding::kExplicit, kOnnxPaddingNames),
          .output_padding = node.Ints("output_padding"),
          .output_sizes = sizes,
          .groups = node.Int("group", 1),
          .bias = node.input(2) != nullptr},
      node.inputs());
}

constexpr OnnxMapping kMappings[] = {
    {"ConvTranspose", 2, 3, ImportConvTranspose},
};

}  // namespace

absl::Span<const OnnxMapping> TransposedConvolutionOnnxMappings() {
  return kMappings;
}

}  // namespace tarn
