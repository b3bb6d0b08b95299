#include "ops/recurrent/kernel.h"

#include "engine/compiler/hook_kernel.h"

namespace tarn {
namespace {

absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
  KernelMatch match = KernelMatch::AllPlain(query);
  // Each step reads all of the weights.
  match.cost = static_cast<double>(query.inputs[0].dims[0]) *
               StreamCost(query.inputs[1].bytes());
  return match;
}

}  // namespace

const KernelCandidate kRecurrentSweep = {"recurrent_sweep", Match, PrepareHook};

}  // namespace tarn
