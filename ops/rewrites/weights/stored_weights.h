#ifndef TARN_OPS_REWRITES_WEIGHTS_STORED_WEIGHTS_H_
#define TARN_OPS_REWRITES_WEIGHTS_STORED_WEIGHTS_H_

#include <optional>

#include "engine/graph/graph.h"
#include "ops/matmul/narrow/stored_matrix.h"

namespace tarn {

// The constants that a matrix of weights is computed from.
struct StoredWeights {
  // `var` is [depth, columns], or the reverse if `transposed`.
  static std::optional<StoredWeights> Of(Var* var, bool transposed);

  MatrixFormat format;
  Var* weights;
  Vars parameters = {};
};

// The constant that a Cast widens to `var`, or null.
Var* HalvesOf(const Var* var);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_WEIGHTS_STORED_WEIGHTS_H_
