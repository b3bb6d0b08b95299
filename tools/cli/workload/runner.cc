#include "tools/cli/workload/runner.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <string>
#include <utility>

namespace tarn {
namespace {

bool AreSame(const Tensor& a, const Tensor& b) {
  return a.dims() == b.dims() &&
         (a.bytes() == 0 || std::memcmp(a.data(), b.data(), a.bytes()) == 0);
}

}  // namespace

// Plans hold an input's value in place of its default, unless --shape names it.
void WorkloadRunner::PrepareRunner() {
  Bindings bindings = workload_.bindings();
  std::erase_if(bindings.values, [&](const auto& entry) {
    return !workload_.model().optional_inputs().defaults.contains(
               entry.first) ||
           bindings.shapes.contains(entry.first);
  });
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && AreSame(a.second, b.second);
  };
  if (runner_ && std::ranges::equal(bindings.values, new_defaults_, same))
    return;
  new_defaults_ = bindings.values;
  const auto planner = [this](const Bindings& all) {
    auto plan = workload_.MakePlan(all);
    planning_ = plan.status();
    return plan;
  };
  runner_.emplace(std::make_shared<PlanCache>(workload_.model(), bindings,
                                              Runner::kUsualPlans, planner),
                  workload_.session_options());
}

absl::StatusOr<std::vector<NamedTensor>> WorkloadRunner::Run() {
  TARN_RETURN_IF_ERROR(workload_.CheckAllInputsGiven());
  PrepareRunner();
  const Model& model = workload_.model();
  std::vector<const Var*> declared(model.graph().inputs().begin(),
                                   model.graph().inputs().end());
  for (const Var* optional : model.optional_inputs().List()) {
    if (workload_.bindings().shapes.contains(optional->name))
      declared.push_back(optional);
  }
  std::vector<Tensor> aligned;
  std::vector<NamedView> inputs;
  for (const Var* input : declared) {
    TARN_ASSIGN_OR_RETURN(aligned.emplace_back(),
                          workload_.Input(input->name)->Aligned());
    inputs.push_back({input->name, aligned.back().view()});
  }
  const absl::StatusOr<std::vector<Tensor>> results = runner_->RunNamed(inputs);
  // The workload has already said where a plan failed.
  if (!results.ok())
    return results.status() == planning_ ? planning_
                                         : workload_.InModel(results.status());
  std::vector<NamedTensor> outputs;
  std::set<std::string> seen;  // A model may list one tensor twice.
  for (size_t i = 0; i < results->size(); ++i) {
    const std::string& name = model.graph().outputs()[i].name;
    if (seen.insert(name).second) outputs.push_back({name, (*results)[i]});
  }
  return outputs;
}

}  // namespace tarn
