#include "engine/graph/branch.h"

#include <algorithm>
#include <optional>

#include "engine/base/status.h"
#include "engine/graph/builder.h"

namespace tarn {
namespace {

absl::Status CheckCondition(const TensorDesc& condition) {
  if (condition.dtype == DType::kBool &&
      (!condition.is_static() || ElementCount(*condition.shape) == 1)) {
    return absl::OkStatus();
  }
  return Invalid("the condition must be one bool, not ", ToString(condition));
}

// Nothing while it is unknown, or is no proper condition.
std::optional<bool> Decision(const TensorDesc& condition) {
  if (!condition.value || !CheckCondition(condition).ok()) return std::nullopt;
  return condition.value->DoubleAt(0) != 0;
}

Inferred PassOn(Descs inputs, int index) {
  return Inferred::From(inputs, {{inputs[index].dtype, inputs[index].shape}});
}

absl::Status Copy(const TensorView& from, const TensorView& to) {
  std::copy_n(from.as<std::byte>(), to.bytes(), to.as<std::byte>());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Inferred> Guard::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_RETURN_IF_ERROR(CheckCondition(inputs[0]));
  const std::optional<bool> decision = Decision(inputs[0]);
  if (decision == taken_if) return PassOn(inputs, 1);
  TensorDesc hidden = {inputs[1].dtype};
  if (!decision && inputs[1].shape) {
    hidden.shape =
        shows_sizes ? inputs[1].shape : Dims(inputs[1].shape->size(), kOpenDim);
  }
  return Inferred::Awaiting({0}, {hidden});
}

absl::StatusOr<Vars> Guard::ApplyOnVarNode(GraphBuilder& builder,
                                           VarsView inputs) const {
  if (inputs.size() == 2 && Decision(inputs[0]->desc) == taken_if) {
    return Vars{inputs[1]};
  }
  return builder.AddNode(*this, inputs);
}

absl::Status Guard::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return Copy(args.inputs[1], args.outputs[0]);
}

absl::StatusOr<Inferred> Choose::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckCondition(inputs[0]));
  const TensorDesc& a = inputs[1];
  const TensorDesc& b = inputs[2];
  TARN_RETURN_IF_ERROR(CheckDType("the second branch's result", b, {a.dtype}));
  if (const std::optional<bool> decision = Decision(inputs[0])) {
    return PassOn(inputs, *decision ? 1 : 2);
  }
  TensorDesc common = {a.dtype};
  if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
    common.shape = Dims(a.shape->size());
    std::ranges::transform(
        *a.shape, *b.shape, common.shape->begin(),
        [](int64_t x, int64_t y) { return x == y ? x : kOpenDim; });
  }
  return Inferred::Awaiting({0}, {common});
}

absl::StatusOr<Vars> Choose::ApplyOnVarNode(GraphBuilder& builder,
                                            VarsView inputs) const {
  if (inputs.size() == 3) {
    if (const std::optional<bool> decision = Decision(inputs[0]->desc)) {
      return Vars{inputs[*decision ? 1 : 2]};
    }
  }
  return builder.AddNode(*this, inputs);
}

absl::Status Choose::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return Copy(args.inputs[*args.inputs[0].as<bool>() ? 1 : 2], args.outputs[0]);
}

}  // namespace tarn
