// Runs a model on inputs of any shape, one call at a time. It plans when it has
// to, and again if a size passes its bound, so unlike a Session it may
// allocate. It has one thread pool and one arena, as large as its largest plan
// has needed.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_COMPILER_RUNNER_H_
#define TARN_ENGINE_COMPILER_RUNNER_H_

#include <memory>
#include <optional>
#include <vector>

#include "engine/compiler/plan_cache.h"

namespace tarn {

class Runner {
 public:
  static constexpr size_t kUsualPlans = 16;

  // `options` may lend no arena.
  explicit Runner(const Model& model, const Bindings& bindings = {},
                  SessionOptions options = {});
  // Runners on several threads may share their plans.
  Runner(std::shared_ptr<PlanCache> plans, SessionOptions options);

  // Takes the model's inputs in its order, and gives its outputs, but for those
  // of the state.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs);
  absl::StatusOr<std::vector<Tensor>> RunNamed(
      absl::Span<const NamedView> inputs);

  // What it keeps between runs. If the bindings' pairs are wrong it is empty,
  // and runs fail.
  SessionState& state() const { return *options_.state; }

  // For a caller that makes the outputs: one try, on a plan of the cache. After
  // kOutOfRange the cache has a better one. `number` counts the caller's runs,
  // and with the seed decides the random numbers.
  absl::Status TryPlan(const std::shared_ptr<const Plan>& plan, uint64_t number,
                       absl::Span<const TensorView> inputs,
                       absl::Span<const TensorView> outputs,
                       absl::Span<Dims> shapes);

  // Each try raises one bound, and a model seldom has more than a few.
  static constexpr int kMostTries = 64;

  PlanCache& plans() const { return *plans_; }

 private:
  absl::Status SwitchTo(const std::shared_ptr<const Plan>& plan,
                        uint64_t number);
  absl::Status Learn(absl::Status status);

  std::shared_ptr<PlanCache> plans_;
  SessionOptions options_;
  std::shared_ptr<Buffer> arena_;
  std::optional<Session> session_;  // Of the latest plan.
  uint64_t runs_ = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_RUNNER_H_
