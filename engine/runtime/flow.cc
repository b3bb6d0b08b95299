// The executor's branches and loops. Their operands are plain, but for what a
// Guard passes on, which it does not move.

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/base/status.h"
#include "engine/runtime/executor.h"

namespace tarn {
namespace {

// The operands of LoopBegin and LoopEnd; see engine/graph/loop.h.
constexpr size_t kInitialValues = 2;
constexpr size_t kCarriedValues = 3;

template <class T>
absl::StatusOr<T> TheOne(absl::string_view role, const TensorView& view) {
  if (view.size() == 1) return *view.as<T>();
  return Invalid(role, " must be one element, not ",
                 ToString(view.dtype, view.dims));
}

absl::StatusOr<bool> Holds(const TensorView& condition) {
  TARN_ASSIGN_OR_RETURN(const uint8_t byte,
                        TheOne<uint8_t>("the condition", condition));
  return byte != 0;
}

}  // namespace

absl::Status Executor::Assign(size_t step, size_t output,
                              const TensorView& from) {
  TensorView& to = steps_[step].outputs[output];
  TARN_RETURN_IF_ERROR(
      Resize(plan_.steps[step].outputs[output], from.dims, to));
  if (to.data != from.data && to.size() > 0)
    std::memmove(to.data, from.data, to.bytes());
  return absl::OkStatus();
}

absl::Status Executor::Steer(size_t& index) {
  const Step& step = plan_.steps[index];
  BoundStep& bound = steps_[index];
  for (size_t i = 0; i < step.inputs.size(); ++i)
    Refresh(step.inputs[i], bound.inputs[i]);
  if (step.flow.kind == Flow::Kind::kLoopBegin) return BeginLoop(index);
  if (step.flow.kind == Flow::Kind::kLoopEnd) return EndTrip(index);

  TARN_ASSIGN_OR_RETURN(const bool holds, Holds(bound.inputs[0]));
  const size_t here = index++;
  if (step.flow.kind == Flow::Kind::kChoose) {
    return Assign(here, 0, bound.inputs[holds ? 1 : 2]);
  }
  open_arms_[step.flow.arm] = holds == step.flow.taken_if;
  return Resize(step.outputs[0], bound.inputs[1].dims, bound.outputs[0]);
}

absl::Status Executor::BeginLoop(size_t& index) {
  BoundStep& begin = steps_[index];
  for (size_t i = kInitialValues; i < begin.inputs.size(); ++i) {
    TARN_RETURN_IF_ERROR(
        Assign(index, i - kInitialValues + 1, begin.inputs[i]));
  }
  begin.trips = 0;
  TARN_ASSIGN_OR_RETURN(const bool starts, Holds(begin.inputs[1]));
  return StartTripOrLeave(index, starts, index);
}

absl::Status Executor::EndTrip(size_t& index) {
  const size_t first = plan_.steps[index].flow.partner;
  BoundStep& begin = steps_[first];
  BoundStep& end = steps_[index];
  const auto carried = absl::MakeConstSpan(begin.outputs).subspan(1);
  const auto next =
      absl::MakeConstSpan(end.inputs)
          .subspan(kCarriedValues + carried.size(), carried.size());

  // Any of these may lie in a carried value, so they are read before one
  // changes.
  TARN_ASSIGN_OR_RETURN(const bool goes_on, Holds(end.inputs[2]));
  for (size_t i = carried.size(); i < end.outputs.size(); ++i) {
    TARN_RETURN_IF_ERROR(StackItem(index, i));
  }
  bool trade_places = false;
  for (size_t i = 0; i < next.size(); ++i) {
    for (size_t earlier = 0; earlier < i; ++earlier) {
      trade_places |= Overlap(next[i], carried[earlier]);
    }
  }
  for (size_t i = 0; trade_places && i < next.size(); ++i) {
    TARN_RETURN_IF_ERROR(Assign(index, i, next[i]));
  }
  for (size_t i = 0; i < next.size(); ++i) {
    TARN_RETURN_IF_ERROR(
        Assign(first, i + 1, trade_places ? end.outputs[i] : next[i]));
  }
  ++begin.trips;
  return StartTripOrLeave(first, goes_on, index);
}

absl::Status Executor::StackItem(size_t end, size_t output) {
  const Step& step = plan_.steps[end];
  const BoundStep& begin = steps_[step.flow.partner];
  const TensorView& item =
      steps_[end].inputs[kCarriedValues + begin.outputs.size() - 1 + output];
  TensorView& stack = steps_[end].outputs[output];
  if (begin.trips > 0 && DimsView(stack.dims).subspan(1) != item.dims) {
    return Invalid("the items that it stacks must have one shape, but ",
                   ToString(DimsView(stack.dims).subspan(1)),
                   " is followed by ", ToString(item.dims));
  }
  const Placement& placement = step.outputs[output];
  const bool is_counted = placement.shape != kStaticShape &&
                          IsOpen(plan_.shapes[placement.shape].open[0]);
  if (!is_counted && begin.trips >= placement.dims[0]) {
    return Invalid("it makes more than the ", placement.dims[0],
                   " trips that were planned");
  }
  Dims dims = item.dims;
  dims.insert(dims.begin(), is_counted ? begin.trips + 1 : placement.dims[0]);
  TARN_RETURN_IF_ERROR(Resize(placement, dims, stack));
  if (item.size() > 0) {
    std::memcpy(stack.as<std::byte>() + begin.trips * item.bytes(), item.data,
                item.bytes());
  }
  return absl::OkStatus();
}

int64_t Executor::SizeBefore(size_t begin, int64_t code) const {
  std::optional<int64_t> size;
  const auto look_at = [&](const auto& tensors) {
    for (const auto& tensor : tensors) {
      if (size || tensor.shape == kStaticShape) continue;
      const Dims& open = plan_.shapes[tensor.shape].open;
      const auto* same = std::ranges::find(open, code);
      if (same != open.end()) size = ShapeOf(tensor)[same - open.begin()];
    }
  };
  look_at(plan_.inputs);
  for (size_t i = 0; i <= begin && !size; ++i) {
    if (IsInOpenArms(plan_.steps[i])) look_at(plan_.steps[i].outputs);
  }
  return size.value_or(0);
}

absl::Status Executor::StartTripOrLeave(size_t begin, bool goes_on,
                                        size_t& index) {
  const BoundStep& loop = steps_[begin];
  TARN_ASSIGN_OR_RETURN(const int64_t most,
                        TheOne<int64_t>("the trip count", loop.inputs[0]));
  if (goes_on && loop.trips < most) {
    if (++trips_ > plan_.max_loop_trips) {
      return PastLimit("max_loop_trips", "the run's loops make more than ",
                       plan_.max_loop_trips, " trips");
    }
    *loop.outputs[0].as<int64_t>() = loop.trips;
    index = begin + 1;
    return absl::OkStatus();
  }

  const size_t end = plan_.steps[begin].flow.partner;
  const size_t carried = loop.outputs.size() - 1;
  for (size_t i = 0; i < carried; ++i)
    TARN_RETURN_IF_ERROR(Assign(end, i, loop.outputs[i + 1]));
  for (size_t i = carried; loop.trips == 0 && i < steps_[end].outputs.size();
       ++i) {
    // No item has shown its shape.
    const Placement& stack = plan_.steps[end].outputs[i];
    Dims dims = stack.shape == kStaticShape ? stack.dims
                                            : plan_.shapes[stack.shape].open;
    for (int64_t& dim : dims) {
      if (IsOpen(dim)) dim = SizeBefore(begin, dim);
    }
    dims[0] = 0;
    TARN_RETURN_IF_ERROR(Resize(stack, dims, steps_[end].outputs[i]));
  }
  index = end + 1;
  return absl::OkStatus();
}

}  // namespace tarn
