// Elementary functions of float vectors. Each is good to a few units in the
// last place unless it says otherwise, has the right limits at the infinities,
// and passes NaN on.
//
// The polynomials are minimax fits, weighted by what an error costs the result.
// Their coefficients run from the constant term up.

#if defined(TARN_OPS_SIMD_MATH_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_MATH_MATH_INL_H_
#undef TARN_OPS_SIMD_MATH_MATH_INL_H_
#else
#define TARN_OPS_SIMD_MATH_MATH_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>
#include <numbers>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kLog2E = std::numbers::log2e_v<float>;
inline constexpr float kLn2 = std::numbers::ln2_v<float>;

HWY_INLINE Vec Splat(float value) { return hn::Set(kFloats, value); }

// Bounds that keep a NaN in `x`, in one instruction. x86 gives the second
// operand if either is NaN, and Highway's Arm versions drop NaN.
#if HWY_TARGET <= HWY_SSSE3
HWY_INLINE Vec AtLeast(Vec x, Vec bound) { return hn::Max(bound, x); }
HWY_INLINE Vec AtMost(Vec x, Vec bound) { return hn::Min(bound, x); }
#elif HWY_ARCH_ARM_A64
HWY_INLINE Vec AtLeast(Vec x, Vec bound) {
  return Vec(vmaxq_f32(x.raw, bound.raw));
}
HWY_INLINE Vec AtMost(Vec x, Vec bound) {
  return Vec(vminq_f32(x.raw, bound.raw));
}
#else
HWY_INLINE Vec AtLeast(Vec x, Vec bound) {
  return hn::IfThenElse(hn::Lt(x, bound), bound, x);
}
HWY_INLINE Vec AtMost(Vec x, Vec bound) {
  return hn::IfThenElse(hn::Gt(x, bound), bound, x);
}
#endif

HWY_INLINE Vec Within(Vec x, Vec low, Vec high) {
  return AtMost(AtLeast(x, low), high);
}

// NaN if either is.
HWY_INLINE Vec Larger(Vec a, Vec b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtLeast(a, b));
}
HWY_INLINE Vec Smaller(Vec a, Vec b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtMost(a, b));
}

HWY_INLINE Vec Polynomial(Vec /*x*/, float constant) { return Splat(constant); }
template <class... Higher>
HWY_INLINE Vec Polynomial(Vec x, float constant, Higher... higher) {
  return hn::MulAdd(Polynomial(x, higher...), x, Splat(constant));
}

// The integer nearest to some number from -127 to 128, and 2 to its power: 0
// and infinity at the two ends.
struct Octave {
  Vec exponent;
  Vec power;
};

HWY_INLINE Octave NearestOctave(Vec x) {
  // The sum has no bits left for a fraction, and ends in the biased exponent.
  const Vec shifter = Splat(0x1.8p23F + 127);
  const Vec shifted = hn::Add(x, shifter);
  const auto bits = hn::BitCast(hn::RebindToSigned<Floats>(), shifted);
  return {hn::Sub(shifted, shifter),
          hn::BitCast(kFloats, hn::ShiftLeft<23>(bits))};
}

// 2^x for x from -127 to 128. Within an octave of either end it may give 0 or
// infinity early.
HWY_INLINE Vec Exp2InRange(Vec x) {
#if HWY_TARGET <= HWY_AVX3
  constexpr int kRoundDown = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
  const Vec fraction{_mm512_reduce_ps(x.raw, kRoundDown)};
  const Vec mantissa =
      Polynomial(fraction, 1, 0.693151295F, 0.240164444F, 0.0557999127F,
                 0.00901703071F, 0.00186713005F);
  // The masked form, as GCC 12 warns of the other's undefined operand.
  return Vec{_mm512_maskz_scalef_ps(0xffff, mantissa.raw, x.raw)};
#else
  const Octave octave = NearestOctave(x);
  return hn::Mul(
      octave.power,
      Polynomial(hn::Sub(x, octave.exponent), 1, 0.693147004F, 0.240222424F,
                 0.0555073358F, 0.00967151299F, 0.00132647273F));
#endif
}

// The same for any x up to 128.
HWY_INLINE Vec Exp2OrZero(Vec x) {
  if constexpr (HWY_TARGET <= HWY_AVX3) return Exp2InRange(x);
  return Exp2InRange(AtLeast(x, Splat(-127)));
}

// The same for any x.
HWY_INLINE Vec Exp2(Vec x) {
  if constexpr (HWY_TARGET <= HWY_AVX3) return Exp2InRange(x);
  return Exp2OrZero(AtMost(x, Splat(128)));
}

// 2^x - 1 for x from -127 to 127, without cancellation near 0.
HWY_INLINE Vec Exp2MinusOneInRange(Vec x) {
  const Octave octave = NearestOctave(x);
  const Vec fraction = hn::Sub(x, octave.exponent);
  const Vec slope =
      Polynomial(fraction, 0.693147182F, 0.240226492F, 0.0555035733F,
                 0.00961823761F, 0.00133907353F, 0.000154035122F);
  return hn::MulAdd(hn::Mul(octave.power, fraction), slope,
                    hn::Sub(octave.power, Splat(1)));
}

