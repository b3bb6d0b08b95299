// The geometry of a transposed convolution along one axis: tap k of input
// position i lands on output position i * stride + k * dilation - pad_begin.

#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_GEOMETRY_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_GEOMETRY_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ops/transposed_convolution/transposed_convolution.h"

namespace tarn {

// Not a WindowAxis, whose windows lie on the input: here they lie on the
// output. The default is an axis that changes nothing, to fill up a lower rank.
struct SpreadAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  // output - input * stride, which may be known while those two are open.
  int64_t surplus = 0;
};

struct Spread {
  absl::InlinedVector<SpreadAxis, 3> axes;
  // Whether no more than the axes' inputs and outputs is open.
  bool is_resolved = true;
};

// Checks the parameters, for an input and weights of equal rank. The outputs
// may come out below 1.
absl::StatusOr<Spread> ResolveSpread(const TransposedConvolution& op,
                                     DimsView input, DimsView weights);

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_GEOMETRY_H_
