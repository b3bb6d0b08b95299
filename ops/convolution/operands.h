// The rules that all kinds of convolution share.

#ifndef TARN_OPS_CONVOLUTION_OPERANDS_H_
#define TARN_OPS_CONVOLUTION_OPERANDS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "engine/base/status.h"
#include "engine/graph/inference.h"

namespace tarn {

// One rank, with one to three spatial axes.
inline absl::Status CheckConvolutionRanks(const TensorDesc& x,
                                          const TensorDesc& weights,
                                          int64_t groups) {
  TARN_RETURN_IF_ERROR(CheckRank("the weights", weights, 3, 5));
  if (groups < 1) return Invalid("groups must be at least 1, not ", groups);
  if (!weights.shape) return absl::OkStatus();
  const int rank = static_cast<int>(weights.shape->size());
  return CheckRank("the input", x, rank, rank);
}

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_OPERANDS_H_
