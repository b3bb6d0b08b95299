#include "ops/convolution/onnx.h"

#include "engine/base/status.h"
#include "ops/convolution/convolution.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportConv(OnnxNode& node) {
  Dims declared = node.Ints("kernel_shape");
  if (!declared.empty()) {
    declared.insert(declared.begin(), 2, kOpenDim);
    TARN_RETURN_IF_ERROR(CheckDims("by kernel_shape, the weights",
                                   node.input(1)->desc, declared));
  }
  return node.builder().ApplyAll(
      Convolution{.strides = node.Ints("strides"),
                  .dilations = node.Ints("dilations"),
                  .pads = node.Ints("pads"),
                  .padding = node.Choice("auto_pad", Padding::kExplicit,
                                         kOnnxPaddingNames),
                  .groups = node.Int("group", 1),
                  .epilogue = {.bias = node.input(2) != nullptr}},
      node.inputs());
}

constexpr OnnxMapping kMappings[] = {
    {"Conv", 2, 3, ImportConv},
};

}  // namespace

absl::Span<const OnnxMapping> ConvolutionOnnxMappings() { return kMappings; }

}  // namespace tarn
