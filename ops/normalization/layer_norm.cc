#include "ops/normalization/layer_norm.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/reduction/lines.h"
#include "ops/simd/normalization/standardize.h"

namespace tarn {

absl::StatusOr<Inferred> LayerNorm::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1 + has_scale + has_bias));
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("each input", input, {DType::kF32}));
  }
  const TensorDesc& x = inputs[0];
  if (!x.shape) return Inferred::From(inputs, {{x.dtype}});

  const int rank = static_cast<int>(x.shape->size());
  TARN_ASSIGN_OR_RETURN(const int first, NormalizeAxis(first_axis, rank));
  TARN_ASSIGN_OR_RETURN(const int last, NormalizeAxis(last_axis, rank));
  if (first > last) {
    return Invalid("the first axis, ", first, ", is after the last, ", last);
  }
  Dims expected(rank, 1);
  std::copy(&(*x.shape)[first], &(*x.shape)[last] + 1, &expected[first]);
  for (const TensorDesc& factor : inputs.subspan(1)) {
    if (!factor.shape) continue;
    TensorDesc padded{factor.dtype, factor.shape};
    while (std::ssize(*padded.shape) < rank) {
      padded.shape->insert(padded.shape->begin(), 1);
    }
    TARN_RETURN_IF_ERROR(CheckDims("a scale or a bias", padded, expected));
  }
  return Inferred::From(inputs, {{x.dtype, x.shape}});
}

// Over one axis, takes any dense layout that the input and the output share.
absl::Status LayerNorm::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const simd::Standardization how = {
      .subtracts_mean = subtracts_mean,
      .epsilon = epsilon,
      .scale = has_scale ? args.inputs[1].as<float>() : nullptr,
      .bias = has_bias ? args.inputs.back().as<float>() : nullptr};
  const Lines lines = Lines::Along(args.inputs[0], first_axis, last_axis);
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    const int64_t start = lines.Start(first);
    simd::Standardize({count, lines.length, lines.inner}, how,
                      args.inputs[0].as<float>() + start,
                      args.outputs[0].as<float>() + start);
  });
  return absl::OkStatus();
}

}  // namespace tarn
