#ifndef TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_
#define TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_

namespace tarn::test {

#ifdef TARN_NO_XNNPACK
inline constexpr bool kHasXnnpack = false;
#else
inline constexpr bool kHasXnnpack = true;
#endif

// The kernel that averages whole f32 planes in this build.
inline constexpr const char* kGlobalAverageKernel =
    kHasXnnpack ? "global_average_xnnpack" : "pool_vector";

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_POOLING_GLOBAL_AVERAGE_H_
