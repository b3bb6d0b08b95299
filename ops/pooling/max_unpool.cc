#include "ops/pooling/max_unpool.h"

#include <algorithm>
#include <cstring>

#include "engine/base/status.h"
#include "ops/pooling/check_indices.h"
#include "ops/pooling/checks.h"
#include "ops/pooling/problem.h"
#include "ops/pooling/window_walk.h"

namespace tarn {
namespace {

// The pool that `op` undoes.
Pooling Forward(const MaxUnpool& op) {
  return {.window = op.window,
          .strides = op.strides,
          .pads = op.has_output_shape ? Dims{} : op.pads,
          .spatial_rank = kSpatialRankOfInput};
}

// The shape that the windows of `pooled` outputs cover, less the pads.
absl::StatusOr<Dims> CoveredShape(const MaxUnpool& op, DimsView pooled) {
  Dims shape(pooled.begin(), pooled.end());
  TARN_ASSIGN_OR_RETURN(
      const WindowAxes axes,
      pooling::WindowsOf(Forward(op), Dims(shape.size() - 2, kOpenDim)));
  for (size_t i = 0; i < axes.size(); ++i) {
    const WindowAxis& axis = axes[i];
    int64_t& size = shape[i + 2];
    if (IsOpen(size)) {
      size = kOpenDim;
      continue;
    }
    const Checked covered = Checked(size - 1) * axis.stride + axis.window -
                            axis.pad_begin - axis.pad_end;
    size = covered.value().value_or(0);
    if (size < 1) {
      return Invalid("window ", ToString(op.window), ", strides ",
                     ToString(op.strides), " and pads ", ToString(op.pads),
                     " give no valid output size for input ", ToString(pooled));
    }
  }
  return shape;
}

absl::StatusOr<Dims> StatedShape(const Tensor& output_shape, DimsView pooled) {
  TARN_ASSIGN_OR_RETURN(Dims shape, output_shape.ToInts());
  if (std::ranges::min(shape) < 0 || !MayEqual(shape[0], pooled[0]) ||
      !MayEqual(shape[1], pooled[1])) {
    return Invalid(
        "the output shape must be sizes that keep the batch and "
        "channels of input ",
        ToString(pooled), ", not ", ToString(shape));
  }
  return shape;
}

}  // namespace

void MaxUnpool::Fields(FieldVisitor& visit) {
  visit("window", window);
  visit("strides", strides);
  visit("pads", pads);
  visit("has_output_shape", has_output_shape);
}

absl::StatusOr<Inferred> MaxUnpool::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, has_output_shape ? 3 : 2));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(pooling::CheckModeAndInput(Forward(*this), x));
  TARN_RETURN_IF_ERROR(CheckDType("the indices", inputs[1], {DType::kI64}));
  if (!x.shape) {
    return Inferred::Awaiting(
        has_output_shape ? InputIndices{2} : InputIndices{}, {{x.dtype}});
  }
  TARN_RETURN_IF_ERROR(CheckDims("the indices", inputs[1], *x.shape));
  TARN_ASSIGN_OR_RETURN(Dims shape, CoveredShape(*this, *x.shape));
  if (has_output_shape) {
    const TensorDesc& stated = inputs[2];
    TARN_RETURN_IF_ERROR(CheckDType("the output shape", stated, {DType::kI64}));
    TARN_RETURN_IF_ERROR(
        CheckDims("the output shape", stated, {std::ssize(shape)}));
    if (!stated.value) {
      std::fill(shape.begin() + 2, shape.end(), kOpenDim);
      return Inferred::Awaiting({2}, {{x.dtype, shape}});
    }
    TARN_ASSIGN_OR_RETURN(shape, StatedShape(*stated.value, *x.shape));
  }
  return Inferred::From(inputs, {{x.dtype, shape}});
}

absl::Status MaxUnpool::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& indices = args.inputs[1];
  const TensorView& y = args.outputs[0];
  TARN_RETURN_IF_ERROR(pooling::CheckIndices(indices, y.size()));

  std::memset(y.data, 0, y.bytes());
  pooling::VisitPoolType(x.dtype, [&]<class T>(T) {
    const int64_t count = x.size();
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = indices.as<int64_t>()[i];
      if (index != kNoIndex) y.as<T>()[index] = x.as<T>()[i];
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
