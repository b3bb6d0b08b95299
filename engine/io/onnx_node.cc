#include "engine/io/onnx_node.h"

#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<DType> DTypeFromOnnx(int64_t data_type) {
  const auto refuse = [](absl::string_view name) {
    return Unsupported("the element type ", name, " is not supported");
  };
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
    case 8:  return refuse("string");
    case 9:  return DType::kBool;
    case 10: return DType::kF16;
    case 11: return DType::kF64;
    case 12: return DType::kU32;
    case 13: return DType::kU64;
    case 14: return refuse("complex64");
    case 15: return refuse("complex128");
    case 16: return DType::kBF16;
    case 17: return refuse("float8e4m3fn");
    case 18: return refuse("float8e4m3fnuz");
    case 19: return refuse("float8e5m2");
    case 20: return refuse("float8e5m2fnuz");
    case 21: return refuse("uint4");
    case 22: return refuse("int4");
    case 23: return refuse("float4e2m1");
    case 24: return refuse("float8e8m0");
    case 25: return refuse("uint2");
    case 26: return refuse("int2");
    default: return refuse(absl::StrCat("number ", data_type));
  }
  // clang-format on
}

}  // namespace tarn
