// (x, [scale], [bias]), all f32: brings x to mean 0 and variance 1 over a run
// of axes, then scales and shifts it. Without the mean it is RMS normalization.
//
// The scale and the bias broadcast to x. They have its sizes along the run of
// axes, and size 1 along the others.

#ifndef TARN_OPS_NORMALIZATION_LAYER_NORM_H_
#define TARN_OPS_NORMALIZATION_LAYER_NORM_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct LayerNorm {
  static constexpr absl::string_view kName = "LayerNorm";

  void Fields(FieldVisitor& visit) {
    visit("first_axis", first_axis);
    visit("last_axis", last_axis);
    visit("epsilon", epsilon);
    visit("subtracts_mean", subtracts_mean);
    visit("has_scale", has_scale);
    visit("has_bias", has_bias);
  }
  bool operator==(const LayerNorm&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t first_axis = -1;
  int64_t last_axis = -1;
  float epsilon = 1e-5F;  // Added to the variance.
  bool subtracts_mean = true;
  bool has_scale = false;
  bool has_bias = false;
};

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_LAYER_NORM_H_
