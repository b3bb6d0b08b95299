// An Einsum's equation, resolved against its operands' shapes. Every axis gets
// a label, which is a small number: an ellipsis stands for labels of its own.

#ifndef TARN_OPS_EINSUM_EQUATION_H_
#define TARN_OPS_EINSUM_EQUATION_H_

#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "engine/tensor/shape.h"

namespace tarn {

struct Equation {
  static constexpr int kMaxOperands = 32;
  // The ellipsis's, then the capitals, then the small letters.
  static constexpr int kLabelCount = kMaxRank + 2 * 26;

  // One list for each operand.
  using Lists = absl::InlinedVector<Dims, kMaxOperands>;

  // `text` holds character codes. Allocates only to report an error.
  static absl::StatusOr<Equation> Resolve(DimsView text, const Lists& shapes);

  Dims SizesOf(DimsView labels) const;

  Lists operands;
  Dims output;
  // By label, after broadcasting. One that does not occur has size 1.
  std::array<int64_t, kLabelCount> sizes = {};
};

}  // namespace tarn

#endif  // TARN_OPS_EINSUM_EQUATION_H_
