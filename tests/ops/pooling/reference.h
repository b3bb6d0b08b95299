// Pooling in float64, straight from the rules of docs/pooling.md. It shares no
// code with the operators: only their parameter structs.

#ifndef TARN_TESTS_OPS_POOLING_REFERENCE_H_
#define TARN_TESTS_OPS_POOLING_REFERENCE_H_

#include <optional>
#include <vector>

#include "engine/tensor/tensor.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/pooling.h"

namespace tarn::test {

struct ReferenceResult {
  // The values, and the indices if the operator has them.
  std::vector<Tensor> outputs;
  // The gradient of x, if that of the values was given.
  std::optional<Tensor> dx;
};

// Nothing if the windows do not fit.
std::optional<ReferenceResult> Reference(const Pooling& op, const Tensor& x,
                                         const Tensor* dy = nullptr);
std::optional<ReferenceResult> Reference(const AdaptivePooling& op,
                                         const Tensor& x,
                                         const Tensor* dy = nullptr);

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_POOLING_REFERENCE_H_
