#include "engine/compiler/contender.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/hook_kernel.h"

namespace tarn {
namespace {

void CountCopies(const KernelQuery& query, const Surroundings& surroundings,
                 Contender& contender) {
  const KernelMatch& match = contender.match;
  for (int i = 0; i < std::ssize(query.inputs); ++i) {
    const Operand& input = query.inputs[i];
    const Dims& wanted = match.inputs[i].strides;
    if (input.constant == nullptr &&
        !SameLayout(input.dims, input.strides, wanted) &&
        !surroundings.has_copy(i, wanted)) {
      contender.copied_inputs.push_back(i);
      contender.cost += RelayoutCost(input.bytes());
    }
  }
  for (int i = 0; i < std::ssize(query.outputs); ++i) {
    const Operand& output = query.outputs[i];
    if (surroundings.leaves_graph(i) &&
        !IsPlain(output.dims, match.outputs[i].strides)) {
      contender.copied_outputs.push_back(i);
      contender.cost += RelayoutCost(output.bytes());
    }
  }
}

}  // namespace

const Contender* Contest::Cheapest() const {
  if (contenders.empty()) return nullptr;
  return &*std::ranges::min_element(contenders, {}, &Contender::cost);
}

Contest MatchCandidates(const KernelQuery& query,
                        const Surroundings& surroundings) {
  Contest contest;
  for (const KernelCandidate& candidate : query.catalog.KernelsOf(query.op)) {
    if (!query.bounds_agree && !candidate.takes_any_bounds) continue;
    const bool is_asked = !query.is_bounded || candidate.takes_bounded ||
                          candidate.prepare == PrepareHook;
    absl::StatusOr<KernelMatch> match =
        is_asked ? candidate.match(query)
                 : Decline("sizes vary from run to run");
    if (!match.ok()) {
      contest.declined.push_back(
          absl::StrCat(candidate.name, ": ", match.status().message()));
      continue;
    }
    const double cost = match->cost;
    contest.contenders.push_back(
        {.candidate = &candidate, .match = *std::move(match), .cost = cost});
    CountCopies(query, surroundings, contest.contenders.back());
  }
  return contest;
}

Contest MatchCandidates(const KernelQuery& query) {
  return MatchCandidates(query, {[](int, const Dims&) { return false; },
                                 [](int) { return false; }});
}

}  // namespace tarn
