// Frames(x, step, length): the stretches of x, [N, samples, C], that start
// `step` apart and fit whole, as [N, frames, length, C].

#ifndef TARN_OPS_SIGNAL_FRAMES_H_
#define TARN_OPS_SIGNAL_FRAMES_H_

#include "engine/graph/op.h"

namespace tarn {

struct Frames {
  static constexpr absl::string_view kName = "Frames";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Frames&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_SIGNAL_FRAMES_H_
