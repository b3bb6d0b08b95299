// An operator's ApplyOnPhysicalTensor as a kernel: the planner's last resort,
// and the whole of any candidate that only widens the layouts that a hook is
// given.

#ifndef TARN_ENGINE_COMPILER_HOOK_KERNEL_H_
#define TARN_ENGINE_COMPILER_HOOK_KERNEL_H_

#include <memory>

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

std::unique_ptr<Kernel> MakeHookKernel(const Op& op, ScratchSize scratch_size);

// As a KernelCandidate's `prepare`, with the scratch that inference states.
absl::StatusOr<std::unique_ptr<Kernel>> PrepareHook(const KernelQuery& query,
                                                    WeightCache& weights);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_HOOK_KERNEL_H_
