// The gradients of max and average pools, in the floating-point types:
//
//   PoolingBackward(x, dy [, indices]) -> dx
//   AdaptivePoolingBackward(x, dy [, indices]) -> dx
//
// The third input follows if `forward.indices` is kPlane. Without it a max pool
// finds its maxima in x again.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_POOLING_BACKWARD_H_
#define TARN_OPS_POOLING_BACKWARD_H_

#include "engine/graph/op.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/pooling.h"

namespace tarn {

struct PoolingBackward {
  static constexpr absl::string_view kName = "PoolingBackward";

  Pooling forward = {};

  void Fields(FieldVisitor& visit) { forward.Fields(visit); }
  bool operator==(const PoolingBackward&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

struct AdaptivePoolingBackward {
  static constexpr absl::string_view kName = "AdaptivePoolingBackward";

  // The size is dy's. `forward.output_size` may be empty, or else must agree.
  AdaptivePooling forward = {};

  void Fields(FieldVisitor& visit) { forward.Fields(visit); }
  bool operator==(const AdaptivePoolingBackward&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_POOLING_BACKWARD_H_
