// ONNX Runtime's DynamicQuantizeLSTM: the inputs of an LSTM, with W and R
// transposed and in bytes, and then a scale and a zero point for each of those.

#include "ops/composite/onnx_microsoft.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/regroup.h"
#include "ops/movement/transpose.h"
#include "ops/recurrent/onnx.h"

namespace tarn {
namespace {

// W or R as an LSTM takes it. Its scale, at `scale_index`, and its zero point
// are [directions] or [directions, 4 * hidden_size], which no Dequantize takes.
absl::StatusOr<Var*> FloatLstmWeights(OnnxNode& node, absl::string_view name,
                                      int index, int scale_index) {
  TARN_RETURN_IF_ERROR(
      RequireInput(node, scale_index, absl::StrCat(name, "_scale")));
  TARN_RETURN_IF_ERROR(
      RequireInput(node, scale_index + 1, absl::StrCat(name, "_zero_point")));
  const TensorDesc& bytes = node.input(index)->desc;
  TARN_RETURN_IF_ERROR(CheckDType(name, bytes, {DType::kU8, DType::kI8}));
  TARN_RETURN_IF_ERROR(CheckRank(name, bytes, 3, 3));
  const auto floats = [&](int input) {
    return Formula(node.builder(), node.input(input)).To(DType::kF32);
  };
  const Regroup as_rows = {.first = 1, .sizes = {1, -1}};
  const Formula centered =
      floats(index) - floats(scale_index + 1).Then(as_rows);
  return (centered * floats(scale_index).Then(as_rows))
      .Then(Transpose{{0, 2, 1}});
}

absl::StatusOr<Vars> ImportDynamicQuantizeLstm(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(Var * w, FloatLstmWeights(node, "W", 1, 8));
  TARN_ASSIGN_OR_RETURN(Var * r, FloatLstmWeights(node, "R", 2, 10));
  Vars inputs(node.inputs().begin(), node.inputs().begin() + 8);
  inputs[1] = w;
  inputs[2] = r;
  return ImportInner(node, {RecurrentOnnxMappings(), "LSTM"}, inputs);
}

constexpr OnnxMapping kMicrosoftRecurrentMappings[] = {
    Microsoft("DynamicQuantizeLSTM", 3, 12, ImportDynamicQuantizeLstm,
              "runs in f32 on dequantized weights, and does not round the "
              "input or the state to bytes"),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftRecurrentMappings() {
  return kMicrosoftRecurrentMappings;
}

}  // namespace tarn
