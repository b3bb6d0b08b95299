// A prepared kernel: the code of one step of a plan, with all its decisions
// made. It is immutable, so any number of sessions may run it at once.
//
// A kernel allocates nothing while it runs, touches no byte outside its
// operands (they may be the caller's own buffers), and gives the same bits on
// any number of threads.
//
// One that was prepared for bounded operands may be given smaller ones, which
// are dense, with their axes in the same order.

#ifndef TARN_ENGINE_RUNTIME_KERNEL_H_
#define TARN_ENGINE_RUNTIME_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/base/arithmetic.h"
#include "engine/base/thread_pool.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Working memory for one step. It is aligned, and holds garbage on entry.
struct ScratchSize {
  int64_t Total(int workers) const {
    return RoundUp(shared, kAlignment) +
           workers * RoundUp(per_worker, kAlignment);
  }

  int64_t shared = 0;
  int64_t per_worker = 0;
};

// What a kernel, or an operator's ApplyOnPhysicalTensor, runs on. At least one
// output has elements; inputs may be empty.
struct RunArgs {
  template <class T>
  T* SharedScratch() const {
    return reinterpret_cast<T*>(scratch);
  }
  template <class T>
  T* WorkerScratch(int worker) const {
    return reinterpret_cast<T*>(scratch + scratch_size.Total(worker));
  }

  absl::Span<const TensorView> inputs;
  absl::Span<const TensorView> outputs;
  const ThreadPool& threads;
  std::byte* scratch = nullptr;
  ScratchSize scratch_size = {};
  // For a random operator: another number each time that one runs.
  uint64_t random_key = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual ScratchSize scratch_size() const { return {}; }

  // The names of the kernels that it runs as its own stages, if any.
  virtual std::vector<std::string> stages() const { return {}; }

  // Fails only on the data itself, such as an index out of range.
  virtual absl::Status Run(const RunArgs& args) const = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_RUNTIME_KERNEL_H_
