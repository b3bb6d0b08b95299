#include "ops/elementwise/hook_kernel.h"

#include <utility>

namespace tarn {
namespace {

class HookKernel final : public Kernel {
 public:
  explicit HookKernel(Op op) : op_(std::move(op)) {}

  absl::Status Run(const RunArgs& args) const override {
    return op_.ApplyOnPhysicalTensor(args);
  }

 private:
  Op op_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> PrepareHook(const KernelQuery& query,
                                                    WeightCache& /*weights*/) {
  return std::make_unique<HookKernel>(query.op);
}

}  // namespace tarn
