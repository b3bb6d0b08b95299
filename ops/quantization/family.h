#ifndef TARN_OPS_QUANTIZATION_FAMILY_H_
#define TARN_OPS_QUANTIZATION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the quantized operators, with their kernels.
void AddQuantizationFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry QuantizeEntry();
Catalog::Entry DequantizeEntry();
Catalog::Entry DynamicQuantizeEntry();
Catalog::Entry IntegerMatMulEntry();

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_FAMILY_H_
