#include "engine/runtime/state.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

Dims InitialDims(const StateSpec& spec) {
  if (spec.initial) return spec.initial->dims();
  Dims dims = spec.shape;
  std::ranges::replace_if(dims, IsOpen, 1);
  if (spec.grows()) dims[spec.growing_axis] = 0;
  return dims;
}

absl::Status CheckFits(const StateSpec& spec, DType dtype, DimsView dims) {
  if (dtype == spec.dtype && std::ranges::equal(dims, spec.shape, MayEqual))
    return absl::OkStatus();
  return Invalid("state ", Quote(spec.input), " is ",
                 ToString(spec.dtype, spec.shape), ", and cannot become ",
                 ToString(dtype, dims));
}

int64_t RoomOf(const std::shared_ptr<Buffer>& buffer) {
  return buffer == nullptr ? -1 : buffer->size();
}

}  // namespace

SessionState::SessionState(std::vector<StateSpec> specs, CopyFunction copy)
    : specs_(std::move(specs)), copy_(copy), slots_(specs_.size()) {
  Reset();
}

void SessionState::Reset() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].is_initial = true;
    slots_[i].dims = InitialDims(specs_[i]);
  }
}

int64_t SessionState::length() const {
  int64_t longest = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (specs_[i].grows())
      longest = std::max(longest, slots_[i].dims[specs_[i].growing_axis]);
  }
  return longest;
}

absl::Status SessionState::Truncate(int64_t length) {
  if (std::ranges::none_of(specs_, &StateSpec::grows))
    return Invalid("no state grows from run to run, so none can be cut back");
  if (length < 0 || length > this->length()) {
    return Invalid("a cache of ", this->length(),
                   " entries cannot be cut back to ", length);
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    const int axis = specs_[i].growing_axis;
    if (!specs_[i].grows() || slot.dims[axis] <= length) continue;
    if (slot.is_initial) {
      TARN_RETURN_IF_ERROR(Set(specs_[i].input, specs_[i].initial->view()));
    }
    if (slot.outermost_axis == axis) {
      slot.dims[axis] = length;
      continue;
    }
    TensorView kept = ViewOf(i);
    kept.dims[axis] = length;
    TARN_RETURN_IF_ERROR(
        Store(slot, kept, slot.outermost_axis, RoomOf(slot.buffer)));
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> SessionState::Find(absl::string_view name) const {
  for (const auto key : {&StateSpec::input, &StateSpec::output}) {
    const auto found = std::ranges::find(specs_, name, key);
    if (found != specs_.end()) return found - specs_.begin();
  }
  return Invalid("no state is named ", Quote(name),
                 specs_.empty() ? "; there is none"
                                : "; the first is " + Quote(specs_[0].input));
}

absl::StatusOr<Tensor> SessionState::Get(absl::string_view name) const {
  TARN_ASSIGN_OR_RETURN(const size_t index, Find(name));
  TARN_ASSIGN_OR_RETURN(
      Tensor value, Tensor::Allocate(specs_[index].dtype, slots_[index].dims));
  if (slots_[index].is_initial) {
    WriteInitial(index, value.view());
  } else {
    copy_(ViewOf(index), value.view(), ThreadPool());
  }
  return value;
}

absl::Status SessionState::Set(absl::string_view name,
                               const TensorView& value) {
  TARN_ASSIGN_OR_RETURN(const size_t index, Find(name));
  if (!IsStatic(value.dims) || !CheckShape(value.dims).ok())
    return Invalid("no tensor has the shape ", ToString(value.dims));
  TARN_RETURN_IF_ERROR(CheckFits(specs_[index], value.dtype, value.dims));
  if (value.size() > 0 &&
      (value.data == nullptr || value.strides.size() != value.dims.size())) {
    return Invalid("the value for state ", Quote(name),
                   " lacks its elements or its strides");
  }
  Slot& slot = slots_[index];
  return Store(slot, value, slot.outermost_axis, RoomOf(slot.buffer));
}

TensorView SessionState::ViewOf(size_t index) const {
  const Slot& slot = slots_[index];
  return {specs_[index].dtype, slot.dims,
          StridesWithOutermost(slot.dims, slot.outermost_axis),
          slot.buffer->data()};
}

absl::Status SessionState::Store(Slot& slot, const TensorView& value,
                                 int outermost_axis, int64_t bytes) {
  TARN_ASSIGN_OR_RETURN(std::shared_ptr<Buffer> buffer,
                        Buffer::Allocate(std::max(bytes, value.bytes())));
  copy_(value,
        {value.dtype, value.dims,
         StridesWithOutermost(value.dims, outermost_axis), buffer->data()},
        ThreadPool());
  slot = {false, value.dims, outermost_axis, std::move(buffer), slot.spare};
  return absl::OkStatus();
}

void SessionState::WriteInitial(size_t index, const TensorView& to) const {
  if (specs_[index].initial) {
    copy_(specs_[index].initial->view(), to, ThreadPool());
  } else if (to.size() > 0) {
    std::memset(to.data, 0, to.bytes());
  }
}

absl::Status SessionState::FitTo(const Plan& plan) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const PlannedState& planned = plan.states[i];
    Slot& slot = slots_[i];
    const int64_t bytes = std::max(ElementCount(planned.past.dims),
                                   ElementCount(planned.present.dims)) *
                          SizeOf(specs_[i].dtype);
    const int outermost = planned.grows_in_place ? specs_[i].growing_axis : 0;
    if (!planned.grows_in_place && RoomOf(slot.spare) < bytes) {
      TARN_ASSIGN_OR_RETURN(slot.spare, Buffer::Allocate(bytes));
    }
    if (RoomOf(slot.buffer) >= bytes && slot.outermost_axis == outermost)
      continue;
    if (slot.is_initial) {
      TARN_ASSIGN_OR_RETURN(slot.buffer, Buffer::Allocate(bytes));
      slot.outermost_axis = outermost;
    } else {
      TARN_RETURN_IF_ERROR(Store(slot, ViewOf(i), outermost, bytes));
    }
  }
  return absl::OkStatus();
}

void SessionState::Initialize(size_t index, const Dims& dims) {
  slots_[index].dims = dims;
  WriteInitial(index, ViewOf(index));
}

absl::Status SessionState::Commit(
    const Plan& plan, absl::FunctionRef<const Dims&(const Port&)> shape_of) {
  // A merged decoder gives an empty tensor for what its first step computed.
  const auto is_placeholder = [&](size_t i) {
    const Port& present = plan.states[i].present;
    return !specs_[i].grows() && !present.is_bounded() &&
           ElementCount(present.dims) == 0 &&
           ElementCount(plan.states[i].past.dims) > 0;
  };
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (is_placeholder(i)) continue;
    const Port& present = plan.states[i].present;
    TARN_RETURN_IF_ERROR(
        CheckFits(specs_[i], present.dtype, shape_of(present)));
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (is_placeholder(i)) continue;
    Slot& slot = slots_[i];
    slot.is_initial = false;
    slot.dims = shape_of(plan.states[i].present);
    if (!plan.states[i].grows_in_place) std::swap(slot.buffer, slot.spare);
  }
  return absl::OkStatus();
}

}  // namespace tarn
