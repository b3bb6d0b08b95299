// Elementwise operators that stay in bytes: what the planner makes of a float
// operator between Dequantize and Quantize.

#ifndef TARN_OPS_QUANTIZATION_BYTE_FUNCTIONS_H_
#define TARN_OPS_QUANTIZATION_BYTE_FUNCTIONS_H_

#include <cstdint>

#include "engine/graph/op.h"
#include "ops/activation/byte_range.h"
#include "ops/simd/quantization/byte_maps.h"

namespace tarn {

inline bool IsByte(DType dtype) {
  return dtype == DType::kU8 || dtype == DType::kI8;
}
inline DType ByteType(bool is_signed) {
  return is_signed ? DType::kI8 : DType::kU8;
}

absl::Status CheckBytes(absl::string_view role, const TensorDesc& desc);
absl::Status CheckByteRange(const ByteRange& range);

// Lookup(x, table): any function of one byte. The table has 256 of them, u8 or
// i8, and x's bits are the index: an i8 of -1 takes the last.
struct Lookup {
  static constexpr absl::string_view kName = "Lookup";
  static constexpr int64_t kEntries = 256;

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Lookup&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

// ByteArithmetic(a, b): the sum or the product of
//
//   float(a - a_zero_point) * a_factor  and  float(b - b_zero_point) *
//   b_factor,
//
// rounded to f32 at each step, and then to `range`. They broadcast.
struct ByteArithmetic {
  static constexpr absl::string_view kName = "ByteArithmetic";

  void Fields(FieldVisitor& visit);
  bool operator==(const ByteArithmetic&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  absl::Status CheckParameters(DType a, DType b) const;
  simd::Combination On(DType a, DType b) const;

  bool multiplies = false;
  int64_t a_zero_point = 0;
  float a_factor = 1;
  int64_t b_zero_point = 0;
  float b_factor = 1;
  ByteRange range = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_BYTE_FUNCTIONS_H_
