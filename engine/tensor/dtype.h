// Element types, and the way from one to code that is written for all.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_TENSOR_DTYPE_H_
#define TARN_ENGINE_TENSOR_DTYPE_H_

#include <cstdint>
#include <type_traits>

#include "engine/tensor/half.h"

namespace tarn {

enum class DType : uint8_t {
  kF32,
  kF64,
  kF16,
  kBF16,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kBool,  // One byte, 0 or 1.
};

inline constexpr const char* kDTypeNames[] = {
    "f32", "f64", "f16", "bf16", "i8",  "i16", "i32",
    "i64", "u8",  "u16", "u32",  "u64", "bool"};

constexpr const char* Name(DType dtype) {
  return kDTypeNames[static_cast<int>(dtype)];
}

constexpr bool IsFloat(DType dtype) { return dtype <= DType::kBF16; }
constexpr bool IsHalf(DType dtype) {
  return dtype == DType::kF16 || dtype == DType::kBF16;
}
constexpr bool IsInteger(DType dtype) {
  return !IsFloat(dtype) && dtype != DType::kBool;
}

// Calls `visit` with a zero of the C++ type that holds `dtype`:
//   VisitDType(x.dtype, [&]<class T>(T) { Negate(x.as<T>(), n); });
template <class Visitor>
constexpr decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  // clang-format off
  switch (dtype) {
    case DType::kF32:  return visit(float{});
    case DType::kF64:  return visit(double{});
    case DType::kF16:  return visit(Float16{});
    case DType::kBF16: return visit(BFloat16{});
    case DType::kI8:   return visit(int8_t{});
    case DType::kI16:  return visit(int16_t{});
    case DType::kI32:  return visit(int32_t{});
    case DType::kI64:  return visit(int64_t{});
    case DType::kU8:   return visit(uint8_t{});
    case DType::kU16:  return visit(uint16_t{});
    case DType::kU32:  return visit(uint32_t{});
    case DType::kU64:  return visit(uint64_t{});
    case DType::kBool: break;
  }
  // clang-format on
  return visit(bool{});
}

constexpr int64_t SizeOf(DType dtype) {
  return VisitDType(dtype, [](auto zero) -> int64_t { return sizeof(zero); });
}

// The inverse of VisitDType. Does not compile for a type that is no element.
template <class T>
inline constexpr DType kDTypeOf = [] {
  for (int i = 0; i <= static_cast<int>(DType::kBool); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (VisitDType(dtype, []<class U>(U) { return std::is_same_v<T, U>; })) {
      return dtype;
    }
  }
  __builtin_unreachable();
}();

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_DTYPE_H_
