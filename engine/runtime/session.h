// A Session is a Plan with memory to run in. One thread uses it at a time; for
// parallel requests, give each thread its own session on the same plan.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_RUNTIME_SESSION_H_
#define TARN_ENGINE_RUNTIME_SESSION_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/base/buffer.h"
#include "engine/base/thread_pool.h"
#include "engine/runtime/plan.h"
#include "engine/runtime/state.h"

namespace tarn {

struct SessionOptions {
  int threads = 1;
  // A pool to share with other sessions. It overrides `threads`.
  std::shared_ptr<ThreadPool> thread_pool = nullptr;
  // The caller's memory to run in: Session::BytesToLend of it, at any address.
  // It holds nothing between runs, so sessions that take turns may share it.
  absl::Span<std::byte> arena = {};
  // While this is true, runs stop before their next step, with kCancelled. Any
  // thread may set it. It must outlive the session.
  const std::atomic<bool>* cancelled = nullptr;

  // For random operators. Sessions of one seed make the same series of runs.
  uint64_t seed = 0;
  // In place of its own: that of a session of another plan with the same state.
  std::shared_ptr<SessionState> state = nullptr;
};

// A size that did not fit. A plan with `needed` under this name in
// Bindings::max_dims gets further.
struct ExceededBound {
  std::string name;
  int64_t bound = 0;
  int64_t needed = 0;
};

// Memory that suits the arena of `plan`.
absl::StatusOr<std::shared_ptr<Buffer>> AllocateArena(const Plan& plan,
                                                      int64_t bytes);

class Executor;

class Session {
 public:
  static absl::StatusOr<Session> Create(std::shared_ptr<const Plan> plan,
                                        const SessionOptions& options = {});

  // The least size of SessionOptions::arena.
  static int64_t BytesToLend(const Plan& plan, int threads);

  const Plan& plan() const { return *plan_; }

  // What it keeps between runs; see Bindings::state.
  SessionState& state() { return *state_; }

  // Runs on the caller's plain buffers, given in the order of the plan's inputs
  // and outputs. A bounded input may be smaller than its port. No output may
  // overlap another buffer. Allocates nothing. `step_seconds`, if not empty,
  // receives the time of each step.
  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<const TensorView> outputs,
                   absl::Span<double> step_seconds = {});

  // The same for a plan that has bounded outputs, which Run refuses. Their
  // buffers have the largest shapes. The results lie densely at their starts,
  // and `shapes` receives the shape of each.
  absl::Status RunBounded(absl::Span<const TensorView> inputs,
                          absl::Span<const TensorView> outputs,
                          absl::Span<Dims> shapes,
                          absl::Span<double> step_seconds = {});

  // Runs any plan, into new tensors of their actual shapes.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs);

  // The next run draws the random numbers of run `number` under `seed`.
  void Reseed(uint64_t seed, uint64_t number = 0);

  // The shape that an operand of one of the plan's steps had in the last run.
  const Dims& ShapeOf(const Placement& operand) const;

  // Set if the last run failed with kOutOfRange.
  const std::optional<ExceededBound>& exceeded_bound() const;

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

 private:
  Session();

  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<ThreadPool> threads_;
  std::shared_ptr<Buffer> arena_;
  std::shared_ptr<SessionState> state_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_RUNTIME_SESSION_H_
