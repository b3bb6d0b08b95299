#include "ops/resampling/resize.h"

#include <algorithm>
#include <vector>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/resampling/resize_axis.h"
#include "ops/resampling/resizer.h"

namespace tarn {
namespace {

// Bounds all that lies between the input and the output, and so the scratch.
constexpr double kMaxSpannedElements = 0x1p40;

absl::Status CheckOperands(const Resize& op, Descs inputs) {
  const bool crops = op.coordinates == Resize::Coordinates::kCrop;
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, crops ? 3 : 2));
  if (op.interpolation != Interpolation::kNearest) {
    TARN_RETURN_IF_ERROR(CheckDType("the input", inputs[0],
                                    {DType::kF32, DType::kU8, DType::kI8}));
  }
  int64_t listed = inputs[0].shape ? std::ssize(*inputs[0].shape) : kOpenDim;
  if (!op.axes.empty()) listed = std::ssize(op.axes);
  TARN_RETURN_IF_ERROR(
      CheckDType("the scales or sizes", inputs[1], {DType::kF32, DType::kI64}));
  TARN_RETURN_IF_ERROR(CheckDims("the scales or sizes", inputs[1], {listed}));
  if (!crops) return absl::OkStatus();
  TARN_RETURN_IF_ERROR(CheckDType("the region", inputs[2], {DType::kF32}));
  return CheckDims("the region", inputs[2],
                   {IsOpen(listed) ? kOpenDim : 2 * listed});
}

// What is known of the result without the target: the axes that stay.
absl::StatusOr<Dims> OpenShape(const Resize& op, Dims dims) {
  if (op.axes.empty()) std::fill(dims.begin(), dims.end(), kOpenDim);
  TARN_ASSIGN_OR_RETURN(const Dims axes,
                        NormalizeAxes(op.axes, std::ssize(dims)));
  for (const int64_t axis : axes) dims[axis] = kOpenDim;
  return dims;
}

}  // namespace

absl::StatusOr<Inferred> Resize::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckOperands(*this, inputs));
  TensorDesc y{inputs[0].dtype};
  InputIndices wanted;
  bool resolves = inputs[0].shape.has_value();
  for (int i = 1; i < std::ssize(inputs); ++i) {
    if (!inputs[i].value) wanted.push_back(i);
    resolves &= inputs[i].value || inputs[i].partial_value;
  }
  if (!resolves) {
    if (inputs[0].shape) {
      TARN_ASSIGN_OR_RETURN(y.shape, OpenShape(*this, *inputs[0].shape));
    }
    return Inferred::Awaiting(wanted, {y});
  }

  TARN_ASSIGN_OR_RETURN(const ResizeAxes resolved,
                        ResolveResize(*this, inputs));
  y.shape.emplace();
  for (const ResizeAxis& axis : resolved) y.shape->push_back(axis.output);
  if (!wanted.empty()) return Inferred::Awaiting(wanted, {y});
  Inferred inferred = Inferred::From(inputs, {y});
  if (!inferred.validated) return inferred;

  double spanned = 1;
  for (const ResizeAxis& axis : resolved) {
    spanned *=
        static_cast<double>(std::max({axis.input, axis.output, int64_t{1}}));
  }
  if (spanned > kMaxSpannedElements) {
    return Unsupported("resizing ", ToString(inputs[0]), " to ", ToString(y),
                       " spans more than 2^40 elements");
  }
  if (ElementCount(*y.shape) > 0) {
    inferred.scratch_size =
        Resizer(*this, y.dtype, resolved, FirstAxes(std::ssize(resolved)))
            .scratch_size();
    // Wide filters read every row of the input at the output's width.
    if (antialias) inferred.flops = 2 * spanned;
  }
  return inferred;
}

absl::Status Resize::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  TARN_ASSIGN_OR_RETURN(const ResizeAxes resolved,
                        ResolveResize(*this, x.dims, args.inputs.subspan(1)));
  Resizer(*this, x.dtype, resolved, FirstAxes(x.rank())).Run(args);
  return absl::OkStatus();
}

}  // namespace tarn
