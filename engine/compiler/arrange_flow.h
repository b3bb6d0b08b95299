// Finds what each step of a schedule depends on among the branches and loops.

#ifndef TARN_ENGINE_COMPILER_ARRANGE_FLOW_H_
#define TARN_ENGINE_COMPILER_ARRANGE_FLOW_H_

#include "engine/compiler/schedule.h"

namespace tarn {

// kNone for an operator that does not steer the run.
Flow::Kind FlowKindOf(const Op& op);

// Gives each step its `flow` and `arms`, and moves in front of each loop the
// steps that would do the same in every trip. Refuses a graph in which a tensor
// leaves an arm or a loop by another way than its Choose or its LoopEnd.
absl::Status ArrangeFlow(const Graph& graph, Schedule& schedule);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_ARRANGE_FLOW_H_
