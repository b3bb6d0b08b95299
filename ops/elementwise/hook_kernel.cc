#include "ops/elementwise/hook_kernel.h"

#include <vector>

#include "engine/compiler/hook_kernel.h"

namespace tarn {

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
