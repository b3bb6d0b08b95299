// Common subexpression elimination for arithmetic on sizes and indices.
// Exporters repeat it in every layer, and where sizes stay open it does not
// fold.

#ifndef TARN_ENGINE_COMPILER_COMMON_STEPS_H_
#define TARN_ENGINE_COMPILER_COMMON_STEPS_H_

#include <map>
#include <string>
#include <vector>

#include "engine/graph/builder.h"

namespace tarn {

// For a graph that names its open sizes, and has no branches or loops.
class CommonSteps {
 public:
  // As builder.ApplyAll, but gives an earlier step's results if they are equal.
  absl::StatusOr<Vars> Apply(GraphBuilder& builder, const Op& op,
                             VarsView inputs);

 private:
  struct Known {
    Op op;
    Vars results;
  };

  std::multimap<std::string, Known> by_inputs_;
  std::map<std::string, Var*> lists_of_sizes_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_COMMON_STEPS_H_
