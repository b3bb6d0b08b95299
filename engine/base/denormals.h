// Arithmetic on denormal numbers can be a hundred times slower, and trained
// weights hold many. Kernels that multiply flush them to zero while they run;
// kernels that must be exact (pooling, copies) leave them alone.

#ifndef TARN_ENGINE_BASE_DENORMALS_H_
#define TARN_ENGINE_BASE_DENORMALS_H_

#include <cstdint>

namespace tarn {

// Whether the calling thread flushes denormals now.
bool DenormalsAreFlushed();

// Flushes denormals on this thread, and on the workers of any ParallelFor that
// it calls, until the end of the scope.
class ScopedFlushDenormals {
 public:
  ScopedFlushDenormals();
  ScopedFlushDenormals(const ScopedFlushDenormals&) = delete;
  ScopedFlushDenormals& operator=(const ScopedFlushDenormals&) = delete;
  ~ScopedFlushDenormals();

 private:
  uint64_t saved_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_DENORMALS_H_
