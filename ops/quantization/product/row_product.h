#ifndef TARN_OPS_QUANTIZATION_PRODUCT_ROW_PRODUCT_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_ROW_PRODUCT_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/compiler/kernel_candidate.h"
#include "ops/quantization/product/packed_bytes.h"

namespace tarn {

// A kernel that multiplies the rows of its first input, which run along `axis`:
// an IntegerMatMul, or a pointwise convolution. Without `packed`, which is in
// the form of `weights`, it packs a MatMul's right factor at each run.
std::unique_ptr<Kernel> MakeRowProduct(const KernelQuery& query, int axis,
                                       const PackedBytes& weights,
                                       std::optional<Tensor> packed);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_ROW_PRODUCT_H_
