#include "engine/compiler/size_rule.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

// No inference reads a larger constant, and a plan should not keep one alive.
constexpr int64_t kMaxListLength = 1 << 16;

constexpr int64_t kSpareScratch = 64 << 10;
// Where inference cannot tell: more than a sort or a transform takes.
constexpr int64_t kScratchPerElement = 32;

class InferenceRule final : public SizeRule {
 public:
  InferenceRule(const Node& node, const Bounds& bounds) : op_(node.op) {
    std::vector<TensorDesc> descs = bounds.LargestInputs(node);
    for (size_t i = 0; i < descs.size(); ++i) {
      const std::optional<Tensor>& value = node.inputs[i]->desc.value;
      descs[i].value =
          value && value->size() <= kMaxListLength ? value : std::nullopt;
      constants_.push_back(descs[i].value);
    }
    const absl::StatusOr<Inferred> inferred =
        op_.InferOutputAttrsFallible(descs);
    reads_values_ = !inferred.ok() || !inferred->validated;
  }

  bool reads_values() const override { return reads_values_; }

  absl::StatusOr<ScratchSize> Apply(
      absl::Span<const TensorView> inputs, absl::Span<TensorDesc> room,
      absl::Span<TensorView> outputs) const override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorView& input = inputs[i];
      room[i].dtype = input.dtype;
      room[i].shape = input.dims;
      room[i].value = constants_[i];
      if (reads_values_ && !constants_[i] &&
          (input.data != nullptr || input.size() == 0) &&
          IsPlain(input.dims, input.strides)) {
        room[i].value = Tensor::Borrow(input);
      }
    }
    const absl::StatusOr<Inferred> inferred =
        op_.InferOutputAttrsFallible(room);
    TARN_RETURN_IF_ERROR(inferred.status());
    if (!inferred->validated)
      return Unsupported("its sizes cannot be found in a run");
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i].dims = *inferred->outputs[i].shape;
    return inferred->scratch_size;
  }

 private:
  Op op_;
  std::vector<std::optional<Tensor>> constants_;
  bool reads_values_;
};

}  // namespace

std::unique_ptr<SizeRule> MakeSizeRule(const Node& node, const Bounds& bounds) {
  return std::make_unique<InferenceRule>(node, bounds);
}

ScratchSize BoundScratch(const Node& node, const Bounds& bounds) {
  ScratchSize needed;
  if (bounds.IsConsistent(node)) {
    needed = node.op.InferOutputAttrsFallible(bounds.LargestInputs(node))
                 ->scratch_size;
  } else if (const auto open =
                 node.op.InferOutputAttrsFallible(node.InputDescs());
             !open.ok() || open->copied_inputs == 0) {
    for (const Vars* operands : {&node.inputs, &node.outputs}) {
      for (const Var* var : *operands) {
        const int64_t elements = ElementCount(*bounds.Largest(var).shape);
        needed.shared = needed.per_worker =
            std::max(needed.shared,
                     std::min<int64_t>(elements, 1 << 20) * kScratchPerElement);
      }
    }
  }
  const auto with_spare = [&](int64_t bytes) {
    return std::max(bytes + bytes / 2 + kSpareScratch, bounds.least_scratch());
  };
  return {with_spare(needed.shared), with_spare(needed.per_worker)};
}

}  // namespace tarn
