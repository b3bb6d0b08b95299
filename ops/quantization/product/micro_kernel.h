#ifndef TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_

#include "engine/tensor/dtype.h"
#include "ops/matmul/panels.h"

namespace tarn {

// The type in which a dot product takes the left factor; see byte_tiles.h.
constexpr DType LeftType(DotProduct dot) {
  return dot == DotProduct::kNone   ? DType::kI16
         : dot == DotProduct::kVnni ? DType::kU8
                                    : DType::kI8;
}

// On the fastest micro-kernel that the target has for factors of bytes.
Panels BytePanels(const Target& target, int64_t columns);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_
