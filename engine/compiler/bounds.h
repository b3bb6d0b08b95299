// The largest shape of each tensor whose sizes are known only in the run.
//
// It comes from ordinary inference on the largest inputs, shape arithmetic
// included. That is an estimate, since a size may grow as another shrinks, so a
// run checks each size against its bound. Where inference has nothing to go by,
// as for a Range up to a predicted length, a default stands in.

#ifndef TARN_ENGINE_COMPILER_BOUNDS_H_
#define TARN_ENGINE_COMPILER_BOUNDS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "engine/graph/graph.h"
#include "engine/runtime/plan.h"

namespace tarn {

using MaxDims = std::map<std::string, int64_t>;

// Whether a run has to find the sizes of the node's outputs, or check them.
bool HasRunTimeSizes(const Node& node);

// The name by which MaxDims bounds an open dimension of a graph's input.
std::string NameOfInputBound(const Graph& graph, const Var* input, size_t axis);

class Bounds {
 public:
  // Those of a graph that is all static.
  Bounds() = default;

  // Every open dimension of an input must be among `max_dims`.
  static absl::StatusOr<Bounds> Find(const Graph& graph,
                                     const MaxDims& max_dims);

  // Static, and with the value that the largest inputs give it, if it is small.
  const TensorDesc& Largest(const Var* var) const;
  std::vector<TensorDesc> LargestInputs(const Node& node) const;

  // Whether inference accepts the node's largest inputs and gives its largest
  // outputs. Kernels are chosen and prepared on no others.
  bool IsConsistent(const Node& node) const {
    return !guessed_.contains(&node);
  }

  // For a var that is not static.
  const BoundedShape& ShapeOf(const Var* var) const {
    return shapes_.at(var->id);
  }

  int64_t least_scratch() const { return least_scratch_; }

 private:
  friend class BoundFinder;

  std::vector<std::optional<TensorDesc>> largest_;  // By var.
  std::map<int, BoundedShape> shapes_;
  absl::flat_hash_set<const Node*> guessed_;
  int64_t least_scratch_ = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_BOUNDS_H_
