// Triangle(x, k): keeps one triangle of each matrix in the last two axes, and
// zeroes the rest. The triangle ends at, and includes, the diagonal that lies k
// columns right of the main one.

#ifndef TARN_OPS_INDEXING_TRIANGLE_H_
#define TARN_OPS_INDEXING_TRIANGLE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Triangle {
  static constexpr absl::string_view kName = "Triangle";

  bool upper = true;

  void Fields(FieldVisitor& visit) { visit("upper", upper); }
  bool operator==(const Triangle&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_TRIANGLE_H_
