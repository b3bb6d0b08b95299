// The kernel of an operator whose ApplyOnPhysicalTensor copes with strides, and
// needs no scratch. Its candidate exists only to say which layouts it takes.

#ifndef TARN_OPS_MOVEMENT_HOOK_KERNEL_H_
#define TARN_OPS_MOVEMENT_HOOK_KERNEL_H_

#include <memory>
#include <utility>

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

class HookKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(
      const KernelQuery& query, WeightCache& /*weights*/) {
    return std::make_unique<HookKernel>(query.op);
  }

  explicit HookKernel(Op op) : op_(std::move(op)) {}

  absl::Status Run(const RunArgs& args) const override {
    return op_.ApplyOnPhysicalTensor(args);
  }

 private:
  Op op_;
};

// Output 0, dense and with its axes in the order of `like`'s, or any slice of a
// wider tensor that the planner prefers.
inline OperandLayout OrderedLike(const Operand& like, const Operand& output) {
  return {.strides =
              StridesInOrder(output.dims, AxisOrder(like.dims, like.strides)),
          .slice_axis = OperandLayout::kEveryAxis};
}

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_HOOK_KERNEL_H_
