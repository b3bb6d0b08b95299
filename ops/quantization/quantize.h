// Between f32 and the integers that stand for it:
// real = (integer - zero_point) * scale.
//
// A scale or zero point is one element for the whole tensor, or a vector along
// `axis`. With a `block_size` it has x's shape instead, but along `axis` one
// element serves that many of x.

#ifndef TARN_OPS_QUANTIZATION_QUANTIZE_H_
#define TARN_OPS_QUANTIZATION_QUANTIZE_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

// Quantize(x, scale, zero_point): to the zero point's type, of 8 or 16 bits.
// Ties go to the even number, and results stop at the type's limits.
struct Quantize {
  static constexpr absl::string_view kName = "Quantize";

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("block_size", block_size);
  }
  bool operator==(const Quantize&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t axis = 1;
  int64_t block_size = 0;
};

// Dequantize(x, scale, zero_point): from integers of 8 or 16 bits, or i32.
struct Dequantize {
  static constexpr absl::string_view kName = "Dequantize";

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("block_size", block_size);
  }
  bool operator==(const Dequantize&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t axis = 1;
  int64_t block_size = 0;
};

// DynamicQuantize(x) gives x in u8, and the scale and zero point under which
// 0 to 255 just cover x and zero.
struct DynamicQuantize {
  static constexpr absl::string_view kName = "DynamicQuantize";

  void Fields(FieldVisitor& visit) {
    visit("per_item", per_item);
    visit("symmetric", symmetric);
  }
  bool operator==(const DynamicQuantize&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // Each item along the first axis has its own, so those two are vectors.
  bool per_item = false;
  // Zero is 128, and the largest magnitude 127 steps from it.
  bool symmetric = false;
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_QUANTIZE_H_
