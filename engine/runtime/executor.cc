#include "engine/runtime/executor.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

void SetSizes(const Placement& placement, const Dims& dims, TensorView& view) {
  view.dims = dims;
  view.strides =
      StridesInOrder(dims, AxisOrder(placement.dims, placement.strides));
}

// "[<=300,6]".
std::string WithBounds(const BoundedShape& shape) {
  return ToStringWithBounds(shape.largest, shape.open);
}

}  // namespace

Executor::Executor(const Plan& plan, std::byte* arena,
                   const ThreadPool& threads, const SessionOptions& options)
    : plan_(plan),
      arena_(arena),
      threads_(threads),
      cancelled_(options.cancelled),
      seed_(options.seed),
      open_arms_(plan.arm_count) {
  shapes_.reserve(plan.shapes.size());
  for (const BoundedShape& shape : plan.shapes)
    shapes_.push_back(shape.largest);
  const auto note_sizes = [&](const Port& port) {
    if (!port.is_bounded()) return;
    const Dims& open = plan.shapes[port.shape].open;
    for (size_t axis = 0; axis < open.size(); ++axis) {
      if (IsOpen(open[axis]))
        first_with_size_.try_emplace(open[axis], &port, axis);
    }
  };
  for (const Port& input : plan.inputs) note_sizes(input);
  for (const PlannedState& state : plan.states) note_sizes(state.past);
  steps_.reserve(plan.steps.size());
  for (const Step& step : plan.steps) {
    BoundStep& bound = steps_.emplace_back();
    Bind(step.inputs, bound, bound.inputs);
    Bind(step.outputs, bound, bound.outputs);
    if (step.code != nullptr) bound.scratch_size = step.code->scratch_size();
    if (step.size_rule != nullptr) {
      descs_.resize(std::max(descs_.size(), step.inputs.size()));
    }
  }
}

void Executor::Bind(const std::vector<Placement>& placements, BoundStep& step,
                    std::vector<TensorView>& views) {
  using Region = Placement::Region;
  views.reserve(placements.size());  // `external_` points into it.
  for (const Placement& placement : placements) {
    step.has_bounded_operands |= placement.shape != kStaticShape;
    views.push_back({placement.dtype, placement.dims, placement.strides});
    TensorView& view = views.back();
    if (placement.region == Region::kArena) {
      view.data = arena_ + placement.offset;
    } else if (placement.region == Region::kConstant) {
      const std::byte* constant = plan_.constants[placement.index].data();
      view.data = const_cast<std::byte*>(constant) + placement.offset;
    } else {
      external_.push_back({&placement, &view});
    }
  }
}

absl::Status Executor::Attach(absl::Span<const TensorView> inputs,
                              absl::Span<const TensorView> outputs,
                              SessionState& state) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = plan_.inputs[i];
    if (!port.is_bounded()) continue;
    if (absl::Status status = SizeInput(port, inputs[i].dims); !status.ok())
      return WithContext(status, "input " + Quote(port.name));
  }
  const std::vector<SessionState::Slot>& slots = state.slots();
  for (size_t i = 0; i < slots.size(); ++i) {
    const PlannedState& planned = plan_.states[i];
    const Dims dims = slots[i].is_initial && !planned.spec.initial
                          ? InitialSizes(planned)
                          : slots[i].dims;
    if (absl::Status status = SizeInput(planned.past, dims); !status.ok())
      return WithContext(status, "state " + Quote(planned.past.name));
    if (slots[i].is_initial) state.Initialize(i, dims);
  }
  for (const auto& [placement, view] : external_) {
    using enum Placement::Region;
    const int i = placement->index;
    const Placement::Region region = placement->region;
    std::byte* start = region == kInput    ? inputs[i].as<std::byte>()
                       : region == kOutput ? outputs[i].as<std::byte>()
                       : region == kPast   ? slots[i].buffer->data()
                                           : slots[i].spare->data();
    view->data = start + placement->offset;
  }
  return absl::OkStatus();
}

Dims Executor::InitialSizes(const PlannedState& state) const {
  if (!state.past.is_bounded()) return state.past.dims;
  Dims dims = plan_.shapes[state.past.shape].open;
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    if (!IsOpen(dims[axis])) continue;
    dims[axis] = axis == state.spec.growing_axis ? 0 : 1;
    for (const Port& input : plan_.inputs) {
      if (!input.is_bounded() || axis == state.spec.growing_axis) continue;
      const auto& names = plan_.shapes[input.shape].dim_names;
      const auto same = std::ranges::find(names, state.spec.size_names[axis]);
      if (same != names.end())
        dims[axis] = ShapeOf(input)[same - names.begin()];
    }
  }
  return dims;
}

absl::Status Executor::SizeInput(const Port& port, const Dims& dims) {
  if (!port.is_bounded()) {
    if (dims == port.dims) return absl::OkStatus();
    return Invalid("the plan takes the shape ", ToString(port.dims), ", not ",
                   ToString(dims));
  }
  const BoundedShape& shape = plan_.shapes[port.shape];
  TARN_RETURN_IF_ERROR(CheckBounds(shape, dims));
  shapes_[port.shape] = dims;
  // The plan relies on dimensions of one name being equal.
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!IsOpen(shape.open[axis])) continue;
    const auto [other, its_axis] = first_with_size_.at(shape.open[axis]);
    const int64_t size = ShapeOf(*other)[its_axis];
    if (size == dims[axis]) continue;
    return Invalid(Quote(shape.NameOfBound(axis)), " is ", dims[axis],
                   " here, but ", size, " in input ", Quote(other->name));
  }
  return absl::OkStatus();
}

