// The first part of an integer product's output stage: from exact sums to the
// type of the result.
//
//   i32    sum
//   f32    float(sum) * scale + shift, rounded after each step
//   bytes  that, through a ByteRange

#ifndef TARN_OPS_SIMD_QUANTIZATION_SUM_OUTPUT_H_
#define TARN_OPS_SIMD_QUANTIZATION_SUM_OUTPUT_H_

#include <cstddef>
#include <cstdint>

#include "engine/tensor/dtype.h"
#include "ops/activation/byte_range.h"

namespace tarn::simd {

struct SumOutput {
  std::byte* At(int64_t row, int64_t column) const {
    return data + (row * stride + column) * SizeOf(dtype);
  }

  DType dtype;
  ByteRange range;
  // One for each column, and a vector more. Without `shifts` none is added.
  const float* scales;
  const float* shifts;
  std::byte* data;  // Row 0, column 0.
  int64_t stride;
};

// Sums as a tile leaves them: aligned rows of whole vectors.
struct SumBlock {
  int32_t* sums;
  int64_t width;
  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
};

void StoreSums(const SumBlock& block, const SumOutput& output);

// sums[row][column] -= of_rows[row] * of_columns[column], over the whole width.
void SubtractProducts(const SumBlock& block, const int32_t* of_rows,
                      const int32_t* of_columns);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_SUM_OUTPUT_H_
