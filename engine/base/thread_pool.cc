#include "engine/base/thread_pool.h"

#include <pthreadpool.h>

#include <algorithm>
#include <cstddef>

#include "engine/base/arithmetic.h"
#include "engine/base/denormals.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Enough for a fast core to relieve a slow one, and few enough to be cheap.
constexpr int64_t kRangesPerWorker = 4;

// One worker's tasks, alone on its cache line.
struct alignas(64) Share {
  int64_t next;
  int64_t end;
};

struct Job {
  absl::FunctionRef<void(int64_t, int)> body;
  Share* shares;
  int workers;
};

void Work(void* context, size_t worker) {
  const Job& job = *static_cast<const Job*>(context);
  for (int i = 0; i < job.workers; ++i) {
    Share& share = job.shares[(worker + i) % job.workers];
    for (;;) {
      const int64_t task = __atomic_fetch_add(&share.next, 1, __ATOMIC_RELAXED);
      if (task >= share.end) break;
      job.body(task, static_cast<int>(worker));
    }
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<ThreadPool>> ThreadPool::Create(int threads) {
  if (threads < 1 || threads > kMaxThreads) {
    return Invalid("the number of threads must be from 1 to ", kMaxThreads,
                   ", not ", threads);
  }
  auto pool = std::make_shared<ThreadPool>();
  if (threads == 1) return pool;
  pool->pool_ = pthreadpool_create(threads);
  if (pool->pool_ == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot start ", threads, " threads"));
  }
  pool->size_ = threads;
  return pool;
}

ThreadPool::~ThreadPool() {
  if (pool_ != nullptr) pthreadpool_destroy(pool_);
}

void ThreadPool::ParallelFor(int64_t tasks,
                             absl::FunctionRef<void(int64_t, int)> body) const {
  const int workers = static_cast<int>(std::min<int64_t>(size_, tasks));
  if (workers <= 1) {
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  Share shares[kMaxThreads];
  for (int i = 0; i < workers; ++i) {
    shares[i] = {tasks * i / workers, tasks * (i + 1) / workers};
  }
  Job job{body, shares, workers};
  pthreadpool_parallelize_1d(
      pool_, Work, &job, workers,
      DenormalsAreFlushed() ? PTHREADPOOL_FLAG_DISABLE_DENORMALS : 0);
}

void ThreadPool::ParallelForRanges(
    int64_t count, int64_t grain,
    absl::FunctionRef<void(int64_t, int64_t, int)> body) const {
  if (count <= 0) return;
  grain = std::max<int64_t>(grain, 1);
  const int64_t grains = CeilDiv(count, grain);
  const int64_t ranges =
      size_ == 1 ? 1 : std::min(grains, size_ * kRangesPerWorker);
  ParallelFor(ranges, [&](int64_t range, int worker) {
    body(grains * range / ranges * grain,
         std::min(count, grains * (range + 1) / ranges * grain), worker);
  });
}

}  // namespace tarn
