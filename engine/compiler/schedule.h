// The planner's work in progress, between a graph and a Plan: steps in running
// order, and the values that they read and write. A value is a var in one
// layout. It either owns storage or lies within another value.
//
//   SelectKernels    makes the schedule: a kernel and layouts for each node
//   ArrangeFlow      ties the steps to their branches and loops
//   ShareStorage     puts values within others wherever that saves a copy
//   Lower            places what is left in the arena, and prepares the kernels

#ifndef TARN_ENGINE_COMPILER_SCHEDULE_H_
#define TARN_ENGINE_COMPILER_SCHEDULE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/graph.h"
#include "engine/runtime/plan.h"

namespace tarn {

using ValueId = int;
inline constexpr ValueId kNoValue = -1;

struct Value {
  Operand operand;
  const Var* var = nullptr;

  // The value that it lies within, and how many bytes in.
  ValueId base = kNoValue;
  int64_t offset = 0;

  // Where its storage is, if it has no base.
  Placement::Region region = Placement::Region::kArena;
  int port = 0;  // Which input, output or state.
};

// A value that must end up in a buffer of the caller's, or of the state.
struct ScheduledOutput {
  ValueId value;
  Placement::Region region;
  int port;
};

struct ScheduledStep {
  // The node that it runs, or on whose behalf it copies. May be null for a copy
  // to an output.
  const Node* node = nullptr;
  bool is_copy = false;
  const KernelCandidate* candidate = nullptr;  // Null for the plain hook.
  KernelMatch match;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<std::string> declined;
  Flow flow = {};  // But for its partner.
  std::vector<int> arms = {};
};

struct Schedule {
  ValueId Add(Value value);

  // Appends a step that copies `from` into a new value with `strides`.
  ValueId AddCopy(ValueId from, const Dims& strides, const Node* node);

  // The value that owns `id`'s storage. Afterwards it is `id`'s direct base.
  ValueId Owner(ValueId id);

  std::vector<Value> values;
  std::vector<ScheduledStep> steps;
  std::vector<ScheduledOutput> outputs;  // Plain.
  std::vector<PlannedState> states;      // But for their ports.
  int arm_count = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_SCHEDULE_H_
