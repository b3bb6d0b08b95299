#include "tools/cli/workload/runner.h"

#include <algorithm>
#include <cstring>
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
           workload_.IsState(entry.first) ||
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
  SessionOptions options = workload_.session_options();
  options.state = state_;
  runner_.emplace(std::make_shared<PlanCache>(workload_.model(), bindings,
                                              Runner::kUsualPlans, planner),
                  options);
}

absl::StatusOr<std::vector<NamedTensor>> WorkloadRunner::Run() {
  TARN_RETURN_IF_ERROR(workload_.CheckAllInputsGiven());
  PrepareRunner();
  const Model& model = workload_.model();
  std::vector<const Var*> declared = runner_->plans().inputs();
  for (const Var* optional : model.optional_inputs().List()) {
    if (workload_.bindings().shapes.contains(optional->name) &&
        !workload_.IsState(optional->name))
      declared.push_back(optional);
  }
  std::vector<Tensor> aligned;
  std::vector<NamedView> inputs;
  for (const Var* input : declared) {
    TARN_ASSIGN_OR_RETURN(aligned.emplace_back(),
                          workload_.Input(input->name)->Aligned());
    inputs.push_back({input->name, aligned.back().view()});
  }
  const std::vector<SessionState::Slot> before = state_->slots();
  const absl::Status given = workload_.SetGivenState(*state_);
  const absl::StatusOr<std::vector<Tensor>> results =
      given.ok() ? runner_->RunNamed(inputs) : given;
  if (!results.ok()) {
    state_->Restore(before);
    // The workload has already said where a plan, or the given state, failed.
    const bool is_placed = !given.ok() || results.status() == planning_;
    return is_placed ? results.status() : workload_.InModel(results.status());
  }
  const std::vector<std::string>& names = runner_->plans().outputs();
  std::vector<NamedTensor> outputs;
  for (const std::string& name : workload_.ShownOutputs()) {
    const auto found = std::ranges::find(names, name);
    TARN_ASSIGN_OR_RETURN(
        Tensor value, found == names.end() ? state_->Get(name)
                                           : (*results)[found - names.begin()]);
    outputs.push_back({name, std::move(value)});
  }
  return outputs;
}

}  // namespace tarn
