// Copies bytes into the rows that a micro-kernel reads, in the type it takes.

#ifndef TARN_OPS_SIMD_QUANTIZATION_STAGING_H_
#define TARN_OPS_SIMD_QUANTIZATION_STAGING_H_

#include <cstddef>
#include <cstdint>

#include "engine/tensor/dtype.h"
#include "ops/simd/matmul/gemm.h"

namespace tarn::simd {

// A copy may write this many elements past the end of each run.
inline constexpr int64_t kStagingSlack = 16;

// Evenly spaced runs of bytes. Steps count bytes, and are not negative.
struct ByteRuns {
  const std::byte* from;
  int64_t from_step;
  std::byte* to;
  int64_t to_step;
  int64_t count;
  int64_t length;
};

// Reads nothing past the last run. `flip` is XORed into each byte.
using StageFunction = void (*)(const ByteRuns& runs, uint8_t flip);

// To u8 or i8; or to i16, by taking the bytes as unsigned.
StageFunction StagerFor(DType to);

// sums[i] = the sum of the elements in row i of a, which are u8, i8, or i16
// that came from bytes.
void SumRows(DType dtype, const Gemm& a, int32_t* sums);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_STAGING_H_
