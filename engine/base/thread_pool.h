// The threads that kernels run on: one pthreadpool, which XNNPACK shares.
//
// Each worker starts on its own contiguous share of the tasks, so consecutive
// steps find their data in the same core's cache, and then takes what the
// others have left, because a phone's cores are unequal. Idle workers spin
// briefly and then sleep.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_BASE_THREAD_POOL_H_
#define TARN_ENGINE_BASE_THREAD_POOL_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct pthreadpool;

namespace tarn {

class ThreadPool {
 public:
  static constexpr int kMaxThreads = 256;

  // Refuses a count that no pool can have.
  static absl::Status CheckSize(int threads);

  // `threads` counts the caller, so 1 starts none.
  static absl::StatusOr<std::shared_ptr<ThreadPool>> Create(int threads);

  // Runs everything on the calling thread.
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // For XNNPACK; see Kernel::uses_native_pool. Null when there is one thread.
  pthreadpool* native() const { return pool_; }

  // Calls `body(task, worker)` for every task below `tasks`, and waits.
  // `worker` is below size() and unique among the calls in flight. Allocates
  // nothing. Several threads may call at once, and take turns; `body` may not.
  void ParallelFor(int64_t tasks,
                   absl::FunctionRef<void(int64_t, int)> body) const;

  // Calls `body(begin, end, worker)` on ranges that cover [0, count). Ranges
  // start at multiples of `grain`, the least that is worth a task. Where they
  // are cut depends on size(), so results must not.
  void ParallelForRanges(
      int64_t count, int64_t grain,
      absl::FunctionRef<void(int64_t, int64_t, int)> body) const;

 private:
  pthreadpool* pool_ = nullptr;
  int size_ = 1;
};

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_THREAD_POOL_H_
