#include "ops/recurrent/kernel.h"

#include <memory>
#include <vector>

#include "engine/compiler/hook_kernel.h"

namespace tarn {
namespace {

absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
  KernelMatch match;
  for (const Operand& input : query.inputs) {
    match.inputs.push_back(OperandLayout::Plain(input));
  }
  for (const Operand& output : query.outputs) {
    match.outputs.push_back(OperandLayout::Plain(output));
  }
  // Each step reads all of the weights.
  match.cost = static_cast<double>(query.inputs[0].dims[0]) *
               StreamCost(query.inputs[1].bytes());
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& /*weights*/) {
  std::vector<TensorDesc> inputs;
  inputs.reserve(query.inputs.size());
  for (const Operand& input : query.inputs) {
    inputs.push_back({input.dtype, input.dims});
  }
  TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                        query.op.InferOutputAttrsFallible(inputs));
  return MakeHookKernel(query.op, inferred.scratch_size);
}

}  // namespace

const KernelCandidate kRecurrentSweep = {"recurrent_sweep", Match, Prepare};

}  // namespace tarn
