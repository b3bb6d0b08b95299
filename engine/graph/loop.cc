#include "engine/graph/loop.h"

#include <algorithm>

#include "engine/base/status.h"

namespace tarn {
namespace {

absl::Status CheckOne(absl::string_view role, const TensorDesc& desc,
                      DType dtype) {
  TARN_RETURN_IF_ERROR(CheckDType(role, desc, {dtype}));
  if (!desc.is_static() || ElementCount(*desc.shape) == 1) {
    return absl::OkStatus();
  }
  return Invalid(role, " must be one element, not ", ToString(desc));
}

absl::Status OnlyInAPlan() { return Unsupported("a loop runs only in a plan"); }

// The number of trips of a loop that makes them all.
int64_t TripCount(const TensorDesc& most) {
  const std::optional<Tensor>& known =
      most.value ? most.value : most.partial_value;
  if (!known) return kOpenDim;
  const int64_t count = known->ToInts()->front();
  return most.partial_value ? count : std::max<int64_t>(count, 0);
}

}  // namespace

absl::StatusOr<Inferred> LoopBegin::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, kFirstInitial, INT32_MAX));
  TARN_RETURN_IF_ERROR(CheckOne("the trip count", inputs[0], DType::kI64));
  TARN_RETURN_IF_ERROR(CheckOne("the condition", inputs[1], DType::kBool));
  Inferred inferred = Inferred::Awaiting({}, {{DType::kI64, Dims{}}});
  for (size_t i = 0; i + kFirstInitial < inputs.size(); ++i) {
    const TensorDesc& initial = inputs[i + kFirstInitial];
    std::optional<Dims> shape = initial.shape;
    const int64_t steady = i < steady_axes.size() ? steady_axes[i] : 0;
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      if ((steady >> axis & 1) == 0) (*shape)[axis] = kOpenDim;
    }
    inferred.outputs.push_back({initial.dtype, shape});
  }
  return inferred;
}

absl::Status LoopBegin::ApplyOnPhysicalTensor(const RunArgs& /*args*/) const {
  return OnlyInAPlan();
}

absl::StatusOr<Inferred> LoopEnd::InferOutputAttrsFallible(Descs inputs) const {
  if (carried < 0 || carried > std::ssize(inputs) ||
      SourceOf(0) >= std::ssize(inputs) ||
      SourceOf(carried) > std::ssize(inputs)) {
    return Invalid(inputs.size(), " inputs do not suit a loop that carries ",
                   carried, " values and has a result");
  }
  TARN_RETURN_IF_ERROR(CheckOne("the trip count", inputs[1], DType::kI64));
  TARN_RETURN_IF_ERROR(CheckOne("the condition", inputs[2], DType::kBool));
  Inferred inferred = Inferred::Awaiting({1}, {});
  for (int64_t i = 0; i < carried; ++i) {
    const TensorDesc& value = inputs[kFirstCarried + i];
    const TensorDesc& next = inputs[SourceOf(i)];
    TARN_RETURN_IF_ERROR(CheckDType("a carried value", next, {value.dtype}));
    if (value.shape && next.shape &&
        value.shape->size() != next.shape->size()) {
      return Unsupported("a carried value must keep its rank, but ",
                         ToString(value), " becomes ", ToString(next));
    }
    inferred.outputs.push_back({value.dtype, value.shape});
  }
  for (const TensorDesc& item : inputs.subspan(SourceOf(carried))) {
    std::optional<Dims> shape = item.shape;
    if (shape) {
      shape->insert(shape->begin(),
                    may_stop_early ? kOpenDim : TripCount(inputs[1]));
    }
    inferred.outputs.push_back({item.dtype, shape});
  }
  return inferred;
}

absl::Status LoopEnd::ApplyOnPhysicalTensor(const RunArgs& /*args*/) const {
  return OnlyInAPlan();
}

}  // namespace tarn
