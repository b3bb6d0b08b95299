// DeformedPatches(x, offsets, window): what a convolution's taps would see, if
// each were moved by its own offsets. Values between pixels are interpolated
// linearly, and those outside are zero.
//
// x is [N, C, ...], and the offsets [N, groups * taps * axes, positions...].
// The result is [N, C, taps, positions...].

#ifndef TARN_OPS_CONVOLUTION_DEFORMED_PATCHES_H_
#define TARN_OPS_CONVOLUTION_DEFORMED_PATCHES_H_

#include "engine/graph/op.h"

namespace tarn {

struct DeformedPatches {
  static constexpr absl::string_view kName = "DeformedPatches";

  void Fields(FieldVisitor& visit);
  bool operator==(const DeformedPatches&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Dims strides = {};
  Dims dilations = {};
  Dims pads = {};
  int64_t groups = 1;  // Of channels that share their offsets.
};

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_DEFORMED_PATCHES_H_
