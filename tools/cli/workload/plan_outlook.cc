#include "tools/cli/workload/plan_outlook.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/usual_shapes.h"
#include "engine/base/quote.h"
#include "tools/cli/print/name_list.h"
#include "tools/cli/workload/limit_flags.h"

namespace tarn {

std::string PlanOutlook::ToString() const {
  switch (verdict) {
    case Verdict::kPossible:
      break;
    case Verdict::kNeedsValues:
      return reason + "; give that for a plan of static shapes";
    case Verdict::kUnknown:
      return "a trial plan failed, perhaps only because its guessed sizes do "
             "not suit the model (--dim or --shape gives real ones): " +
             reason;
    case Verdict::kImpossible:
      return "the model cannot be planned: " + reason;
  }
  return "";
}

PlanOutlook ForeseePlan(const Model& model, const Graph& graph,
                        Bindings bindings) {
  using Verdict = PlanOutlook::Verdict;
  const Bindings usual = UsualShapes(graph);
  bool is_open = false;
  std::vector<std::string> guesses;
  for (const Var* input : graph.inputs()) {
    if (input->desc.is_static()) continue;
    is_open = true;
    if (!input->desc.shape) continue;
    const Dims& dims = usual.shapes.at(input->name);
    bindings.shapes[input->name] = dims;
    guesses.push_back(absl::StrCat(Quote(input->name), " as ", ToString(dims)));
  }

  const absl::StatusOr<std::vector<std::string>> missing =
      model.RehearsePlan(bindings);
  if (missing.ok() && missing->empty()) return {};
  if (missing.ok()) {
    return {Verdict::kNeedsValues,
            "a shape depends on the value of input " + ListNames(*missing)};
  }
  std::string reason = Explain(missing.status());
  if (!guesses.empty()) {
    absl::StrAppend(&reason, " (tried with ", absl::StrJoin(guesses, ", "),
                    ")");
  }
  // Other sizes may fit the model and the limits, but do not add what Tarn
  // lacks.
  const bool may_blame_guess =
      is_open && !absl::IsUnimplemented(missing.status());
  return {may_blame_guess ? Verdict::kUnknown : Verdict::kImpossible, reason};
}

}  // namespace tarn
