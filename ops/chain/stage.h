// Whether an operator can be a stage of a chain, and with which kernel.

#ifndef TARN_OPS_CHAIN_STAGE_H_
#define TARN_OPS_CHAIN_STAGE_H_

#include <optional>

#include "ops/band/band_kernel.h"

namespace tarn {

struct StageMatch {
  BandMatch match;
  const KernelCandidate* candidate;
};

// Nothing unless the kernel that the node would get by itself, on channels-last
// input, has a band form. So the answer does not depend on the input's layout,
// which is not known yet when chains are formed. Which kernel it is, does.
std::optional<StageMatch> MatchStage(const KernelQuery& query);

}  // namespace tarn

#endif  // TARN_OPS_CHAIN_STAGE_H_
