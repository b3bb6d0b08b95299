// ONNX Runtime's FusedConv(X, W, B, Z): activation(Conv(X, W, B) + Z). It is
// spelled out, and the rewrites fuse it again.

#include "ops/composite/onnx_microsoft.h"

#include <iterator>
#include <vector>

#include "engine/base/status.h"
#include "ops/convolution/onnx.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"

namespace tarn {
namespace {

absl::StatusOr<Formula> ActivateConvolution(OnnxNode& node, const Formula& x) {
  using enum Elemwise::Mode;
  static constexpr const char* kNames[] = {"Relu",       "Sigmoid",   "Tanh",
                                           "HardSwish",  "LeakyRelu", "Clip",
                                           "HardSigmoid"};
  static constexpr struct {
    Elemwise::Mode mode;
    size_t parameter_count;
  } kFunctions[std::size(kNames)] = {
      {kRelu, 0},      {kSigmoid, 0}, {kTanh, 0},       {kHardSwish, 0},
      {kLeakyRelu, 1}, {kClamp, 2},   {kHardSigmoid, 2}};

  const int index = node.Choice("activation", -1, kNames);
  if (index < 0) return x;
  const auto [mode, count] = kFunctions[index];
  std::vector<float> parameters = node.Floats("activation_params");
  if (parameters.size() != count) {
    return Invalid("activation_params must hold ", count, " numbers for ",
                   kNames[index], ", not ", parameters.size());
  }
  parameters.resize(2);
  return x.Then(Elemwise{mode, parameters[0], parameters[1]});
}

absl::StatusOr<Vars> ImportFusedConv(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(
      const Vars product,
      ImportInner(node, {ConvolutionOnnxMappings(), "Conv"},
                  node.inputs().first(node.input(2) != nullptr ? 3 : 2)));
  Formula sum(node.builder(), product[0]);
  if (Var* residual = node.input(3)) sum = sum + residual;
  TARN_ASSIGN_OR_RETURN(const Formula y, ActivateConvolution(node, sum));
  return Vars{y};
}

constexpr OnnxMapping kMicrosoftConvolutionMappings[] = {
    Microsoft("FusedConv", 2, 4, ImportFusedConv),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftConvolutionMappings() {
  return kMicrosoftConvolutionMappings;
}

}  // namespace tarn
