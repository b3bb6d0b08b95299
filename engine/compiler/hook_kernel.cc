#include "engine/compiler/hook_kernel.h"

#include <utility>
#include <vector>

namespace tarn {
namespace {

class HookKernel final : public Kernel {
 public:
  HookKernel(Op op, ScratchSize scratch_size)
      : op_(std::move(op)), scratch_size_(scratch_size) {}

  ScratchSize scratch_size() const override { return scratch_size_; }
  absl::Status Run(const RunArgs& args) const override {
    return op_.ApplyOnPhysicalTensor(args);
  }

 private:
  Op op_;
  ScratchSize scratch_size_;
};

}  // namespace

std::unique_ptr<Kernel> MakeHookKernel(const Op& op, ScratchSize scratch_size) {
  return std::make_unique<HookKernel>(op, scratch_size);
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareHook(const KernelQuery& query,
                                                    WeightCache& /*weights*/) {
  std::vector<TensorDesc> inputs;
  for (const Operand& input : query.inputs) {
    inputs.push_back(input.constant != nullptr
                         ? TensorDesc::Of(*input.constant)
                         : TensorDesc{input.dtype, input.dims});
  }
  TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                        query.op.InferOutputAttrsFallible(inputs));
  return MakeHookKernel(query.op, inferred.scratch_size);
}

}  // namespace tarn
