// Questions that several groups of rewrites ask about a constant operand. A var
// that is no constant fails them all.

#ifndef TARN_OPS_REWRITES_CONSTANTS_H_
#define TARN_OPS_REWRITES_CONSTANTS_H_

#include "absl/functional/function_ref.h"
#include "engine/graph/graph.h"

namespace tarn {

bool AllElements(const Var* var, absl::FunctionRef<bool(double)> test);

bool IsFiniteConstant(const Var* var);

// Whether `var` broadcasts to `shape`, and varies along no other axis of it
// than `channel_axis`.
bool IsPerChannel(const Var* var, DimsView shape, int channel_axis);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_CONSTANTS_H_
