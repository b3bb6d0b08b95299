// The parts of inference that Pooling and AdaptivePooling share.

#ifndef TARN_OPS_POOLING_CHECKS_H_
#define TARN_OPS_POOLING_CHECKS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/tensor/tensor_desc.h"
#include "ops/pooling/axes.h"
#include "ops/pooling/pooling.h"
#include "ops/pooling/problem.h"

namespace tarn::pooling {

inline constexpr DType kFloatTypes[] = {DType::kF32, DType::kF64, DType::kF16,
                                        DType::kBF16};

// Checks all of `op` but its windows, and that it suits `x`.
absl::Status CheckModeAndInput(const Pooling& op, const TensorDesc& x);

// The spatial sizes of an input that passed that check. They are open where the
// rank is unknown, and absent if even their number is.
std::optional<Dims> SpatialSizes(const Pooling& op, const TensorDesc& x);

// The values, and the indices if there are any, given their spatial sizes.
DescList Outputs(const Pooling& op, const TensorDesc& x, DimsView sizes);

double Flops(const Problem& problem);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_CHECKS_H_
