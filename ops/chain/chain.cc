#include "ops/chain/chain.h"

#include <algorithm>
#include <array>

#include "engine/base/status.h"
#include "ops/elementwise/fused_elemwise.h"

namespace tarn {
namespace {

// An integer convolution's four, and its epilogue's five.
constexpr int kMaxStageInputs = std::max<int>(9, FusedElemwise::kMaxInputs);

}  // namespace

void Chain::Fields(FieldVisitor& visit) {
  auto length = static_cast<int64_t>(stages.size());
  visit("stages", length);
}

void Chain::Append(const Op& op, int operand_count, const TensorDesc& output) {
  const int first = stages.empty() ? 1
                                   : stages.back().first_operand +
                                         stages.back().operand_count;
  stages.push_back({op, first, operand_count, output.dtype, *output.shape});
}

absl::StatusOr<Inferred> Chain::InferOutputAttrsFallible(Descs inputs) const {
  if (stages.empty()) return Invalid("a chain needs a stage");
  TARN_RETURN_IF_ERROR(CheckInputCount(
      inputs, stages.back().first_operand + stages.back().operand_count));
  TensorDesc flowing = inputs[0];
  double flops = 0;
  int64_t largest = 0;
  for (size_t i = 0; i < stages.size(); ++i) {
    const Descs own =
        inputs.subspan(stages[i].first_operand, stages[i].operand_count);
    std::vector<TensorDesc> descs = {flowing};
    descs.insert(descs.end(), own.begin(), own.end());
    TARN_RETURN_IF_ERROR(CheckInputCount(descs, 1, kMaxStageInputs));
    TARN_ASSIGN_OR_RETURN(const Inferred stage,
                          stages[i].op.InferOutputAttrsFallible(descs));
    flowing = stage.outputs[0];
    TARN_RETURN_IF_ERROR(
        CheckDims("a stage's output", flowing, stages[i].dims));
    TARN_RETURN_IF_ERROR(
        CheckDType("a stage's output", flowing, {stages[i].dtype}));
    flops += stage.flops;
    largest =
        std::max(largest, ElementCount(stages[i].dims) * SizeOf(flowing.dtype));
  }
  Inferred inferred = Inferred::From(inputs, {flowing});
  inferred.flops = flops;
  // Two halves, which the stages write in turn.
  inferred.scratch_size.shared = 2 * RoundUp(largest, kAlignment);
  return inferred;
}

absl::Status Chain::ApplyOnPhysicalTensor(const RunArgs& args) const {
  std::array<TensorView, kMaxStageInputs> inputs = {args.inputs[0]};
  for (size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[i];
    std::copy_n(args.inputs.begin() + stage.first_operand, stage.operand_count,
                inputs.begin() + 1);
    const TensorView output =
        i + 1 == stages.size()
            ? args.outputs[0]
            : TensorView::Plain(
                  stage.dtype, stage.dims,
                  args.scratch + i % 2 * args.scratch_size.shared / 2);
    TARN_RETURN_IF_ERROR(stage.op.ApplyOnPhysicalTensor(
        {absl::MakeSpan(inputs).first(1 + stage.operand_count),
         {&output, 1},
         args.threads}));
    inputs[0] = output;
  }
  return absl::OkStatus();
}

}  // namespace tarn
