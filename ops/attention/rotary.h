// Rotary(x, cosines, sines): rotary position embedding. Pairs of the first
// features along x's last axis are turned as points of the plane.
//
// The angles' cosines and sines have one shape, which broadcasts to x's but for
// the last axis. That has an entry for each pair, or for each of its members.

#ifndef TARN_OPS_ATTENTION_ROTARY_H_
#define TARN_OPS_ATTENTION_ROTARY_H_

#include <cstdint>

#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/op.h"

namespace tarn {

struct Rotary {
  static constexpr absl::string_view kName = "Rotary";

  void Fields(FieldVisitor& visit) {
    visit("interleaved", interleaved);
    visit("features", features);
  }
  bool operator==(const Rotary&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // A pair is two neighbours, rather than one feature from each half.
  bool interleaved = false;
  // How many features turn, which is even; 0 for all.
  int64_t features = 0;
};

extern const KernelCandidate kRotaryKernel;

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_ROTARY_H_
