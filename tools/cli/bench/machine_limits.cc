#include "tools/cli/bench/machine_limits.h"

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/base/buffer.h"
#include "engine/base/status.h"
#include "tools/cli/workload/stopwatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/cli/bench/machine_limits.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

// Independent sums, enough to hide any core's latency.
constexpr int kChains = kRegisters * 3 / 4;

// Makes the compiler compute `sums`.
HWY_INLINE void Keep(const Vec (&sums)[kChains]) {
  Vec total = hn::Zero(kFloats);
  TARN_UNROLL
  for (const Vec& sum : sums) total = hn::Add(total, sum);
  [[maybe_unused]] const volatile float kept =
      hn::GetLane(hn::SumOfLanes(kFloats, total));
}

// Returns the number of operations.
int64_t MultiplyAdd(int64_t rounds) {
  const volatile float unknown = 1e-9F;  // Too small to move a sum.
  const Vec factor = hn::Set(kFloats, unknown);
  Vec sums[kChains];
  TARN_UNROLL
  for (Vec& sum : sums) sum = hn::Set(kFloats, 1 + unknown);
  for (int64_t round = 0; round < rounds; ++round) {
    TARN_UNROLL
    for (Vec& sum : sums) sum = hn::MulAdd(sum, factor, sum);
  }
  Keep(sums);
  return 2 * rounds * kChains * kLanes;
}

// Returns the number of bytes read.
int64_t ReadThrough(const float* data, int64_t count) {
  constexpr int64_t kStep = int64_t{kChains} * kLanes;
  Vec sums[kChains];
  TARN_UNROLL
  for (Vec& sum : sums) sum = hn::Zero(kFloats);
  int64_t done = 0;
  while (done + kStep <= count) {
    TARN_UNROLL
    for (Vec& sum : sums) {
      sum = hn::Add(sum, hn::Load(kFloats, data + done));
      done += kLanes;
    }
  }
  Keep(sums);
  return done * int64_t{sizeof(float)};
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn {
namespace simd {

static int64_t RunMultiplyAdd(int64_t rounds) {
  return TARN_DISPATCH(MultiplyAdd)(rounds);
}
static int64_t RunReadThrough(const float* data, int64_t count) {
  return TARN_DISPATCH(ReadThrough)(data, count);
}

}  // namespace simd

namespace {

constexpr int64_t kRounds = 400'000;  // A millisecond or two.
// More than the last cache of a phone or a laptop holds.
constexpr int64_t kFloatCount = 32 << 20;

// In billions a second of whatever `work` counts.
double BestRate(int tries, absl::FunctionRef<int64_t()> work) {
  double best = 0;
  for (int i = 0; i < tries; ++i) {
    const Stopwatch stopwatch;
    const auto amount = static_cast<double>(work());
    best = std::max(best, amount / stopwatch.seconds() / 1e9);
  }
  return best;
}

}  // namespace

absl::StatusOr<MachineLimits> MeasureMachineLimits() {
  TARN_ASSIGN_OR_RETURN(const auto buffer,
                        Buffer::Allocate(kFloatCount * sizeof(float)));
  auto* const data = reinterpret_cast<float*>(buffer->data());
  std::fill_n(data, kFloatCount, 1.0F);
  return MachineLimits{
      .gflop_per_s = BestRate(30, [] { return simd::RunMultiplyAdd(kRounds); }),
      .gb_per_s =
          BestRate(4, [&] { return simd::RunReadThrough(data, kFloatCount); })};
}

}  // namespace tarn
#endif  // HWY_ONCE
