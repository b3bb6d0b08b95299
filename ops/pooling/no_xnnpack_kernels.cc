// Stands in for the kernels on XNNPACK under --config=no_xnnpack.

#include "ops/pooling/kernels.h"

namespace tarn::pooling {
namespace {

absl::StatusOr<KernelMatch> NeverMatch(const KernelQuery& /*query*/) {
  return Decline("this build has no XNNPACK");
}

}  // namespace

constexpr KernelCandidate kGlobalAverageKernel = {"global_average_xnnpack",
                                                  NeverMatch};
constexpr KernelCandidate kPlaneSumsKernel = {"plane_sums_xnnpack", NeverMatch};

}  // namespace tarn::pooling
