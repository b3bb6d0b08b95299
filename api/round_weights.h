// Rounding a matrix of weights to integers, each row in blocks.

#ifndef TARN_API_ROUND_WEIGHTS_H_
#define TARN_API_ROUND_WEIGHTS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// real = (code - zero point) * scale. Codes and zero points are packed, and
// their rows are padded to whole blocks and whole bytes.
struct RoundedBlocks {
  Tensor codes;
  Tensor scales;  // [rows, blocks].
  Tensor zero_points;
};

// `rows` is a matrix of finite f32, aligned.
absl::StatusOr<RoundedBlocks> RoundBlocks(const Tensor& rows, int bits,
                                          int64_t block_size);

struct RoundedChannels {
  Tensor codes;  // In i8, around zero.
  Tensor scales;
};

// The same for a tensor with one scale for each index of its first axis.
absl::StatusOr<RoundedChannels> RoundChannels(const Tensor& filters);

}  // namespace tarn

#endif  // TARN_API_ROUND_WEIGHTS_H_
