#include "engine/compiler/share_storage.h"

#include <algorithm>
#include <climits>
#include <vector>

#include "engine/compiler/bounds.h"

namespace tarn {
namespace {

using Region = Placement::Region;
constexpr int kNoAxis = OperandLayout::kNoAxis;
constexpr int kEveryAxis = OperandLayout::kEveryAxis;

bool OwnsArenaStorage(const Value& value) {
  return value.base == kNoValue && value.region == Region::kArena;
}

// For each value, the axis along which all who touch it accept it as a slice.
std::vector<int> SliceAxes(const Schedule& schedule) {
  std::vector<int> axes(schedule.values.size(), kEveryAxis);
  const auto narrow = [&](ValueId id, int axis) {
    if (axis == kEveryAxis) return;
    axes[id] = axes[id] == kEveryAxis || axes[id] == axis ? axis : kNoAxis;
  };
  for (const ScheduledStep& step : schedule.steps) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      narrow(step.inputs[i], step.match.inputs[i].slice_axis);
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      narrow(step.outputs[i], step.match.outputs[i].slice_axis);
    }
  }
  // A view's strides were derived from its base's, and outputs must be plain.
  for (const Value& value : schedule.values) {
    if (value.base != kNoValue) narrow(value.base, kNoAxis);
  }
  for (const ScheduledOutput& output : schedule.outputs)
    narrow(output.value, kNoAxis);
  return axes;
}

// Whether `part` can take the strides of `whole`, which joins it along `axis`.
bool FitsWithin(const Operand& part, int slice_axis, const Operand& whole,
                int axis) {
  if (part.is_bounded() || whole.is_bounded()) return false;
  if (SameLayout(part.dims, part.strides, whole.strides)) return true;
  if (slice_axis != axis && slice_axis != kEveryAxis) return false;
  // Only the pitch may change: both are evenly spaced rows along `axis`.
  return whole.strides[axis] == 1 &&
         RowPitch(whole.dims, whole.strides, axis) &&
         RowPitch(part.dims, part.strides, axis);
}

// Goes backward, so that a Concat's own place is settled before its parts'.
void ProducePartsInPlace(Schedule& schedule) {
  const std::vector<int> slice_axes = SliceAxes(schedule);
  for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend();
       ++step) {
    const int axis = step->match.concat_axis;
    if (axis == kNoAxis) continue;
    const Operand& whole = schedule.values[step->outputs.front()].operand;
    bool all_in_place = true;
    int64_t position = 0;
    for (const ValueId id : step->inputs) {
      Value& part = schedule.values[id];
      if (part.operand.size() == 0) continue;
      if (OwnsArenaStorage(part) &&
          FitsWithin(part.operand, slice_axes[id], whole, axis)) {
        part.base = step->outputs.front();
        part.offset = position * whole.strides[axis] * SizeOf(whole.dtype);
        part.operand.strides = whole.strides;
      } else {
        all_in_place = false;
      }
      position += part.operand.dims[axis];
    }
    if (all_in_place && !HasRunTimeSizes(*step->node)) step->outputs.clear();
  }
  std::erase_if(schedule.steps,
                [](const ScheduledStep& step) { return step.outputs.empty(); });
}

// Whether the value fills all of its owner's storage, which is the arena's.
bool FillsArenaStorage(Schedule& schedule, ValueId id) {
  const Value& owner = schedule.values[schedule.Owner(id)];
  const Operand& operand = schedule.values[id].operand;
  return owner.region == Region::kArena &&
         owner.operand.bytes() == operand.bytes() &&
         IsDense(operand.dims, operand.strides);
}

bool CanOverwrite(Schedule& schedule, const ScheduledStep& step, ValueId id) {
  const Operand& input = schedule.values[id].operand;
  const Operand& output = schedule.values[step.outputs.front()].operand;
  if (!FillsArenaStorage(schedule, id) || input.dims != output.dims ||
      input.open_dims != output.open_dims || input.bytes() != output.bytes() ||
      !SameLayout(input.dims, input.strides, output.strides)) {
    return false;
  }
  // The step may read the same storage through another operand too.
  const std::vector<int>& allowed = step.match.in_place_inputs;
  for (int i = 0; i < std::ssize(step.inputs); ++i) {
    const ValueId other = step.inputs[i];
    if (schedule.Owner(other) == schedule.Owner(id) &&
        (other != id || std::count(allowed.begin(), allowed.end(), i) == 0)) {
      return false;
    }
  }
  return true;
}

void OverwriteDeadInputs(Schedule& schedule) {
  std::vector<int> last_use(schedule.values.size(), 0);  // By owner.
  std::vector<int> first_write(schedule.values.size(), INT_MAX);
  for (int now = 0; now < std::ssize(schedule.steps); ++now) {
    for (const ValueId id : schedule.steps[now].outputs) {
      int& first = first_write[schedule.Owner(id)];
      first = std::min(first, now);
    }
    for (const ValueId id : schedule.steps[now].inputs) {
      last_use[schedule.Owner(id)] = now;
    }
  }
  for (const ScheduledOutput& output : schedule.outputs) {
    last_use[schedule.Owner(output.value)] = INT_MAX;
  }

  // What was made before a loop is read again in its next trip.
  std::vector<int> loop_beginnings = {-1};
  for (int now = 0; now < std::ssize(schedule.steps); ++now) {
    const ScheduledStep& step = schedule.steps[now];
    if (step.flow.kind == Flow::Kind::kLoopBegin)
      loop_beginnings.push_back(now);
    if (step.flow.kind == Flow::Kind::kLoopEnd) loop_beginnings.pop_back();
    const ValueId output = step.outputs.front();
    if (!OwnsArenaStorage(schedule.values[output])) continue;
    for (const int index : step.match.in_place_inputs) {
      const ValueId owner = schedule.Owner(step.inputs[index]);
      if (last_use[owner] == now &&
          first_write[owner] > loop_beginnings.back() &&
          CanOverwrite(schedule, step, step.inputs[index])) {
        schedule.values[output].base = owner;
        last_use[owner] = std::max(now, last_use[output]);
        break;
      }
    }
  }
}

void ProduceOutputsInPlace(Schedule& schedule) {
  for (auto& [id, region, port] : schedule.outputs) {
    const Operand& operand = schedule.values[id].operand;
    if (operand.size() == 0) continue;
    if (!FillsArenaStorage(schedule, id)) {
      id = schedule.AddCopy(id, PlainStrides(operand.dims), nullptr);
    }
    Value& owner = schedule.values[schedule.Owner(id)];
    owner.region = region;
    owner.port = port;
  }
}

}  // namespace

void ShareStorage(Schedule& schedule) {
  ProducePartsInPlace(schedule);
  OverwriteDeadInputs(schedule);
  ProduceOutputsInPlace(schedule);
}

}  // namespace tarn
