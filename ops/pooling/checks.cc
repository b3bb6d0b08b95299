#include "ops/pooling/checks.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"
#include "engine/graph/inference.h"

namespace tarn::pooling {
namespace {

using Mode = Pooling::Mode;

constexpr DType kPoolTypes[] = {DType::kF32,  DType::kF64, DType::kF16,
                                DType::kBF16, DType::kI8,  DType::kU8};

absl::Status CheckZeroPoint(int64_t zero_point, DType dtype) {
  const int least = dtype == DType::kI8 ? -128 : 0;
  const int most = IsFloat(dtype) ? 0 : least + 255;
  if (zero_point >= least && zero_point <= most) return absl::OkStatus();
  return Invalid("the zero point of ", Name(dtype), " must be ",
                 most == 0 ? "0" : absl::StrCat("from ", least, " to ", most),
                 ", not ", zero_point);
}

absl::Status CheckMode(const Pooling& op, const TensorDesc& x) {
  if (op.mode == Mode::kLp || op.mode == Mode::kSignedLp) {
    TARN_RETURN_IF_ERROR(CheckDType("the input of an Lp pool", x, kFloatTypes));
    if (!std::isfinite(op.p) || op.p <= 0) {
      return Invalid("p must be positive and finite, not ", op.p);
    }
  }
  if (op.divisor_override == 0) return Invalid("divisor_override may not be 0");
  if (op.divisor_override && op.mode != Mode::kAverage &&
      op.mode != Mode::kAverageExcludePad) {
    return Invalid("only an average takes a divisor_override");
  }
  if (op.indices != PoolIndices::kNone && op.mode != Mode::kMax) {
    return Invalid("only a max pool has indices");
  }
  return CheckZeroPoint(op.zero_point, x.dtype);
}

AxisRoles RolesOf(const Pooling& op, DimsView dims) {
  return *AxisRoles::Of(dims, op.spatial_rank, op.format);
}

}  // namespace

absl::Status CheckModeAndInput(const Pooling& op, const TensorDesc& x) {
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, kPoolTypes));
  TARN_RETURN_IF_ERROR(CheckMode(op, x));
  if (!x.shape) {
    return op.spatial_rank == kSpatialRankOfInput
               ? absl::OkStatus()
               : CheckSpatialRank(op.spatial_rank);
  }
  TARN_ASSIGN_OR_RETURN(const AxisRoles roles,
                        AxisRoles::Of(*x.shape, op.spatial_rank, op.format));
  if (std::ranges::count(roles.SpatialPart(*x.shape), 0) > 0) {
    return Invalid("a spatial axis may not be empty, but the input is ",
                   ToString(*x.shape));
  }
  if (op.strict && roles.Channels(*x.shape) == 0) {
    return Invalid("a strict pool needs channels, but the input is ",
                   ToString(*x.shape));
  }
  return absl::OkStatus();
}

std::optional<Dims> SpatialSizes(const Pooling& op, const TensorDesc& x) {
  if (x.shape) {
    const DimsView sizes = RolesOf(op, *x.shape).SpatialPart(*x.shape);
    return Dims(sizes.begin(), sizes.end());
  }
  if (op.spatial_rank == kSpatialRankOfInput) return std::nullopt;
  return Dims(op.spatial_rank, kOpenDim);
}

DescList Outputs(const Pooling& op, const TensorDesc& x, DimsView sizes) {
  std::optional<Dims> shape;
  if (x.shape) shape = RolesOf(op, *x.shape).WithSpatialPart(*x.shape, sizes);
  DescList outputs = {{x.dtype, shape}};
  if (op.indices != PoolIndices::kNone) outputs.push_back({DType::kI64, shape});
  return outputs;
}

double Flops(const Problem& problem) {
  auto flops = static_cast<double>(problem.planes());
  for (const Axis& axis : problem.axes) {
    flops *= static_cast<double>(axis.output) *
             static_cast<double>(std::min(axis.window, axis.input));
  }
  return flops;
}

}  // namespace tarn::pooling
