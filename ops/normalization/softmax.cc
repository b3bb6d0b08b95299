#include "ops/normalization/softmax.h"

#include "engine/base/status.h"
#include "ops/reduction/lines.h"
#include "ops/simd/normalization/softmax.h"

namespace tarn {

absl::StatusOr<Inferred> Softmax::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kF32}));
  if (x.shape) {
    TARN_RETURN_IF_ERROR(NormalizeAxis(axis, x.shape->size()).status());
  }
  return Inferred::From(inputs, {{x.dtype, x.shape}});
}

// Takes any dense layout that the input and the output share.
absl::Status Softmax::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const Lines lines = Lines::Along(args.inputs[0], axis);
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    const int64_t start = lines.Start(first);
    simd::Softmax({count, lines.length, lines.inner}, logarithm,
                  args.inputs[0].as<float>() + start,
                  args.outputs[0].as<float>() + start);
  });
  return absl::OkStatus();
}

}  // namespace tarn
