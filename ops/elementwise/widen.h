// Plain loops serve thirteen element types with three: they widen a piece of a
// row to double, int64_t or uint64_t, compute there, and narrow the result.

#ifndef TARN_OPS_ELEMENTWISE_WIDEN_H_
#define TARN_OPS_ELEMENTWISE_WIDEN_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "engine/tensor/dtype.h"
#include "ops/simd/elementwise/block.h"

namespace tarn {

// How many widened elements a loop keeps on its stack.
inline constexpr int64_t kWidePiece = 256;

// Calls `visit` with a zero of the type that holds every value of `dtype`.
template <class Visitor>
decltype(auto) VisitWideType(DType dtype, Visitor&& visit) {
  if (IsFloat(dtype)) return visit(double{});
  if (dtype == DType::kU64) return visit(uint64_t{});
  return visit(int64_t{});
}

// A conversion that is defined for every value, by the rules of cast.h.
template <class To, class From>
To Convert(From value) {
  if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_class_v<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To> &&
                       std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

// `count` elements of a tensor: the one at `first`, and on by `step`.
struct ElementRun {
  DType dtype;
  void* data;
  int64_t first;
  int64_t step;
  int64_t count;
};

// The run of a block's operand that starts at `row` and `column`.
inline ElementRun RunOf(DType dtype, const ElementBlock::Operand& operand,
                        int64_t row, int64_t column, int64_t count) {
  return {dtype, operand.data, row * operand.pitch + column * operand.step,
          operand.step, count};
}

void Widen(const ElementRun& from, double* to);
void Widen(const ElementRun& from, int64_t* to);
void Widen(const ElementRun& from, uint64_t* to);

void Narrow(const double* from, const ElementRun& to);
void Narrow(const int64_t* from, const ElementRun& to);
void Narrow(const uint64_t* from, const ElementRun& to);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_WIDEN_H_
