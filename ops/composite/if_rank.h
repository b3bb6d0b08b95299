// For a mapping whose steps depend on a rank, which may be known only once the
// inputs are bound: after a Squeeze without axes, say.

#ifndef TARN_OPS_COMPOSITE_IF_RANK_H_
#define TARN_OPS_COMPOSITE_IF_RANK_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/graph/branch.h"
#include "engine/graph/builder.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/shape.h"

namespace tarn {

// The rank of `x`, as an i64[1].
inline Var* RankOf(GraphBuilder& builder, Var* x) {
  return builder.Apply(Shape{}, {builder.Apply(Shape{}, {x})});
}

// `steps(x)` if `judged` has this rank, and otherwise `x`.
inline Var* IfRank(GraphBuilder& builder, Var* judged, int64_t rank, Var* x,
                   absl::FunctionRef<Var*(Var*)> steps) {
  if (judged->desc.shape) {
    return std::ssize(*judged->desc.shape) == rank ? steps(x) : x;
  }
  Var* has_it = builder.Apply(Elemwise{Elemwise::Mode::kEqual},
                              {RankOf(builder, judged), builder.Ints({rank})});
  return builder.Apply(Choose{},
                       {has_it, steps(builder.Apply(Guard{}, {has_it, x})), x});
}

}  // namespace tarn

#endif  // TARN_OPS_COMPOSITE_IF_RANK_H_
