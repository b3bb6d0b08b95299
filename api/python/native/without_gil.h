// All of the engine's work is done without the GIL, and a fork waits for such
// work to end. So a child never inherits a lock that is held, or a half-made
// plan.

#ifndef TARN_API_PYTHON_NATIVE_WITHOUT_GIL_H_
#define TARN_API_PYTHON_NATIVE_WITHOUT_GIL_H_

#include <Python.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace tarn::python {

inline std::atomic<int> calls_in_engine = 0;

// How many forks lie between this process and the one that loaded the module.
inline int fork_depth = 0;

// `work` must touch no Python object.
template <class Work>
auto WithoutGil(const Work& work) {
  // Counted while the GIL is held. Whoever forks holds it too, so the count can
  // only fall while they wait.
  ++calls_in_engine;
  PyThreadState* thread = PyEval_SaveThread();
  auto result = work();
  --calls_in_engine;
  PyEval_RestoreThread(thread);
  return result;
}

inline bool WatchForks() {
  const auto wait_for_engine = [] {
    while (calls_in_engine != 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  };
  return pthread_atfork(wait_for_engine, nullptr, [] { ++fork_depth; }) == 0;
}

}  // namespace tarn::python

#endif  // TARN_API_PYTHON_NATIVE_WITHOUT_GIL_H_
