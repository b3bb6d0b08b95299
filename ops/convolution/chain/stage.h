// The operators that can be stages of a chain, and their band kernels.

#ifndef TARN_OPS_CONVOLUTION_CHAIN_STAGE_H_
#define TARN_OPS_CONVOLUTION_CHAIN_STAGE_H_

#include <memory>
#include <optional>
#include <vector>

#include "ops/convolution/band_kernel.h"

namespace tarn {

struct StageMatch {
  // One for each input. Only a chain's first stage has a say in its first.
  std::vector<OperandLayout> inputs;
  WindowAxis y;  // Which input rows each output row needs.
  absl::StatusOr<std::unique_ptr<BandKernel>> (*prepare)(const KernelQuery&,
                                                         WeightCache&);
};

// Nothing unless the node is a 2-D convolution that is best done directly, a
// small pool, or arithmetic with operands per channel.
std::optional<StageMatch> MatchStage(const KernelQuery& query);

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_CHAIN_STAGE_H_
