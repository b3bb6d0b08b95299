#ifndef TARN_OPS_CONVOLUTION_CHAIN_POOL_STAGE_H_
#define TARN_OPS_CONVOLUTION_CHAIN_POOL_STAGE_H_

#include <optional>

#include "ops/convolution/chain/stage.h"
#include "ops/pooling/pooling.h"

namespace tarn {

// A maximum or an average over small windows, such as follows a stem.
std::optional<StageMatch> MatchPool(const Pooling& op,
                                    const KernelQuery& query);

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_CHAIN_POOL_STAGE_H_
