// Interleave(x): moves phases from the channels into space, and crops the ends.
// With one spatial axis, of which there may be three:
//
//   y[n, m, q * stride + phase] = x[n, phase * M + m, q]
//
// Unlike reshapes, a transpose and a slice, it takes a single copy, which may
// go straight into a Concat's output.

#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_INTERLEAVE_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_INTERLEAVE_H_

#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/op.h"

namespace tarn {

struct Interleave {
  static constexpr absl::string_view kName = "Interleave";

  void Fields(FieldVisitor& visit);
  bool operator==(const Interleave&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  // Takes any strides.
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // One for each spatial axis. Phases are in row-major order.
  Dims strides = {};
  // How many of the last pixel's phases each axis drops; less than its stride.
  Dims crops = {};
};

extern const KernelCandidate kInterleaveView;
extern const KernelCandidate kInterleaveCopy;

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_INTERLEAVE_H_
