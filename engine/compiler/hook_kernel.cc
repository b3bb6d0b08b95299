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

}  // namespace tarn
