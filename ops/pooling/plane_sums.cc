#include "ops/pooling/plane_sums.h"

#include <algorithm>
#include <type_traits>

#include "engine/base/status.h"
#include "engine/compiler/hook_kernel.h"
#include "ops/pooling/axes.h"
#include "ops/pooling/kernels.h"
#include "ops/simd/pooling/bytes.h"

namespace tarn {
namespace {

template <class Byte>
void SumPlanes(const PlaneSums& op, const RunArgs& args) {
  const TensorView& x = args.inputs[0];
  const auto roles =
      *pooling::AxisRoles::Of(x.dims, op.spatial_rank, op.format);
  const int64_t pixels = ElementCount(roles.SpatialPart(x.dims));
  const int64_t channels =
      op.format == PoolFormat::kChannelsLast ? roles.Channels(x.dims) : 1;
  const Byte* from = x.as<Byte>();
  auto* const end = args.outputs[0].as<int32_t>() + args.outputs[0].size();
  for (auto* sums = args.outputs[0].as<int32_t>(); sums < end;
       sums += channels) {
    if (channels == 1) {
      *sums = static_cast<int32_t>(
          simd::pooling::SumOfBytes(reinterpret_cast<const uint8_t*>(from),
                                    pixels, std::is_signed_v<Byte>));
      from += pixels;
      continue;
    }
    std::fill_n(sums, channels, 0);
    for (int64_t i = 0; i < pixels; ++i, from += channels) {
      for (int64_t c = 0; c < channels; ++c) sums[c] += from[c];
    }
  }
}

}  // namespace

absl::StatusOr<Inferred> PlaneSums::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kU8, DType::kI8}));
  TARN_RETURN_IF_ERROR(pooling::CheckSpatialRank(spatial_rank));
  if (!x.shape) return Inferred::From(inputs, {{DType::kI32}});
  TARN_ASSIGN_OR_RETURN(const auto roles,
                        pooling::AxisRoles::Of(*x.shape, spatial_rank, format));
  const DimsView plane = roles.SpatialPart(*x.shape);
  if (IsStatic(plane) && ElementCount(plane) > kMaxPixels) {
    return Unsupported("a plane of ", ToString(plane), " has more than ",
                       kMaxPixels, " pixels");
  }
  return Inferred::From(
      inputs,
      {{DType::kI32, roles.WithSpatialPart(*x.shape, Dims(plane.size(), 1))}});
}

absl::Status PlaneSums::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const bool is_signed = args.inputs[0].dtype == DType::kI8;
  (is_signed ? SumPlanes<int8_t> : SumPlanes<uint8_t>)(*this, args);
  return absl::OkStatus();
}

namespace pooling {
namespace {

absl::StatusOr<KernelMatch> MatchPlanesOfBytes(const KernelQuery& query) {
  if (query.op.As<PlaneSums>()->format == PoolFormat::kChannelsLast) {
    return Decline("the planes are interleaved");
  }
  KernelMatch match = KernelMatch::AllPlain(query);
  match.cost = StreamCost(query.inputs[0].bytes());
  return match;
}

}  // namespace

constexpr KernelCandidate kPlanarSumsKernel = {"plane_sums", MatchPlanesOfBytes,
                                               PrepareHook};

}  // namespace pooling
}  // namespace tarn
