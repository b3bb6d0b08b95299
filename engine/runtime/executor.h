// Walks the steps of a plan for one session. It keeps the views that kernels
// see, the sizes of bounded tensors, and the state of branches and loops.
//
// Every address is fixed when planning. A bounded tensor lies densely at the
// start of its room, so only its sizes and strides change from run to run.

#ifndef TARN_ENGINE_RUNTIME_EXECUTOR_H_
#define TARN_ENGINE_RUNTIME_EXECUTOR_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/runtime/session.h"
#include "engine/runtime/state.h"

namespace tarn {

class Executor {
 public:
  Executor(const Plan& plan, std::byte* arena, const ThreadPool& threads,
           const SessionOptions& options);

  // Takes the buffers of the next run, and the sizes of its bounded inputs.
  absl::Status Attach(absl::Span<const TensorView> inputs,
                      absl::Span<const TensorView> outputs,
                      SessionState& state);

  absl::Status Run(absl::Span<double> step_seconds);

  void Reseed(uint64_t seed, uint64_t number) {
    seed_ = seed;
    run_number_ = number;
  }

  // Of a Port or a Placement, as the last run left it.
  const Dims& ShapeOf(const auto& tensor) const {
    return tensor.shape == kStaticShape ? tensor.dims : shapes_[tensor.shape];
  }

  const std::optional<ExceededBound>& exceeded_bound() const {
    return exceeded_bound_;
  }
  void ForgetExceededBound() { exceeded_bound_.reset(); }

 private:
  struct BoundStep {
    std::vector<TensorView> inputs;
    std::vector<TensorView> outputs;
    ScratchSize scratch_size;
    bool has_bounded_operands = false;
    // Whether the outputs' sizes are those for the inputs' present ones.
    bool is_sized = false;
    int64_t trips = 0;  // Of the loop that it begins.
  };

  // An operand in a buffer of the caller's, which may move between runs.
  struct ExternalOperand {
    const Placement* placement;
    TensorView* view;
  };

  void Bind(const std::vector<Placement>& placements, BoundStep& step,
            std::vector<TensorView>& views);
  absl::Status SizeInput(const Port& port, const Dims& dims);
  // What a state's input has before its first run, beside the other inputs.
  Dims InitialSizes(const PlannedState& state) const;

  bool IsInOpenArms(const Step& step) const;
  // Moves `index` on to the step that comes next.
  absl::Status RunStep(size_t& index);
  absl::Status RunKernel(const Step& step, BoundStep& bound);

  // Gives `view` the sizes that its tensor has now. Returns whether they differ
  // from those that it had.
  bool Refresh(const Placement& placement, TensorView& view) const;
  absl::Status SizeOutputs(const Step& step, BoundStep& bound);
  // Makes `dims` the shape of the tensor, if they are within its bounds.
  absl::Status Resize(const Placement& placement, const Dims& dims,
                      TensorView& view);
  absl::Status CheckBounds(const BoundedShape& shape, const Dims& dims);
  absl::Status Exceeded(std::string name, int64_t bound, int64_t needed);

  // These are in flow.cc.
  absl::Status Steer(size_t& index);
  absl::Status BeginLoop(size_t& index);
  absl::Status EndTrip(size_t& index);
  absl::Status StackItem(size_t end, size_t output);
  absl::Status StartTripOrLeave(size_t begin, bool goes_on, size_t& index);
  // The open size `code`, if a tensor from before the loop has it, or else 0.
  int64_t SizeBefore(size_t begin, int64_t code) const;
  // Copies a plain tensor into an output of a step.
  absl::Status Assign(size_t step, size_t output, const TensorView& from);

  const Plan& plan_;
  std::byte* arena_;
  const ThreadPool& threads_;
  const std::atomic<bool>* cancelled_;
  uint64_t seed_;
  uint64_t run_number_ = 0;
  uint64_t random_key_ = 0;

  std::vector<BoundStep> steps_;
  std::vector<ExternalOperand> external_;
  std::vector<Dims> shapes_;
  // By open size: the first input that has it, and along which axis.
  std::map<int64_t, std::pair<const Port*, size_t>> first_with_size_;
  std::vector<TensorDesc> descs_;  // For the size rule at hand.
  std::vector<bool> open_arms_;
  int64_t trips_ = 0;  // Of all loops, in this run.
  std::optional<ExceededBound> exceeded_bound_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_RUNTIME_EXECUTOR_H_