// Over the whole range of floats, denormal results included.
HWY_INLINE Vec Exp(Vec x) {
  x = Within(x, Splat(-105), Splat(89));
  // 2^n in two factors, as n may lie beyond the exponents of normal floats.
  const Octave first = NearestOctave(hn::Mul(x, Splat(kLog2E / 2)));
  const Octave second =
      NearestOctave(hn::MulSub(x, Splat(kLog2E), first.exponent));
  const Vec n = hn::Add(first.exponent, second.exponent);
  // ln 2 in two parts, of which the first gives an exact product.
  Vec rest = hn::NegMulAdd(n, Splat(0.693359375F), x);
  rest = hn::NegMulAdd(n, Splat(-2.12194440e-4F), rest);
  const Vec mantissa = Polynomial(rest, 1, 0.999999702F, 0.499991506F,
                                  0.166676372F, 0.0418979637F, 0.00829030853F);
  return hn::Mul(hn::Mul(mantissa, first.power), second.power);
}

// log(1 + x) for x from -0.5 to 1: twice the atanh of x / (x + 2).
HWY_INLINE Vec LogOnePlus(Vec x) {
  const Vec s = hn::Div(x, hn::Add(x, Splat(2)));
  return hn::Mul(s, Polynomial(hn::Mul(s, s), 2, 0.66666311F, 0.40025115F,
                               0.279576659F, 0.281915456F));
}

HWY_INLINE Vec Log(Vec x) {
  const hn::RebindToSigned<Floats> ints;
  const auto denormal = hn::Lt(x, Splat(std::numeric_limits<float>::min()));
  const auto bits = hn::BitCast(
      ints, hn::Abs(hn::IfThenElse(denormal, hn::Mul(x, Splat(0x1p23F)), x)));
  // x is 2^n times a mantissa between the square roots of 1/2 and 2.
  const auto n = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(ints, 0x3f3504f3)));
  const Vec mantissa =
      hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(n)));
  const Vec exponent = hn::Sub(hn::ConvertTo(kFloats, n),
                               hn::IfThenElseZero(denormal, Splat(23)));
  Vec y = hn::MulAdd(exponent, Splat(kLn2),
                     LogOnePlus(hn::Sub(mantissa, Splat(1))));
  y = hn::IfThenElse(hn::Lt(x, Splat(kInfinity)), y, x);
  y = hn::IfThenElse(hn::Eq(x, Splat(0)), Splat(-kInfinity), y);
  return hn::IfThenElse(hn::Lt(x, Splat(0)),
                        Splat(std::numeric_limits<float>::quiet_NaN()), y);
}

// 1 / x for x from 1 to 2^126.
HWY_INLINE Vec ReciprocalInRange(Vec x) {
#if HWY_TARGET <= HWY_AVX3
  // A full-width division takes 11 cycles; an estimate and Newton's step, 3.
  const Vec estimate{_mm512_maskz_rcp14_ps(0xffff, x.raw)};
  return hn::MulAdd(hn::NegMulAdd(x, estimate, Splat(1)), estimate, estimate);
#else
  return hn::Div(Splat(1), x);
#endif
}

// Good to 2e-7. The relative error of a tiny result grows with -x.
HWY_INLINE Vec Sigmoid(Vec x) {
  const Vec odds = Exp2(hn::Mul(x, Splat(-kLog2E)));
  return hn::Div(Splat(1), hn::Add(odds, Splat(1)));
}

// log(1 + exp(x)), which overflows nowhere.
HWY_INLINE Vec Softplus(Vec x) {
  return hn::Add(AtLeast(x, Splat(0)), LogOnePlus(Exp(hn::Neg(hn::Abs(x)))));
}

HWY_INLINE Vec Tanh(Vec x) {
  x = Within(x, Splat(-10), Splat(10));
  const Vec e = Exp2MinusOneInRange(hn::Mul(x, Splat(2 * kLog2E)));
  return hn::Div(e, hn::Add(e, Splat(2)));
}

HWY_INLINE Vec Erf(Vec x) {
  const Vec a = AtMost(hn::Abs(x), Splat(4));
  const Vec log2_erfc =
      hn::Mul(a, Polynomial(a, -1.62790704F, -0.918443441F, -0.148329839F,
                            0.0278753452F, -0.000296786369F, -0.00180588802F,
                            0.000549667515F, -5.87290924e-05F));
  return hn::CopySign(Exp2MinusOneInRange(log2_erfc), x);
}

// exp(x - peak). Below 2^-100 it gives 0, so that neither it nor its quotient
// by the sum is a denormal, which would slow down what comes next.
HWY_INLINE Vec SoftmaxWeight(Vec x, Vec peak) {
  const Vec exponent = hn::Mul(hn::Sub(x, peak), Splat(kLog2E));
  const Vec least = Splat(-100);
  return hn::IfThenZeroElse(hn::Lt(exponent, least),
                            Exp2InRange(AtLeast(exponent, least)));
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_MATH_MATH_INL_H_
