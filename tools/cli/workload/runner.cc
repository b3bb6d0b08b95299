#include "tools/cli/workload/runner.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <string>
#include <utility>

namespace tarn {
namespace {

// Plans share their weights, so each is small; but a folder may hold thousands
// of sizes.
constexpr size_t kMaxPlans = 16;

}  // namespace

bool Runner::Fits(const Plan& plan) const {
  return std::ranges::all_of(plan.inputs, [&](const Port& port) {
    const Tensor& input = *workload_.Input(port.name);
    return input.dims() == port.dims &&
           (!port.bound_value || input.bytes() == 0 ||
            std::memcmp(input.data(), port.bound_value->data(),
                        input.bytes()) == 0);
  });
}

absl::Status Runner::PrepareSession() {
  if (session_ && Fits(session_->plan())) return absl::OkStatus();
  session_.reset();
  const auto known = std::ranges::find_if(
      plans_, [&](const auto& plan) { return Fits(*plan); });
  if (known != plans_.end()) {
    std::rotate(known, known + 1, plans_.end());
  } else {
    TARN_ASSIGN_OR_RETURN(auto plan, workload_.MakePlan());
    ++plans_made_;
    if (plans_.size() == kMaxPlans) plans_.erase(plans_.begin());
    plans_.push_back(std::move(plan));
  }
  TARN_ASSIGN_OR_RETURN(session_, workload_.MakeSession(plans_.back()));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<NamedTensor>> Runner::Run() {
  TARN_RETURN_IF_ERROR(workload_.CheckAllInputsGiven());
  TARN_RETURN_IF_ERROR(PrepareSession());
  const Plan& plan = session_->plan();
  std::vector<Tensor> inputs;
  inputs.reserve(plan.inputs.size());
  for (const Port& port : plan.inputs) {
    inputs.push_back(*workload_.Input(port.name));
  }
  TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                        workload_.InModel(session_->Run(inputs)));

  std::vector<NamedTensor> outputs;
  std::set<std::string> seen;  // A model may list one tensor twice.
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& name = plan.outputs[i].name;
    if (seen.insert(name).second) outputs.push_back({name, results[i]});
  }
  return outputs;
}

}  // namespace tarn
