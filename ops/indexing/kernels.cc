#include "ops/indexing/kernels.h"

#include "engine/compiler/hook_kernel.h"

namespace tarn {
namespace {

absl::StatusOr<KernelMatch> MatchPlain(const KernelQuery& query) {
  KernelMatch match = KernelMatch::AllPlain(query);
  match.cost = StreamCost(2 * query.outputs[0].bytes());
  return match;
}

// Only the rows of a table that are looked up are then ever read.
absl::StatusOr<KernelMatch> MatchGather(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchPlain(query));
  match.inputs[0].may_be_unaligned = true;
  return match;
}

absl::StatusOr<KernelMatch> MatchUpdate(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchPlain(query));
  if (query.inputs[0].exact_dims() == query.outputs[0].exact_dims())
    match.in_place_inputs = {0};
  return match;
}

}  // namespace

const KernelCandidate kGatherKernel = {"gather", MatchGather, PrepareHook};
const KernelCandidate kUpdateKernel = {"update", MatchUpdate, PrepareHook};

}  // namespace tarn
