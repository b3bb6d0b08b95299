#include "engine/base/crew.h"

#include <pthreadpool.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <optional>
#include <thread>
#include <utility>

#include "engine/base/denormals.h"

namespace tarn {
namespace {

// How long to spin before offering the core to another thread: about a tenth of
// a millisecond for a helper, and a millisecond for the one whom all depend on.
constexpr int kHelperSpins = 2'000;
constexpr int kLeaderSpins = 20'000;

template <class Condition>
void WaitUntil(int spins, const Condition& condition) {
  while (!condition()) {
    if (spins == 0) {
      std::this_thread::yield();
      continue;
    }
    --spins;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
}

// One worker's tasks, alone on its cache line.
struct alignas(64) Share {
  int64_t next;
  int64_t end;
};

struct Loop {
  // Takes the worker's own share, and then what is left of the others'.
  void Work(int worker) const {
    for (int i = 0; i < share_count; ++i) {
      Share& share = shares[(worker + i) % share_count];
      for (;;) {
        const int64_t task =
            __atomic_fetch_add(&share.next, 1, __ATOMIC_RELAXED);
        if (task >= share.end) break;
        body(task, worker);
      }
    }
  }

  absl::FunctionRef<void(int64_t, int)> body;
  Share* shares;
  int share_count;
  bool flushes_denormals;
};

class Crew;
thread_local Crew* crew_led_here = nullptr;

class Crew {
 public:
  Crew(const ThreadPool& pool, absl::FunctionRef<void()> body)
      : pool_(pool), body_(body) {}

  bool IsOf(const ThreadPool& pool) const { return &pool_ == &pool; }

  // There is an item for each thread, and a helper keeps its first until the
  // end, so the leader is sure to get one.
  void Run() {
    Crew* const outer = std::exchange(crew_led_here, this);
    pthreadpool_parallelize_1d(
        pool_.native(),
        [](void* crew, size_t) { static_cast<Crew*>(crew)->Join(); }, this,
        pool_.size(), 0);
    crew_led_here = outer;
  }

  void Post(const Loop& loop) {
    loop_ = &loop;
    ++phase_;
    loop.Work(0);
    ++phase_;
    WaitUntil(kLeaderSpins, [&] { return helpers_inside_ == 0; });
  }

 private:
  static constexpr int64_t kDismissed = -2;

  void Join() {
    if (phase_ == kDismissed) return;
    if (crew_led_here == this) {
      body_();
      phase_ = kDismissed;
    } else {
      Help(++helpers_);
    }
  }

  void Help(int worker) {
    for (int64_t done = 0;;) {
      int64_t phase = 0;
      WaitUntil(kHelperSpins, [&] {
        phase = phase_;
        return phase == kDismissed || (phase % 2 == 1 && phase != done);
      });
      if (phase == kDismissed) return;
      // Either the leader sees this helper inside, or the helper sees the loop
      // closed: both use sequentially consistent operations.
      ++helpers_inside_;
      if (phase_ == phase) {
        std::optional<ScopedFlushDenormals> flush;
        if (loop_->flushes_denormals) flush.emplace();
        loop_->Work(worker);
      }
      --helpers_inside_;
      done = phase;
    }
  }

  const ThreadPool& pool_;
  absl::FunctionRef<void()> body_;
  std::atomic<int> helpers_ = 0;
  alignas(64) std::atomic<int64_t> phase_ = 0;  // Odd while a loop is open.
  const Loop* loop_ = nullptr;
  alignas(64) std::atomic<int> helpers_inside_ = 0;
};

}  // namespace

void WithCrew(const ThreadPool& pool, absl::FunctionRef<void()> body) {
  if (pool.size() == 1 ||
      (crew_led_here != nullptr && crew_led_here->IsOf(pool))) {
    body();
  } else {
    Crew(pool, body).Run();
  }
}

void RunOnCrew(const ThreadPool& pool, int64_t tasks,
               absl::FunctionRef<void(int64_t, int)> body) {
  const int count = static_cast<int>(std::min<int64_t>(pool.size(), tasks));
  Share shares[ThreadPool::kMaxThreads];
  for (int i = 0; i < count; ++i) {
    shares[i] = {tasks * i / count, tasks * (i + 1) / count};
  }
  const Loop loop{body, shares, count, DenormalsAreFlushed()};
  WithCrew(pool, [&] { crew_led_here->Post(loop); });
}

}  // namespace tarn
