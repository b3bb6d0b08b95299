// Elementwise functions from bytes to bytes. In their blocks the output's step
// is 1 and each input's is 0 or 1. The output may be one of the inputs.

#ifndef TARN_OPS_SIMD_QUANTIZATION_BYTE_MAPS_H_
#define TARN_OPS_SIMD_QUANTIZATION_BYTE_MAPS_H_

#include <array>
#include <cstdint>

#include "ops/activation/byte_range.h"
#include "ops/simd/elementwise/block.h"

namespace tarn::simd {

// Stands for float(byte - zero_point) * factor.
struct ByteTerm {
  bool is_signed;
  int64_t zero_point;
  float factor;
};

struct Combination {
  bool multiplies;  // Else it adds.
  std::array<ByteTerm, 2> terms;
  ByteRange result;
};

void Combine(const Combination& how, const ElementBlock& block);

// output = table[input], with the input's bits as an unsigned index.
void LookUp(const uint8_t* table, const ElementBlock& block);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_BYTE_MAPS_H_
