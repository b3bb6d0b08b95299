// What a session keeps between runs: outputs that become the next run's inputs.
// It lies outside the arena, and suits every plan of one model and one set of
// pairs. A run changes it only by succeeding.
//
// A cache, to which each run appends, has its growing axis outermost in memory.
// So it grows in place, touches only the pages that it fills, and is cut back
// by changing a number. Any other tensor has two buffers, which take turns.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_RUNTIME_STATE_H_
#define TARN_ENGINE_RUNTIME_STATE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/runtime/plan.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Not for use while a run is in progress.
class SessionState {
 public:
  SessionState(std::vector<StateSpec> specs, CopyFunction copy);
  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;

  // Back to the start: zeros, a cache without entries, or a variable's initial
  // value.
  void Reset();

  // The entries of the longest cache.
  int64_t length() const;

  // Keeps the first `length` entries of every cache, and all other state.
  absl::Status Truncate(int64_t length);

  // A tensor goes by the name of its input or of its output. Both calls copy.
  absl::StatusOr<Tensor> Get(absl::string_view name) const;
  absl::Status Set(absl::string_view name, const TensorView& value);

  const std::vector<StateSpec>& specs() const { return specs_; }
  absl::StatusOr<size_t> Find(absl::string_view name) const;

  struct Slot {
    bool is_initial = true;  // If so, its buffer holds nothing yet.
    Dims dims;
    int outermost_axis = 0;
    std::shared_ptr<Buffer> buffer = nullptr;
    std::shared_ptr<Buffer> spare = nullptr;
  };

  // A copy of the slots can undo any calls of Set, and one run after them.
  const std::vector<Slot>& slots() const { return slots_; }
  void Restore(const std::vector<Slot>& slots) { slots_ = slots; }

  // The rest is for the session. This makes room for `plan`, unless there is.
  absl::Status FitTo(const Plan& plan);
  // Writes the initial elements, for a run in which they have these sizes.
  void Initialize(size_t index, const Dims& dims);
  // Takes on a run's results, unless one could not be the next input.
  absl::Status Commit(const Plan& plan,
                      absl::FunctionRef<const Dims&(const Port&)> shape_of);

 private:
  TensorView ViewOf(size_t index) const;
  // Gives a slot a new buffer of at least `bytes`, which holds `value`.
  absl::Status Store(Slot& slot, const TensorView& value, int outermost_axis,
                     int64_t bytes);
  void WriteInitial(size_t index, const TensorView& to) const;

  std::vector<StateSpec> specs_;
  CopyFunction copy_;
  std::vector<Slot> slots_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_RUNTIME_STATE_H_
