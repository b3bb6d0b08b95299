#include "ops/quantization/family.h"

#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/kernels.h"
#include "ops/quantization/quantize.h"

namespace tarn {

void AddQuantizationFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {{Quantize{}, {kConvertQuantized}},
                            {Dequantize{}, {kConvertQuantized}},
                            {DynamicQuantize{}, {kConvertQuantized}},
                            {IntegerMatMul{}, {kBytePanels}}});
}

}  // namespace tarn
