// NumPy makes f64 and i64 unless it is told otherwise, so an input often has
// the right values in a type of another width. Those are converted. Any other
// difference (integers for floats, say) more likely means the wrong data.

#ifndef TARN_TOOLS_FILES_CONVERSION_H_
#define TARN_TOOLS_FILES_CONVERSION_H_

#include "absl/status/statusor.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Whether both are float types, or both are integer types.
constexpr bool IsConvertible(DType from, DType to) {
  return (IsFloat(from) && IsFloat(to)) || (IsInteger(from) && IsInteger(to));
}

// Floats are rounded. Refuses an integer that would change, and a finite float
// that would not stay finite.
absl::StatusOr<Tensor> Convert(const Tensor& tensor, DType dtype);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_CONVERSION_H_
