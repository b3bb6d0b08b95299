// The i64 index of the largest or the smallest element along an axis. A NaN
// wins either way.

#ifndef TARN_OPS_REDUCTION_ARG_REDUCE_H_
#define TARN_OPS_REDUCTION_ARG_REDUCE_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct ArgReduce {
  static constexpr absl::string_view kName = "ArgReduce";

  enum class Mode : uint8_t { kMax, kMin };
  static constexpr const char* kModeNames[] = {"max", "min"};

  void Fields(FieldVisitor& visit) {
    visit("mode", mode, kModeNames);
    visit("axis", axis);
    visit("keep_dims", keep_dims);
    visit("last_of_ties", last_of_ties);
  }
  bool operator==(const ArgReduce&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Mode mode = Mode::kMax;
  int64_t axis = 0;
  bool keep_dims = true;
  bool last_of_ties = false;  // If not, the first.
};

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_ARG_REDUCE_H_
