#include <algorithm>
#include <memory>

#include "ops/pooling/axes.h"
#include "ops/pooling/kernels.h"
#include "ops/pooling/plane_sums.h"
#include "ops/xnnpack/byte_summer.h"

namespace tarn::pooling {
namespace {

// A cache line of each pixel.
constexpr int64_t kChannelsPerPart = xnnpack::kMaxSummedChannels;

// Bytes that are worth handing to another thread.
constexpr int64_t kBytesPerTask = 1 << 17;

AxisRoles RolesOf(const KernelQuery& query) {
  const PlaneSums& op = *query.op.As<PlaneSums>();
  return *AxisRoles::Of(query.inputs[0].dims, op.spatial_rank, op.format);
}

class PlaneSumsKernel final : public Kernel {
 public:
  PlaneSumsKernel(const Operand& x, const AxisRoles& roles)
      : images_(roles.Batch(x.dims)),
        pixels_(ElementCount(roles.SpatialPart(x.dims))),
        channels_(roles.Channels(x.dims)),
        pitch_(*RowPitch(x.dims, x.strides, roles.channel_axis())) {}

  absl::Status Run(const RunArgs& args) const override {
    const TensorView& x = args.inputs[0];
    const int64_t parts = CeilDiv(channels_, kChannelsPerPart);
    args.threads.ParallelForRanges(
        images_ * parts, CeilDiv(kBytesPerTask, pixels_ * kChannelsPerPart),
        [&](int64_t begin, int64_t end, int) {
          for (int64_t task = begin; task < end; ++task) {
            const int64_t image = task / parts;
            const int64_t first = task % parts * kChannelsPerPart;
            xnnpack::SumBytes(
                x.as<uint8_t>() + image * pixels_ * pitch_ + first,
                x.dtype == DType::kI8, pixels_, pitch_,
                std::min(kChannelsPerPart, channels_ - first),
                args.outputs[0].as<int32_t>() + image * channels_ + first);
          }
        });
    return absl::OkStatus();
  }

 private:
  int64_t images_;
  int64_t pixels_;
  int64_t channels_;
  int64_t pitch_;
};

absl::StatusOr<KernelMatch> MatchPlaneSums(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const int axis = RolesOf(query).channel_axis();
  if (x.size() == 0) return Decline("the input is empty");
  if (IsPlain(x.dims, x.strides) && !RowPitch(x.dims, x.strides, axis)) {
    return Decline("the input is not channels-last");
  }
  return KernelMatch{.inputs = {OperandLayout::Rows(x, axis)},
                     .outputs = {OperandLayout::Plain(query.outputs[0])},
                     .cost = StreamCost(x.bytes())};
}

absl::StatusOr<std::unique_ptr<Kernel>> PreparePlaneSums(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<PlaneSumsKernel>(query.inputs[0], RolesOf(query));
}

}  // namespace

constexpr KernelCandidate kPlaneSumsKernel = {"plane_sums_xnnpack",
                                              MatchPlaneSums, PreparePlaneSums};

}  // namespace tarn::pooling
