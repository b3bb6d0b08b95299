#ifndef TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_

#include "ops/matmul/panels.h"
#include "ops/simd/quantization/byte_tiles.h"

namespace tarn {

// On the micro-kernel for factors of bytes that multiplies so.
Panels BytePanels(const Target& target, simd::ByteMultiply how,
                  int64_t columns);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_MICRO_KERNEL_H_
