// Elapsed time on a clock that never jumps.

#ifndef TARN_TOOLS_CLI_WORKLOAD_STOPWATCH_H_
#define TARN_TOOLS_CLI_WORKLOAD_STOPWATCH_H_

#include <chrono>

namespace tarn {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_STOPWATCH_H_
