// Fold(columns, image_shape, window): adds up overlapping patches into an
// image. `columns` is f32 [N, C * taps of the window, positions of the window],
// and the result is [N, C, image_shape...], with 1 to 3 spatial axes.

#ifndef TARN_OPS_INDEXING_FOLD_H_
#define TARN_OPS_INDEXING_FOLD_H_

#include "engine/graph/op.h"

namespace tarn {

struct Fold {
  static constexpr absl::string_view kName = "Fold";

  // As for a convolution over the image.
  Dims strides = {};
  Dims dilations = {};
  Dims pads = {};

  void Fields(FieldVisitor& visit) {
    visit("strides", strides);
    visit("dilations", dilations);
    visit("pads", pads);
  }
  bool operator==(const Fold&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_FOLD_H_
