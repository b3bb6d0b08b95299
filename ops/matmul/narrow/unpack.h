// Unpack(bytes): the integers of 2, 4 or 8 bits that a u8 tensor of any shape
// holds, from the lowest bits of its first byte on, each as a u8 or an i8.

#ifndef TARN_OPS_MATMUL_NARROW_UNPACK_H_
#define TARN_OPS_MATMUL_NARROW_UNPACK_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct Unpack {
  static constexpr absl::string_view kName = "Unpack";

  void Fields(FieldVisitor& visit) {
    visit("bits", bits);
    visit("is_signed", is_signed);
    visit("dims", dims);
    visit("row_padding", row_padding);
  }
  bool operator==(const Unpack&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // How many integers lie between the starts of two rows.
  int64_t pitch() const {
    return (dims.empty() ? 1 : dims.back()) + row_padding;
  }
  // What makes every integer unsigned.
  int offset() const { return is_signed ? 1 << (bits - 1) : 0; }
  // The one at `index` among all that are stored, plus that offset.
  int UnsignedAt(const uint8_t* bytes, int64_t index) const {
    const auto bit = static_cast<uint64_t>(index * bits);
    return (bytes[bit / 8] >> (bit % 8) & ((1 << bits) - 1)) ^ offset();
  }

  int64_t bits = 4;
  bool is_signed = false;
  Dims dims = {};  // Of the result.
  // Integers that are skipped after each row along the last axis.
  int64_t row_padding = 0;
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_UNPACK_H_
