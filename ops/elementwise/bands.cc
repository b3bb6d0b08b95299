#include "ops/elementwise/bands.h"

#include <memory>
#include <optional>

#include "ops/elementwise/fused_elemwise.h"

namespace tarn {
namespace {

// The operator's steps, if it is elementwise and vectors compute it.
std::optional<FusedElemwise> StepsOf(const Op& op) {
  if (const auto* fused = op.As<FusedElemwise>()) return *fused;
  const auto* one = op.As<Elemwise>();
  if (one == nullptr || !FusedElemwise::CanBeStep(*one)) return std::nullopt;
  return FusedElemwise::Of(*one);
}

// Its other operands are plain: numbers, [C,1,1], [1,C,1,1] or [N,C,1,1].
class PerChannel final : public BandKernel {
 public:
  explicit PerChannel(const KernelQuery& query)
      : steps_(*StepsOf(query.op)),
        dtype_(query.outputs[0].dtype),
        channels_(query.outputs[0].dims[1]),
        input_count_(query.inputs.size()) {
    limits_ = {query.outputs[0].dims[2], query.outputs[0].dims[3]};
  }

 private:
  void RunWithinLimits(const Band& band) const override {
    const auto pixels = [&](const Image& image) {
      return ElementBlock::Operand{image.BytesAt(0, band.rows.begin, 0), 1,
                                   image.pixel_stride};
    };
    ElementBlock block{.rows = band.rows.size() * band.columns.size(),
                       .columns = channels_,
                       .inputs = {pixels(band.input)},
                       .output = pixels(band.output)};
    for (size_t i = 1; i < input_count_; ++i) {
      const TensorView& operand = band.operands[i];
      const int64_t image = operand.size() > channels_ ? band.batch_index : 0;
      block.inputs[i] = {
          .data = operand.as<std::byte>() + image * channels_ * SizeOf(dtype_),
          .step = operand.size() > 1 ? 1 : 0};
    }
    steps_.ApplyOnBlock(block, dtype_);
  }

  FusedElemwise steps_;
  DType dtype_;
  int64_t channels_;
  size_t input_count_;
};

std::optional<BandMatch> MatchPerChannel(const KernelQuery& query) {
  const Dims& dims = query.outputs[0].dims;
  const DType dtype = query.outputs[0].dtype;
  if ((dtype != DType::kF32 && dtype != DType::kF16) || !StepsOf(query.op) ||
      query.inputs[0].dims != dims) {
    return std::nullopt;
  }
  BandMatch match{.inputs = {OperandLayout::Rows(query.inputs[0], 1)},
                  .y = {.input = dims[2], .output = dims[2]},
                  .in_place = true};
  for (const Operand& operand : absl::MakeSpan(query.inputs).subspan(1)) {
    const bool is_per_channel =
        operand.rank() >= 3 &&
        DimsView(operand.dims).last(3) == DimsView({dims[1], 1, 1});
    if (!is_per_channel && operand.size() != 1) return std::nullopt;
    match.inputs.push_back(OperandLayout::Plain(operand));
  }
  return match;
}

absl::StatusOr<std::unique_ptr<BandKernel>> PreparePerChannel(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<PerChannel>(query);
}

}  // namespace

constexpr BandForm kPerChannelBands = {MatchPerChannel, PreparePerChannel};

}  // namespace tarn
