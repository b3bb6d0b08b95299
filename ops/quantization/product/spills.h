// How x86 without VNNI comes to use its faster product of bytes, exactly.
//
// That instruction saturates where two neighbouring weights are large and of
// one sign; see ByteMultiply::kPairs. In trained layers few are. The second of
// each such pair leaves its panel for a short list, whose products are added
// afterwards. A spill is one vector of that list.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_SPILLS_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_SPILLS_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "ops/matmul/panels.h"
#include "ops/simd/quantization/byte_tiles.h"

namespace tarn {

inline constexpr int64_t kPairGroup =
    simd::DepthGroup(simd::ByteMultiply::kPairs);

// How many these matrices make, or -1 if it is so many that widening is faster.
int64_t CountSpills(const Panels& panels, int64_t matrices,
                    absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at);

// The layout of the list: the spills' weights, their depths, and where those of
// each vector of columns start.
struct SpillTable {
  int64_t bytes() const;

  const int8_t* Weights(const std::byte* table, int64_t spill) const {
    return reinterpret_cast<const int8_t*>(table) + spill * lanes * kPairGroup;
  }
  const int32_t* Depths(const std::byte* table) const {
    return reinterpret_cast<const int32_t*>(Weights(table, count));
  }
  const int32_t* Starts(const std::byte* table) const {
    return Depths(table) + count;
  }

  // Moves the spills out of the packed matrices, into `table`.
  void Extract(const Panels& panels, std::byte* packed, std::byte* table) const;

  // A packed file may be forged, and these are the only indices in one.
  bool IsSound(const std::byte* table) const;

  int64_t count = 0;
  int64_t vectors = 0;  // Of columns, over all matrices.
  int64_t lanes = 0;
  int64_t depth = 0;  // Of a packed column.
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_SPILLS_H_
