// ONNX Runtime's products of bytes, around an IntegerMatMul.

#ifndef TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_PRODUCTS_H_
#define TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_PRODUCTS_H_

#include "engine/io/onnx/node.h"

namespace tarn {

struct QuantizedFactor {
  Var* bytes;
  Var* scale;
  Var* zero_point;  // Null for 0.
};

// The product of the reals that `a` and `b` stand for, plus `bias` unless that
// is null. The steps are those that quantize_dynamic writes for a MatMul.
Var* MultiplyToFloats(GraphBuilder& builder, const QuantizedFactor& a,
                      const QuantizedFactor& b, Var* bias);

absl::StatusOr<Vars> ImportDynamicQuantizeMatMul(OnnxNode& node);
absl::StatusOr<Vars> ImportMatMulIntegerToFloat(OnnxNode& node);
absl::StatusOr<Vars> ImportQGemm(OnnxNode& node);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_PRODUCTS_H_
