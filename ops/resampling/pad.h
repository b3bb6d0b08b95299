// Pad(x, pads[, value[, axes]]): grows x at both ends of the listed axes, by
// default all. `pads` holds all starts and then all ends; a negative one crops,
// before anything is added. `value` is one element, by default 0.

#ifndef TARN_OPS_RESAMPLING_PAD_H_
#define TARN_OPS_RESAMPLING_PAD_H_

#include "engine/graph/op.h"

namespace tarn {

struct Pad {
  static constexpr absl::string_view kName = "Pad";

  // What lies to the right of "abc".
  enum class Mode : uint8_t {
    kConstant,   // The value.
    kReflect,    // "babc..."
    kEdge,       // "cccc..."
    kWrap,       // "abca..."
    kSymmetric,  // "cbaa..."
  };
  static constexpr const char* kModeNames[] = {"constant", "reflect", "edge",
                                               "wrap", "symmetric"};

  Mode mode = Mode::kConstant;

  void Fields(FieldVisitor& visit) { visit("mode", mode, kModeNames); }
  bool operator==(const Pad&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_PAD_H_
