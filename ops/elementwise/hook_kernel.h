// The kernel of a candidate whose operator's ApplyOnPhysicalTensor is fast, and
// takes the layouts that the candidate matches.

#ifndef TARN_OPS_ELEMENTWISE_HOOK_KERNEL_H_
#define TARN_OPS_ELEMENTWISE_HOOK_KERNEL_H_

#include <memory>

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

absl::StatusOr<std::unique_ptr<Kernel>> PrepareHook(const KernelQuery& query,
                                                    WeightCache& weights);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_HOOK_KERNEL_H_