absl::Status Executor::Run(absl::Span<double> step_seconds) {
  using Clock = std::chrono::steady_clock;
  std::ranges::fill(step_seconds, 0);
  trips_ = 0;
  // Large odd factors keep the keys of neighbouring seeds and runs far apart.
  random_key_ = seed_ * 0x9e3779b97f4a7c15 + run_number_++ * 0xd1b54a32d192ed03;
  for (size_t next = 0; next < steps_.size();) {
    if (cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed)) {
      return absl::CancelledError("the run was cancelled");
    }
    const size_t index = next;
    const bool is_timed = !step_seconds.empty();
    const auto start = is_timed ? Clock::now() : Clock::time_point();
    TARN_RETURN_IF_ERROR(WithContext(RunStep(next), plan_.steps[index].where));
    if (is_timed) {
      step_seconds[index] +=
          std::chrono::duration<double>(Clock::now() - start).count();
    }
  }
  return absl::OkStatus();
}

bool Executor::IsInOpenArms(const Step& step) const {
  return std::ranges::all_of(step.arms,
                             [&](int arm) -> bool { return open_arms_[arm]; });
}

absl::Status Executor::RunStep(size_t& index) {
  const Step& step = plan_.steps[index];
  if (!IsInOpenArms(step)) {
    if (step.flow.kind == Flow::Kind::kLoopBegin) index = step.flow.partner;
    ++index;
    return absl::OkStatus();
  }
  if (step.flow.kind != Flow::Kind::kNone) return Steer(index);
  return RunKernel(step, steps_[index++]);
}

absl::Status Executor::RunKernel(const Step& step, BoundStep& bound) {
  if (bound.has_bounded_operands || step.size_rule != nullptr) {
    TARN_RETURN_IF_ERROR(SizeOutputs(step, bound));
    if (step.code == nullptr ||
        std::ranges::all_of(
            bound.outputs, [](const TensorView& y) { return y.size() == 0; })) {
      return absl::OkStatus();
    }
  }
  if (step.is_random) ++random_key_;
  return step.code->Run({.inputs = bound.inputs,
                         .outputs = bound.outputs,
                         .threads = threads_,
                         .scratch = arena_ + plan_.tensor_bytes,
                         .scratch_size = bound.scratch_size,
                         .random_key = random_key_});
}

bool Executor::Refresh(const Placement& placement, TensorView& view) const {
  if (placement.shape == kStaticShape ||
      view.dims == shapes_[placement.shape]) {
    return false;
  }
  SetSizes(placement, shapes_[placement.shape], view);
  return true;
}

absl::Status Executor::SizeOutputs(const Step& step, BoundStep& bound) {
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (Refresh(step.inputs[i], bound.inputs[i])) bound.is_sized = false;
  }
  if (step.size_rule == nullptr) {  // A copy into another layout.
    Refresh(step.outputs[0], bound.outputs[0]);
    return absl::OkStatus();
  }
  if (bound.is_sized && !step.size_rule->reads_values())
    return absl::OkStatus();

  bound.is_sized = false;
  TARN_ASSIGN_OR_RETURN(
      const ScratchSize scratch,
      step.size_rule->Apply(bound.inputs,
                            absl::MakeSpan(descs_).first(bound.inputs.size()),
                            absl::MakeSpan(bound.outputs)));
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    TARN_RETURN_IF_ERROR(
        Resize(step.outputs[i], bound.outputs[i].dims, bound.outputs[i]));
  }
  const ScratchSize& room = bound.scratch_size;
  if (step.takes_inferred_scratch &&
      (scratch.shared > room.shared || scratch.per_worker > room.per_worker)) {
    return Exceeded(kScratchBound, std::max(room.shared, room.per_worker),
                    std::max(scratch.shared, scratch.per_worker));
  }
  bound.is_sized = true;
  return absl::OkStatus();
}

absl::Status Executor::Resize(const Placement& placement, const Dims& dims,
                              TensorView& view) {
  if (placement.shape == kStaticShape) {
    if (dims == placement.dims) return absl::OkStatus();
    return Invalid("a result must have the shape ", ToString(placement.dims),
                   ", not ", ToString(dims));
  }
  TARN_RETURN_IF_ERROR(CheckBounds(plan_.shapes[placement.shape], dims));
  shapes_[placement.shape] = dims;
  SetSizes(placement, shapes_[placement.shape], view);
  return absl::OkStatus();
}

absl::Status Executor::CheckBounds(const BoundedShape& shape,
                                   const Dims& dims) {
  if (shape.assumes_rank && dims.size() != shape.open.size()) {
    return Unsupported("the rank of its output depends on the data: it is ",
                       ToString(dims), ", where the plan has ",
                       WithBounds(shape));
  }
  if (!std::ranges::equal(dims, shape.open, MayEqual)) {
    return Invalid("the plan takes the shape ", WithBounds(shape), ", not ",
                   ToString(dims));
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] <= shape.largest[axis]) continue;
    return Exceeded(shape.NameOfBound(axis), shape.largest[axis], dims[axis]);
  }
  return absl::OkStatus();
}

absl::Status Executor::Exceeded(std::string name, int64_t bound,
                                int64_t needed) {
  const std::string message = absl::StrCat(
      "size ", Quote(name), " needs ", needed, ", but its bound is ", bound,
      "; plan with a larger one in max_dims");
  exceeded_bound_ = {std::move(name), bound, needed};
  return absl::OutOfRangeError(message);
}

}  // namespace tarn
