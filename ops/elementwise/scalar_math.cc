#include "ops/elementwise/scalar_math.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "ops/elementwise/widen.h"
#include "ops/simd/math/scalar_activation.h"

namespace tarn {
namespace {

using enum Elemwise::Mode;

// The type in which T's arithmetic wraps around rather than overflows.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class T>
constexpr bool IsNegative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

// NaN if either is.
template <class T>
T Larger(T x, T y) {
  return y > x || std::isnan(y) ? y : x;
}
template <class T>
T Smaller(T x, T y) {
  return y < x || std::isnan(y) ? y : x;
}

// The remainder with the sign of y, from that with the sign of x.
template <class T>
T FlooredRemainder(T remainder, T y) {
  return remainder != 0 && IsNegative(remainder) != IsNegative(y)
             ? remainder + y
             : remainder;
}

double Softplus(double x) {
  return Larger(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double OfFloats(const Elemwise& op, double x, double y) {
  // clang-format off
  switch (op.mode) {
    case kCeil:            return std::ceil(x);
    case kFloor:           return std::floor(x);
    case kRound:           return std::nearbyint(x);
    case kReciprocal:      return 1 / x;
    case kSqrt:            return std::sqrt(x);
    case kExp:             return std::exp(x);
    case kExpm1:           return std::expm1(x);
    case kLog:             return std::log(x);
    case kLog1p:           return std::log1p(x);
    case kErf:             return std::erf(x);
    case kSin:             return std::sin(x);
    case kCos:             return std::cos(x);
    case kTan:             return std::tan(x);
    case kAsin:            return std::asin(x);
    case kAcos:            return std::acos(x);
    case kAtan:            return std::atan(x);
    case kSinh:            return std::sinh(x);
    case kCosh:            return std::cosh(x);
    case kAsinh:           return std::asinh(x);
    case kAcosh:           return std::acosh(x);
    case kAtanh:           return std::atanh(x);
    case kThresholdedRelu: return x > op.alpha ? x : 0;
    case kElu:             return x < 0 ? op.alpha * std::expm1(x) : x;
    case kSoftplus:        return Softplus(x);
    case kSoftsign:        return x / (1 + std::abs(x));
    case kMish:            return x * std::tanh(Softplus(x));
    case kIsNan:           return std::isnan(x);
    case kIsInf:           return std::isinf(x);
    case kAbs:             return std::abs(x);
    case kDiv:             return x / y;
    case kMod:             return FlooredRemainder(std::fmod(x, y), y);
    case kFmod:            return std::fmod(x, y);
    case kPow:             return std::pow(x, y);
    default:               break;
  }
  // clang-format on
  return Activate(*ToActivation({op.mode, op.alpha, op.beta}), x);
}

template <class T>
T Quotient(T x, T y) {
  if (y == 0) return 0;
  // The lowest number over -1 would trap.
  return IsNegative(y) && y + 1 == 0 ? -static_cast<uint64_t>(x) : x / y;
}

template <class T>
T Remainder(T x, T y) {
  return y == 0 || (IsNegative(y) && y + 1 == 0) ? 0 : x % y;
}

template <class T>
T Power(T base, T exponent) {
  // A fraction, which rounds to 0, but for the powers of 1 and -1.
  if (IsNegative(exponent) && base != 1 && base != T(-1)) return 0;
  uint64_t result = 1;
  uint64_t square = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) result *= square;
  }
  return result;
}

template <class T>
T OfIntegers(const Elemwise& op, T x, T y) {
  const auto bits = static_cast<uint64_t>(x);
  const auto shift = static_cast<uint64_t>(y);
  // clang-format off
  switch (op.mode) {
    case kAbs:        return IsNegative(x) ? -bits : bits;
    case kRelu:       return IsNegative(x) ? 0 : x;
    case kClamp:      return Smaller(Larger(x, Convert<T>(op.alpha)),
                                     Convert<T>(op.beta));
    case kNot:        return ~x;
    case kAnd:        return x & y;
    case kOr:         return x | y;
    case kXor:        return x ^ y;
    case kDiv:        return Quotient(x, y);
    case kMod:        return FlooredRemainder(Remainder(x, y), y);
    case kFmod:       return Remainder(x, y);
    case kPow:        return Power(x, y);
    case kShiftLeft:  return shift < 64 ? bits << shift : 0;
    case kShiftRight: return shift < 64 ? x >> shift : x >> 63 >> 1;
    default:          return x;  // Inference refused it.
  }
  // clang-format on
}

template <class T>
T Shrink(const Elemwise& op, T x) {
  const auto real = static_cast<double>(x);
  if (std::abs(real) <= op.alpha || std::isnan(real)) return 0;
  return Convert<T>(real < -op.alpha ? real + op.beta : real - op.beta);
}

// The modes that cost less than a switch have loops of their own.
template <class T>
void ComputeAll(const Elemwise& op, T* xs, const T* ys, const T* zs,
                int64_t count) {
  using W = Wrapping<T>;
  const auto map = [&](auto function) {
    for (int64_t i = 0; i < count; ++i) xs[i] = function(xs[i], ys[i], zs[i]);
  };
  switch (op.mode) {
    case kNeg:
      return map([](W x, W, W) { return -x; });
    case kSign:
      return map([](T x, T, T) { return x > 0 ? 1 : IsNegative(x) ? -1 : x; });
    case kShrink:
      return map([&](T x, T, T) { return Shrink(op, x); });
    case kAdd:
      return map([](W x, W y, W) { return x + y; });
    case kSub:
      return map([](W x, W y, W) { return x - y; });
    case kMul:
      return map([](W x, W y, W) { return x * y; });
    case kMin:
      return map([](T x, T y, T) { return Smaller(x, y); });
    case kMax:
      return map([](T x, T y, T) { return Larger(x, y); });
    case kPRelu:
      return map([](W x, W y, W) { return IsNegative<T>(x) ? x * y : x; });
    case kEqual:
      return map([](T x, T y, T) { return x == y; });
    case kLess:
      return map([](T x, T y, T) { return x < y; });
    case kLessEqual:
      return map([](T x, T y, T) { return x <= y; });
    case kGreater:
      return map([](T x, T y, T) { return x > y; });
    case kGreaterEqual:
      return map([](T x, T y, T) { return x >= y; });
    case kMulAdd:
      return map([](W x, W y, W z) { return x * y + z; });
    case kClip:
      return map([](T x, T y, T z) { return Smaller(Larger(x, y), z); });
    case kWhere:
      return map([](T x, T y, T z) { return x != 0 ? y : z; });
    default:
      if constexpr (std::is_integral_v<T>) {
        return map([&](T x, T y, T) { return OfIntegers(op, x, y); });
      } else {
        return map([&](T x, T y, T) { return OfFloats(op, x, y); });
      }
  }
}

}  // namespace

void Compute(const Elemwise& op, double* x, const double* y, const double* z,
             int64_t count) {
  ComputeAll(op, x, y, z, count);
  if (op.activation.kind == Activation::Kind::kNone) return;
  for (int64_t i = 0; i < count; ++i) x[i] = Activate(op.activation, x[i]);
}

void Compute(const Elemwise& op, int64_t* x, const int64_t* y, const int64_t* z,
             int64_t count) {
  ComputeAll(op, x, y, z, count);
}

void Compute(const Elemwise& op, uint64_t* x, const uint64_t* y,
             const uint64_t* z, int64_t count) {
  ComputeAll(op, x, y, z, count);
}

}  // namespace tarn
