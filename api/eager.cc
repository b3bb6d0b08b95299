#include "engine/graph/eager.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "api/tarn.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/contender.h"
#include "engine/compiler/hook_kernel.h"
#include "engine/tensor/layout.h"
#include "ops/builtin.h"

namespace tarn {
namespace {

std::vector<Operand> OperandsOf(absl::Span<const Tensor> tensors) {
  std::vector<Operand> operands;
  operands.reserve(tensors.size());
  for (const Tensor& x : tensors)
    operands.push_back({x.dtype(), x.dims(), PlainStrides(x.dims()), &x});
  return operands;
}

bool RunsOnTensorsAsTheyAre(const KernelMatch& match,
                            const KernelQuery& query) {
  const auto is_plain = [](const OperandLayout& layout, const Operand& x) {
    return IsPlain(x.dims, layout.strides);
  };
  return match.view_offsets.empty() &&
         std::ranges::equal(match.inputs, query.inputs, is_plain) &&
         std::ranges::equal(match.outputs, query.outputs, is_plain);
}

absl::StatusOr<std::unique_ptr<Kernel>> KernelFor(const Op& op,
                                                  const EagerCall& call,
                                                  WeightCache& weights) {
  Target target = Target::Host();
  target.half = HalfMath::kNone;
  KernelQuery query = {op, target, BuiltinCatalog(), OperandsOf(call.inputs),
                       OperandsOf(call.outputs)};
  for (Operand& output : query.outputs) output.constant = nullptr;
  Contest contest = MatchCandidates(query);
  std::erase_if(contest.contenders, [&](const Contender& contender) {
    return !RunsOnTensorsAsTheyAre(contender.match, query);
  });
  const Contender* best = contest.Cheapest();
  if (best == nullptr) return MakeHookKernel(op, call.hook_scratch_size);
  return best->candidate->prepare(query, weights);
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> ApplyEagerly(
    const Op& op, absl::Span<const Tensor> inputs) {
  TARN_ASSIGN_OR_RETURN(EagerCall call, EagerCall::Create(op, inputs));
  if (call.has_work()) {
    WeightCache weights;
    TARN_ASSIGN_OR_RETURN(const auto kernel, KernelFor(op, call, weights));
    TARN_RETURN_IF_ERROR(
        call.Run(kernel->scratch_size(),
                 [&](const RunArgs& args) { return kernel->Run(args); }));
  }
  return std::move(call.outputs);
}

}  // namespace tarn
