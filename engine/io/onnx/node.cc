#include "engine/io/onnx/node.h"

#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<DType> DTypeFromOnnx(int64_t data_type) {
  // clang-format off
  switch (data_type) {
    case 0:  return Invalid("the element type is undefined");
    case 1:  return DType::kF32;
    case 2:  return DType::kU8;
    case 3:  return DType::kI8;
    case 4:  return DType::kU16;
    case 5:  return DType::kI16;
    case 6:  return DType::kI32;
    case 7:  return DType::kI64;
    case 9:  return DType::kBool;
    case 10: return DType::kF16;
    case 11: return DType::kF64;
    case 12: return DType::kU32;
    case 13: return DType::kU64;
    case 16: return DType::kBF16;
    default: break;
  }
  // clang-format on
  return Unsupported("the element type ", ForeignOnnxTypeName(data_type),
                     " is not supported");
}

std::optional<PackedIntegers> PackedOnnxType(int64_t data_type) {
  if (data_type == 21 || data_type == 22) return {{4, data_type == 22}};
  if (data_type == 25 || data_type == 26) return {{2, data_type == 26}};
  return std::nullopt;
}

std::string ForeignOnnxTypeName(int64_t data_type) {
  // clang-format off
  switch (data_type) {
    case 8:  return "string";
    case 14: return "complex64";
    case 15: return "complex128";
    case 17: return "float8e4m3fn";
    case 18: return "float8e4m3fnuz";
    case 19: return "float8e5m2";
    case 20: return "float8e5m2fnuz";
    case 21: return "uint4";
    case 22: return "int4";
    case 23: return "float4e2m1";
    case 24: return "float8e8m0";
    case 25: return "uint2";
    case 26: return "int2";
    default: return absl::StrCat("number ", data_type);
  }
  // clang-format on
}

}  // namespace tarn
