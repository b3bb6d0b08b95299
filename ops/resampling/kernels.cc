#include "ops/resampling/kernels.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "engine/compiler/hook_kernel.h"
#include "ops/movement/int_list.h"
#include "ops/movement/ordered_like.h"
#include "ops/resampling/resize.h"
#include "ops/resampling/resize_axis.h"
#include "ops/resampling/resizer.h"

namespace tarn {
namespace {

// With fewer channels than this, a pixel leaves most of a vector idle.
constexpr int64_t kManyChannels = 8;

// Operands after the first are small lists.
KernelMatch MatchImage(const KernelQuery& query, OperandLayout x,
                       OperandLayout y) {
  KernelMatch match{
      .inputs = {std::move(x)},
      .outputs = {std::move(y)},
      .cost = StreamCost(query.inputs[0].bytes() + query.outputs[0].bytes())};
  for (size_t i = 1; i < query.inputs.size(); ++i) {
    match.inputs.push_back(OperandLayout::Plain(query.inputs[i]));
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchPad(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  return MatchImage(query, OperandLayout::Any(x),
                    OrderedLike(x, query.outputs[0]));
}

absl::StatusOr<KernelMatch> MatchSample(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const Operand& y = query.outputs[0];
  if (x.dims[1] < kManyChannels) {
    return MatchImage(query, OperandLayout::Any(x), OrderedLike(x, y));
  }
  return MatchImage(query, OperandLayout::Rows(x, 1),
                    OperandLayout::Rows(y, 1));
}

class ResizeKernel final : public Kernel {
 public:
  explicit ResizeKernel(Resizer resizer) : resizer_(std::move(resizer)) {}

  ScratchSize scratch_size() const override { return resizer_.scratch_size(); }

  absl::Status Run(const RunArgs& args) const override {
    resizer_.Run(args);
    return absl::OkStatus();
  }

 private:
  Resizer resizer_;
};

// For an image that may be smaller than was planned, under fixed scales.
class RescaleKernel final : public Kernel {
 public:
  RescaleKernel(Resize op, Dims order, ScratchSize scratch_size)
      : op_(std::move(op)),
        order_(std::move(order)),
        scratch_size_(scratch_size) {}

  ScratchSize scratch_size() const override { return scratch_size_; }

  absl::Status Run(const RunArgs& args) const override {
    const TensorView& x = args.inputs[0];
    TARN_ASSIGN_OR_RETURN(const ResizeAxes axes,
                          ResolveResize(op_, x.dims, args.inputs.subspan(1)));
    const Resizer resizer(op_, x.dtype, axes, order_);
    if (resizer.scratch_size().shared > scratch_size_.shared ||
        resizer.scratch_size().per_worker > scratch_size_.per_worker) {
      return absl::InternalError(
          "a smaller image needs more scratch than the largest");
    }
    resizer.Run(args);
    return absl::OkStatus();
  }

 private:
  Resize op_;
  Dims order_;
  ScratchSize scratch_size_;
};

Dims OrderOf(const Operand& x, bool channels_last) {
  Dims order = FirstAxes(x.rank());
  if (channels_last)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

absl::StatusOr<Resizer> MakeResizer(const KernelQuery& query,
                                    bool channels_last) {
  const Operand& x = query.inputs[0];
  if (channels_last && x.rank() < 3) return Decline("the input is no image");
  if (query.is_bounded && (query.inputs[1].dtype != DType::kF32 ||
                           query.op.As<Resize>()->antialias)) {
    return Decline("sizes vary, and not under fixed scales and filters");
  }
  std::vector<TensorDesc> descs = {{x.dtype, x.dims}};
  for (size_t i = 1; i < query.inputs.size(); ++i) {
    const Tensor* list = query.inputs[i].constant;
    if (list == nullptr) return Decline("the target is not constant");
    descs.push_back(TensorDesc::Of(*list));
  }
  const Resize& op = *query.op.As<Resize>();
  TARN_ASSIGN_OR_RETURN(const ResizeAxes axes, ResolveResize(op, descs));
  return Resizer(op, x.dtype, axes, OrderOf(x, channels_last));
}

absl::StatusOr<KernelMatch> MatchResizeChannelsLast(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(const Resizer resizer,
                        MakeResizer(query, /*channels_last=*/true));
  const auto layout = [&](const Operand& image) {
    return resizer.takes_slices() && !query.is_bounded
               ? OperandLayout::Rows(image, 1)
               : OperandLayout{ChannelsLastStrides(image.dims)};
  };
  const Operand& x = query.inputs[0];
  KernelMatch match = MatchImage(query, layout(x), layout(query.outputs[0]));
  if (x.dims[1] < kManyChannels) {
    match.cost *=
        static_cast<double>(kManyChannels) / static_cast<double>(x.dims[1]);
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchResizeChannelsFirst(const KernelQuery& query) {
  TARN_RETURN_IF_ERROR(MakeResizer(query, /*channels_last=*/false).status());
  return MatchImage(query, OperandLayout::Plain(query.inputs[0]),
                    OperandLayout::Plain(query.outputs[0]));
}

template <bool kChannelsLast>
absl::StatusOr<std::unique_ptr<Kernel>> PrepareResize(
    const KernelQuery& query, WeightCache& /*weights*/) {
  TARN_ASSIGN_OR_RETURN(Resizer resizer, MakeResizer(query, kChannelsLast));
  const Operand& y = query.outputs[0];
  if (query.is_bounded) {
    const ScratchSize own = resizer.scratch_size();
    return std::make_unique<RescaleKernel>(
        *query.op.As<Resize>(), OrderOf(y, kChannelsLast),
        ScratchSize{2 * own.shared, 2 * own.per_worker});
  }
  if (!y.in_arena && y.dtype == DType::kF32 && IsDense(y.dims, y.strides) &&
      y.bytes() > 2 * query.target.caches.level2) {
    resizer.WritePastCaches();
  }
  return std::make_unique<ResizeKernel>(std::move(resizer));
}

}  // namespace

const KernelCandidate kPadKernel = {"pad", MatchPad, PrepareHook};
const KernelCandidate kResizeChannelsLast = {
    "resize_channels_last", MatchResizeChannelsLast, PrepareResize<true>,
    nullptr, /*takes_bounded=*/true};
const KernelCandidate kResizeChannelsFirst = {
    "resize_channels_first", MatchResizeChannelsFirst, PrepareResize<false>,
    nullptr, /*takes_bounded=*/true};
const KernelCandidate kSampleKernel = {"sample", MatchSample, PrepareHook};

}  // namespace tarn
