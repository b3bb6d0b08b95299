#include "ops/recurrent/kernel.h"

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

}  // namespace

const KernelCandidate kRecurrentSweep = {"recurrent_sweep", Match, PrepareHook};

}  // namespace tarn
