// Pools an image whose size is known only in the run. The vector kernel's
// tables hold for one size, so this one finds its runs of windows as it goes.

#include <algorithm>
#include <cstdint>
#include <memory>

#include "ops/pooling/kernels.h"
#include "ops/pooling/pixel_row.h"
#include "ops/pooling/storage.h"
#include "ops/pooling/window_walk.h"
#include "ops/simd/pooling/loops.h"

namespace tarn::pooling {
namespace {

// With fewer, most lanes are idle.
constexpr int64_t kLeastChannels = 4;

class AnySizeKernel final : public Kernel {
 public:
  AnySizeKernel(Pooling op, const simd::pooling::Loops& loops)
      : op_(std::move(op)), loops_(loops) {}

  absl::Status Run(const RunArgs& args) const override {
    const Problem problem = ProblemOf(op_, args.inputs[0].dims);
    const auto& [depth, height, width] = problem.axes;
    const int64_t taps_in_row = width.output * problem.channels *
                                std::max<int64_t>(problem.most_taps(), 1);
    args.threads.ParallelForRanges(
        problem.batch * depth.output * height.output,
        CeilDiv(kTapsPerTask, taps_in_row),
        [&](int64_t begin, int64_t end, int /*worker*/) {
          for (int64_t row = begin; row < end; ++row)
            PoolRow(problem, row, args);
        });
    return absl::OkStatus();
  }

 private:
  void PoolRow(const Problem& problem, int64_t row, const RunArgs& args) const {
    const auto& [depth, height, width] = problem.axes;
    const TensorView& x = args.inputs[0];
    const TensorView& y = args.outputs[0];
    const Strides from = problem.roles.Arrange(x.strides);
    const Strides to = problem.roles.Arrange(y.strides);
    const int64_t image = row / height.output / depth.output;
    const Spatial out = {row / height.output % depth.output,
                         row % height.output, 0};
    const Taps deep = depth.TapsOf(out[0]);
    const Taps down = height.TapsOf(out[1]);
    const auto at = [&](const TensorView& view, const Strides& strides,
                        const Spatial& place) {
      return view.as<std::byte>() +
             (image * strides.batch + strides.Offset(place)) * SizeOf(x.dtype);
    };
    PoolPixelRow(problem, loops_,
                 {x.dtype, deep, down, at(x, from, {deep.first, down.first, 0}),
                  from.spatial, at(y, to, out), to.spatial[2]});
  }

  Pooling op_;
  simd::pooling::Loops loops_;
};

absl::StatusOr<KernelMatch> MatchAnySize(const KernelQuery& query) {
  if (!query.is_bounded || query.op.As<Pooling>() == nullptr)
    return Decline("it serves fixed windows on sizes that vary");
  const Problem problem = ProblemOf(query);
  const Operand& x = query.inputs[0];
  const bool is_max = problem.reduction == Problem::Reduction::kMax;
  const bool is_sum = problem.reduction == Problem::Reduction::kSum;
  if (problem.indices != PoolIndices::kNone ||
      !(x.dtype == DType::kF32 ? is_max || is_sum
                               : is_max && SizeOf(x.dtype) == 1)) {
    return Decline("only maxima of f32 or bytes, and averages of f32");
  }
  if (problem.most_taps() > simd::pooling::kMaxListedTaps ||
      problem.channels < kLeastChannels) {
    return Decline("the windows are large, or the channels few");
  }
  const Operand& y = query.outputs[0];
  const auto dense_pixels = [&](const Operand& operand) -> OperandLayout {
    Dims order;
    for (int axis = 0; axis < operand.rank(); ++axis) {
      if (axis != problem.roles.channel_axis()) order.push_back(axis);
    }
    order.push_back(problem.roles.channel_axis());
    return {.strides = StridesInOrder(operand.dims, order)};
  };
  return KernelMatch{.inputs = {dense_pixels(x)},
                     .outputs = {dense_pixels(y)},
                     .cost = 2 * StreamCost(x.bytes() + y.bytes())};
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareAnySize(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<AnySizeKernel>(
      *query.op.As<Pooling>(), LoopsOf(ProblemOf(query), query.target.isa));
}

}  // namespace

constexpr KernelCandidate kAnySizeKernel = {"pool_any_size", MatchAnySize,
                                            PrepareAnySize, nullptr,
                                            /*takes_bounded=*/true};

}  // namespace tarn::pooling
