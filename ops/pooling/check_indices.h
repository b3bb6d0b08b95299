// A max pool's indices come back in a tensor, so they may hold anything.

#ifndef TARN_OPS_POOLING_CHECK_INDICES_H_
#define TARN_OPS_POOLING_CHECK_INDICES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "engine/base/status.h"
#include "engine/tensor/tensor.h"
#include "ops/pooling/options.h"

namespace tarn::pooling {

// Refuses a dense tensor of indices unless all are kNoIndex or below `limit`.
inline absl::Status CheckIndices(const TensorView& indices, int64_t limit) {
  const int64_t count = indices.size();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = indices.as<int64_t>()[i];
    if (index < kNoIndex || index >= limit) {
      return Invalid("index ", index, ", at position ", i,
                     " of the indices, is out of range: it must be -1 or from 0"
                     " to ",
                     limit - 1);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_CHECK_INDICES_H_
