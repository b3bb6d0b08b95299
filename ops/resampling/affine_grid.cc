#include "ops/resampling/affine_grid.h"

#include "engine/base/status.h"
#include "ops/movement/int_list.h"

namespace tarn {

absl::StatusOr<Inferred> AffineGrid::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_RETURN_IF_ERROR(CheckDType("theta", inputs[0], {DType::kF32}));
  TARN_ASSIGN_OR_RETURN(const auto size, KnownInts("the size", inputs[1]));
  if (!size) return Inferred::Awaiting({1}, {{DType::kF32}});
  const int64_t axes = std::ssize(*size) - 2;
  if (axes != 2 && axes != 3) {
    return Invalid("the size must have 4 or 5 entries, not ", ToString(*size));
  }
  TARN_RETURN_IF_ERROR(
      CheckDims("theta", inputs[0], {size->front(), axes, axes + 1}));
  Dims dims = *size;
  dims.erase(dims.begin() + 1);
  dims.push_back(axes);
  return IsStatic(*size) ? Inferred::From(inputs, {{DType::kF32, dims}})
                         : Inferred::Awaiting({1}, {{DType::kF32, dims}});
}

absl::Status AffineGrid::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  const int64_t axes = y.dims.back();
  float* to = y.as<float>();
  for (int64_t point = 0, count = y.size() / axes; point < count; ++point) {
    double position[4] = {1, 1, 1, 1};  // Homogeneous: x, y[, z], 1.
    int64_t rest = point;
    for (int64_t i = 0; i < axes; ++i) {
      const int64_t size = y.dims[axes - i];
      const auto twice = static_cast<double>(2 * (rest % size));
      position[i] = !align_corners ? (twice + 1) / static_cast<double>(size) - 1
                    : size > 1     ? twice / static_cast<double>(size - 1) - 1
                                   : -1;
      rest /= size;
    }
    const float* theta = args.inputs[0].as<float>() + rest * axes * (axes + 1);
    for (int64_t row = 0; row < axes; ++row) {
      double sum = 0;
      for (int64_t i = 0; i <= axes; ++i) sum += *theta++ * position[i];
      *to++ = static_cast<float>(sum);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
