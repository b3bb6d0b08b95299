#ifndef TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_
#define TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_

#include "ops/xnnpack/role.h"

namespace tarn::test {

// The kernel that averages whole f32 planes in this build.
inline constexpr const char* kGlobalAverageKernel =
    xnnpack::kIsBuilt ? "global_average_xnnpack" : "pool_vector";

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_
