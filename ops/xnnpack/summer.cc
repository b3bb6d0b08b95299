#include "ops/xnnpack/summer.h"

#include <xnnpack/reduce.h>

#include <algorithm>

namespace tarn::xnnpack {
namespace {

// An f32 sum drifts with the number of additions in a row. Across pixels each
// call makes one for every pixel, and one more to add to `sums`.
constexpr int64_t kPixelsPerCall = 28;
constexpr int64_t kCalls = 8;

// Along a plane there are four vectors of sums.
constexpr int64_t kVectorsPerPlane = 4 * 28;

constexpr xnn_f32_scale_params kUnscaled = {{1}};

struct MicroKernels {
  decltype(&xnn_f32_rsum_ukernel__sse_u16_acc4) along;
  decltype(&xnn_f32_rdsum_ukernel_7p7x__sse_c16) across;
};

MicroKernels KernelsFor([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512) {
    return {xnn_f32_rsum_ukernel__avx512f_u64_acc4,
            xnn_f32_rdsum_ukernel_7p7x__avx512f_c64};
  }
  if (isa == Isa::kAvx2) {
    return {xnn_f32_rsum_ukernel__avx_u32_acc4,
            xnn_f32_rdsum_ukernel_7p7x__avx_c32};
  }
  return {xnn_f32_rsum_ukernel__sse_u16_acc4,
          xnn_f32_rdsum_ukernel_7p7x__sse_c16};
#else
  return {xnn_f32_rsum_ukernel__neon_u16_acc4,
          xnn_f32_rdsum_ukernel_7p7x__neon_c16};
#endif
}

}  // namespace

Summer::Summer(Isa isa, int64_t channels, int64_t pitch)
    : isa_(isa),
      channels_(channels),
      pitch_(pitch),
      zeros_(channels + kOverreadFloats) {}

int64_t Summer::max_pixels() const {
  return pitch_ == 1 ? kVectorsPerPlane * Lanes(isa_) : kPixelsPerCall * kCalls;
}

void Summer::AddPlanes(const float* pixels, int64_t count, int64_t planes,
                       float* sums) const {
  const auto along = KernelsFor(isa_).along;
  for (int64_t i = 0; i < planes; ++i)
    along(count * sizeof(float), pixels + i * count, sums + i, &kUnscaled);
}

void Summer::Add(const float* pixels, int64_t count, float* sums) const {
  if (pitch_ == 1) return AddPlanes(pixels, count, 1, sums);
  const MicroKernels kernels = KernelsFor(isa_);
  for (int64_t done = 0; done < count; done += kPixelsPerCall) {
    kernels.across(std::min(kPixelsPerCall, count - done), channels_,
                   pixels + done * pitch_, pitch_ * sizeof(float),
                   zeros_.data(), sums, &kUnscaled);
  }
}

}  // namespace tarn::xnnpack
