#include "ops/quantization/family.h"

#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/kernels.h"
#include "ops/quantization/quantize.h"

namespace tarn {

Catalog::Entry QuantizeEntry() { return {Quantize{}, {kConvertQuantized}}; }

Catalog::Entry DequantizeEntry() { return {Dequantize{}, {kConvertQuantized}}; }

Catalog::Entry DynamicQuantizeEntry() {
  return {DynamicQuantize{}, {kConvertQuantized}};
}

Catalog::Entry IntegerMatMulEntry() { return {IntegerMatMul{}, {kBytePanels}}; }

void AddQuantizationFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {QuantizeEntry(), DequantizeEntry(),
                            DynamicQuantizeEntry(), IntegerMatMulEntry()});
}

}  // namespace tarn
