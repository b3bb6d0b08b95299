// Operators that find an unforeseeable number of things. Each has room for the
// most that it can find, and gives their count as its last output, an i64[1].
// What lies past the count is unspecified, and FoundPart cuts it off. So their
// own shapes follow from their inputs', like any other operator's.

#ifndef TARN_OPS_INDEXING_FIND_H_
#define TARN_OPS_INDEXING_FIND_H_

#include "engine/graph/op.h"

namespace tarn {

// FindNonZero(x): a row with the position of each element that is not zero.
struct FindNonZero {
  static constexpr absl::string_view kName = "FindNonZero";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const FindNonZero&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

// FindUnique(x), of the slices along an axis: where each distinct one first
// occurs, how often it occurs, and for every slice which of them it is. NaN
// equals NaN, and is last.
struct FindUnique {
  static constexpr absl::string_view kName = "FindUnique";

  void Fields(FieldVisitor& visit) {
    visit("sorted", sorted);
    visit("axis", axis);
  }
  bool operator==(const FindUnique&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  bool sorted = true;  // Otherwise they come as they first occur.
  int64_t axis = 0;
};

// The first `count` items of `all`.
Var* FoundPart(GraphBuilder& builder, Var* all, Var* count);

// The rows that FindNonZero finds.
Var* NonZeroPositions(GraphBuilder& builder, Var* x);

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_FIND_H_
