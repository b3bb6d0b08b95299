// What is known of a tensor before it exists.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_TENSOR_TENSOR_DESC_H_
#define TARN_ENGINE_TENSOR_TENSOR_DESC_H_

#include <optional>
#include <string>

#include "engine/tensor/tensor.h"

namespace tarn {

struct TensorDesc {
  // Everything is known.
  static TensorDesc Of(const Tensor& tensor) {
    return {tensor.dtype(), tensor.dims(), tensor};
  }

  bool is_static() const { return shape && IsStatic(*shape); }

  DType dtype = DType::kF32;

  // Absent while even the rank is unknown. Dimensions may be open.
  std::optional<Dims> shape = std::nullopt;

  // The elements, for a constant and for small results of shape arithmetic.
  std::optional<Tensor> value = std::nullopt;

  // Instead of `value`, for a small i64 tensor that is known in part, such as
  // the shape of an unbound tensor. Its unknown elements are open dimensions.
  // A comparison of such a list has one too, with 0 and 1 for its bools.
  std::optional<Tensor> partial_value = std::nullopt;
};

// "f32[batch,3,?,?]", or "f32[*]" while the rank is unknown.
inline std::string ToString(const TensorDesc& desc,
                            absl::Span<const std::string> dim_names = {}) {
  return Name(desc.dtype) +
         (desc.shape ? ToString(*desc.shape, dim_names) : "[*]");
}

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_TENSOR_DESC_H_
