// Fourier(x, axis[, length]): the discrete Fourier transform along an axis.
//
// The last axis holds a real number, or a real and an imaginary part. The
// signal is cut or filled with zeros to `length`, which is at most 2^24.

#ifndef TARN_OPS_SIGNAL_FOURIER_H_
#define TARN_OPS_SIGNAL_FOURIER_H_

#include "engine/graph/op.h"

namespace tarn {

struct Fourier {
  static constexpr absl::string_view kName = "Fourier";

  void Fields(FieldVisitor& visit) {
    visit("inverse", inverse);
    visit("one_sided", one_sided);
  }
  bool operator==(const Fourier&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  bool inverse = false;
  // The signal is real, and its spectrum just the first length / 2 + 1 bins.
  bool one_sided = false;
};

}  // namespace tarn

#endif  // TARN_OPS_SIGNAL_FOURIER_H_
