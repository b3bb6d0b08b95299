// What an integer product does with its exact i32 sums, to which it has added
// `bias`, an i32 for each output channel (or column):
//
//   kSums    y = sum
//   kFloats  y = activation(value + residual)
//   kBytes   y = table[with_residual(range.Round(value), residual)]
//
// where value = float(sum) * scale + shift, rounded after each step. `scale`
// and `shift` are f32, with one element or one for each channel. `residual` has
// the output's shape, and `table` is that of a Lookup. The inputs that the
// flags announce follow the operator's own four, in the order of the flags.

#ifndef TARN_OPS_QUANTIZATION_INTEGER_EPILOGUE_H_
#define TARN_OPS_QUANTIZATION_INTEGER_EPILOGUE_H_

#include <cstdint>
#include <optional>

#include "engine/graph/op.h"
#include "ops/activation/activation.h"
#include "ops/quantization/byte_functions.h"

namespace tarn {

// The inputs that every integer product starts with.
enum IntegerOperand : uint8_t { kLeft, kRight, kLeftZero, kRightZero };

struct IntegerEpilogue {
  enum class Result : uint8_t { kSums, kFloats, kBytes };

  void Fields(FieldVisitor& visit);
  bool operator==(const IntegerEpilogue&) const = default;

  // Positions among the operator's inputs, for those that are present.
  static constexpr int kBiasIndex = kRightZero + 1;
  int scale_index() const { return kBiasIndex + (bias ? 1 : 0); }
  int shift_index() const { return scale_index() + (scale ? 1 : 0); }
  int residual_index() const { return shift_index() + (shift ? 1 : 0); }
  int table_index() const { return residual_index() + (residual ? 1 : 0); }
  int input_count() const { return table_index() + (table ? 1 : 0); }

  bool activates() const { return activation.kind != Activation::Kind::kNone; }

  // The type before the residual and the table.
  DType first_type() const;

  // Checks its inputs against the output, whose `channels` may be open, and
  // gives the output's type.
  absl::StatusOr<DType> Check(Descs inputs, const std::optional<Dims>& shape,
                              int64_t channels) const;

  // For the plain hooks: writes the output element at `index`, in `channel`.
  void FinishElement(const RunArgs& args, uint32_t sum, int64_t channel,
                     int64_t index) const;

  Result result = Result::kSums;
  bool bias = false;
  bool scale = false;
  bool shift = false;
  bool residual = false;
  bool table = false;
  Activation activation = {};
  ByteRange range = {};
  ByteArithmetic with_residual = {};
};

// An element of u8 or i8.
inline int32_t ByteAt(const TensorView& bytes, int64_t index) {
  return bytes.dtype == DType::kI8 ? bytes.as<int8_t>()[index]
                                   : bytes.as<uint8_t>()[index];
}

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_INTEGER_EPILOGUE_H_
