#include "ops/normalization/local_response_norm.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/reduction/lines.h"
#include "ops/simd/normalization/local_response.h"

namespace tarn {

absl::StatusOr<Inferred> LocalResponseNorm::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the input", x, 2, kMaxRank));
  if (size < 1) return Invalid("the size must be positive, not ", size);
  Inferred inferred = Inferred::From(inputs, {{x.dtype, x.shape}});
  if (inferred.validated) {
    // One pixel's channels, with room for as many zeros on either side.
    inferred.scratch_size.per_worker = 3 * (*x.shape)[1] * SizeOf(x.dtype);
    inferred.flops = 2 * static_cast<double>(ElementCount(*x.shape)) *
                     static_cast<double>(std::min(size, 2 * (*x.shape)[1] + 1));
  }
  return inferred;
}

// Takes any dense layout that the input and the output share.
absl::Status LocalResponseNorm::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  const simd::Damping damping = {bias, alpha / static_cast<float>(size), beta};
  const Lines lines = Lines::Along(args.inputs[0], 1);
  const int64_t channels = lines.length;
  const int64_t below = std::min((size - 1) / 2, channels);
  const int64_t above = std::min(size / 2, channels);
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int worker) {
    const float* x = args.inputs[0].as<float>() + lines.Start(first);
    float* y = args.outputs[0].as<float>() + lines.Start(first);
    if (const int64_t step = lines.inner; step > 1) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t low = std::max<int64_t>(c - below, 0);
        const int64_t high = std::min(c + above, channels - 1);
        simd::DampRow(damping, {x + low * step, step, high - low + 1},
                      x + c * step, y + c * step, count);
      }
      return;
    }
    auto* padded = args.WorkerScratch<float>(worker);
    std::fill_n(padded, below + channels + above, 0.0F);
    for (int64_t i = 0; i < count * channels; i += channels) {
      std::copy_n(x + i, channels, padded + below);
      simd::DampRow(damping, {padded, 1, below + 1 + above}, x + i, y + i,
                    channels);
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
