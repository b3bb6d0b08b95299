// A pool's threads, held at work for a whole run rather than for one step.
//
// pthreadpool waits for every thread at the end of every job, so a thread that
// the system has set aside stalls each of a plan's steps for a time slice. A
// crew is one long pthreadpool job, inside which loops are posted: whoever is
// running joins in, and nobody waits for a thread that has not.

#ifndef TARN_ENGINE_BASE_CREW_H_
#define TARN_ENGINE_BASE_CREW_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/base/thread_pool.h"

namespace tarn {

// Calls `body` on this thread, with the pool's other threads standing by for
// its ParallelFor calls. Others who share the pool wait until it returns, and
// `body` must not use the pool's native() handle.
void WithCrew(const ThreadPool& pool, absl::FunctionRef<void()> body);

// ThreadPool::ParallelFor, for two or more threads and tasks.
void RunOnCrew(const ThreadPool& pool, int64_t tasks,
               absl::FunctionRef<void(int64_t, int)> body);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_CREW_H_
