// The pooling operators, with their kernels.

#ifndef TARN_OPS_POOLING_FAMILY_H_
#define TARN_OPS_POOLING_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/kernels.h"
#include "ops/pooling/max_unpool.h"
#include "ops/pooling/plane_sums.h"
#include "ops/pooling/pooling.h"

namespace tarn {

template <class Pool>
using PoolParts =
    OperatorParts<Pool, pooling::kGlobalAverageKernel, pooling::kByteMaxKernel,
                  pooling::kVectorKernel, pooling::kIndicesKernel,
                  pooling::kAnySizeKernel, pooling::kScalarKernel>;

using PoolingFamily =
    Parts<PoolParts<Pooling>, PoolParts<AdaptivePooling>,
          OperatorParts<PoolingBackward>,
          OperatorParts<AdaptivePoolingBackward>, OperatorParts<MaxUnpool>,
          OperatorParts<PlaneSums, pooling::kPlaneSumsKernel,
                        pooling::kPlanarSumsKernel>>;

}  // namespace tarn

#endif  // TARN_OPS_POOLING_FAMILY_H_
