#include "engine/compiler/runner.h"

#include <utility>

#include "engine/base/status.h"

namespace tarn {

Runner::Runner(const Model& model, const Bindings& bindings,
               SessionOptions options)
    : Runner(std::make_shared<PlanCache>(model, bindings, kUsualPlans),
             std::move(options)) {}

Runner::Runner(std::shared_ptr<PlanCache> plans, SessionOptions options)
    : plans_(std::move(plans)), options_(std::move(options)) {
  if (options_.state != nullptr) return;
  const absl::StatusOr<StateAnalysis>& kept = plans_->state();
  options_.state = plans_->model().NewState(
      kept.ok() ? kept->specs : std::vector<StateSpec>());
}

absl::StatusOr<std::vector<Tensor>> Runner::Run(
    absl::Span<const Tensor> inputs) {
  TARN_RETURN_IF_ERROR(plans_->CheckInputCount(inputs.size()));
  const std::vector<const Var*>& declared = plans_->inputs();
  std::vector<Tensor> aligned;
  std::vector<NamedView> views;
  for (const Tensor& input : inputs) {
    TARN_ASSIGN_OR_RETURN(aligned.emplace_back(), input.Aligned());
    views.push_back({declared[views.size()]->name, aligned.back().view()});
  }
  return RunNamed(views);
}

absl::StatusOr<std::vector<Tensor>> Runner::RunNamed(
    absl::Span<const NamedView> inputs) {
  std::vector<Tensor> tensors;
  for (const NamedView& input : inputs)
    tensors.push_back(Tensor::Borrow(input.view));
  const uint64_t number = runs_++;
  for (int tries = 1;; ++tries) {
    TARN_ASSIGN_OR_RETURN(const auto plan, plans_->PlanFor(inputs, &state()));
    TARN_RETURN_IF_ERROR(SwitchTo(plan, number));
    absl::StatusOr<std::vector<Tensor>> outputs = session_->Run(tensors);
    if (!absl::IsOutOfRange(Learn(outputs.status())) || tries == kMostTries)
      return outputs;
  }
}

absl::Status Runner::TryPlan(const std::shared_ptr<const Plan>& plan,
                             uint64_t number,
                             absl::Span<const TensorView> inputs,
                             absl::Span<const TensorView> outputs,
                             absl::Span<Dims> shapes) {
  TARN_RETURN_IF_ERROR(SwitchTo(plan, number));
  return Learn(session_->RunBounded(inputs, outputs, shapes));
}

absl::Status Runner::Learn(absl::Status status) {
  if (const auto& exceeded = session_->exceeded_bound())
    plans_->Raise(*exceeded);
  return status;
}

absl::Status Runner::SwitchTo(const std::shared_ptr<const Plan>& plan,
                              uint64_t number) {
  std::shared_ptr<ThreadPool>& pool = options_.thread_pool;
  if (pool == nullptr || pool->lost_threads_in_fork()) {
    session_.reset();
    TARN_ASSIGN_OR_RETURN(pool, ThreadPool::Create(options_.threads));
  }
  if (!session_ || &session_->plan() != plan.get()) {
    session_.reset();
    const int64_t bytes = Session::BytesToLend(*plan, pool->size());
    if (arena_ == nullptr || arena_->size() < bytes) {
      arena_.reset();
      TARN_ASSIGN_OR_RETURN(arena_, AllocateArena(*plan, bytes));
    }
    options_.arena = {arena_->data(), static_cast<size_t>(arena_->size())};
    TARN_ASSIGN_OR_RETURN(session_, Session::Create(plan, options_));
  }
  session_->Reseed(options_.seed, number);
  return absl::OkStatus();
}

}  // namespace tarn
