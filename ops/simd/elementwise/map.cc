#include "ops/simd/elementwise/map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <type_traits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/elementwise/map.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/activation-inl.h"
#include "ops/simd/math/math-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

using enum Function;

// A result is activated in pieces of this many elements, while it is in L1.
constexpr int64_t kPiece = 2048;

constexpr int Arity(Function f) { return f >= kMulAdd ? 3 : f >= kAdd ? 2 : 1; }

// The commonest functions take four vectors at a time.
constexpr int kBundle = 4 * kLanes;
constexpr bool IsCheap(Function f) {
  return f == kAdd || f == kSub || f == kMul || f == kMulThenAdd;
}

constexpr bool IsLogic(Function f) {
  return f == kNot || (f >= kAnd && f <= kXor);
}
constexpr bool GivesBool(Function f) {
  return f == kIsNan || IsLogic(f) || (f >= kEqual && f <= kGreaterEqual);
}

// Elements of any type are converted to floats, which hold them as numbers.
template <Function kF>
using FirstInput =
    std::conditional_t<kF == kFromU8 || kF == kWhere || IsLogic(kF), uint8_t,
                       std::conditional_t<kF == kFromI32, int32_t, float>>;
template <Function kF>
using SecondInput = std::conditional_t<IsLogic(kF), uint8_t, float>;
template <Function kF>
using Output = std::conditional_t<GivesBool(kF), uint8_t, float>;

constexpr hn::RebindToSigned<Floats> kIntegers;

HWY_INLINE auto Integer(int32_t value) { return hn::Set(kIntegers, value); }

// Beyond this, floats cannot find an angle's place in the circle.
constexpr float kLargestNearAngle = 8192;

// Replaces the results for such angles by the C library's.
HWY_NOINLINE Vec WithFarAngles(Vec angles, Vec results, bool cosine) {
  HWY_ALIGN float xs[kLanes];
  HWY_ALIGN float ys[kLanes];
  hn::Store(angles, kFloats, xs);
  hn::Store(results, kFloats, ys);
  for (int i = 0; i < kLanes; ++i) {
    if (std::abs(xs[i]) > kLargestNearAngle) {
      ys[i] = cosine ? std::cos(xs[i]) : std::sin(xs[i]);
    }
  }
  return hn::Load(kFloats, ys);
}

// Takes whole quarter turns off x, and sums Taylor's series for the rest. A
// cosine is the sine of one quarter turn more.
HWY_INLINE Vec Sine(Vec x, bool cosine) {
  const Vec turns =
      hn::Round(hn::Mul(x, Splat(2 * std::numbers::inv_pi_v<float>)));
  // Half of pi in parts, the first two so short that their products are exact.
  Vec rest = hn::NegMulAdd(turns, Splat(0x1.92p0F), x);
  rest = hn::NegMulAdd(turns, Splat(0x1.fb4p-12F), rest);
  rest = hn::NegMulAdd(turns, Splat(0x1.4442d2p-24F), rest);
  const Vec square = hn::Mul(rest, rest);
  const Vec sin = hn::MulAdd(
      hn::Mul(rest, square),
      Polynomial(square, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880),
      rest);
  const Vec cos = Polynomial(square, 1, -0.5F, 1.0F / 24, -1.0F / 720,
                             1.0F / 40320, -1.0F / 3628800);
  const auto quadrant =
      hn::Add(hn::ConvertTo(kIntegers, turns), Integer(cosine ? 1 : 0));
  const auto has = [&](int bit) HWY_ATTR {
    return hn::RebindMask(kFloats, hn::TestBit(quadrant, Integer(bit)));
  };
  Vec result = hn::IfThenElse(has(1), cos, sin);
  result = hn::IfThenElse(has(2), hn::Neg(result), result);
  return hn::AllFalse(kFloats, hn::Gt(hn::Abs(x), Splat(kLargestNearAngle)))
             ? result
             : WithFarAngles(x, result, cosine);
}

HWY_INLINE Vec Elu(Vec x, Vec alpha) {
  const Vec exponent = Within(hn::Mul(x, Splat(kLog2E)), Splat(-64), Splat(0));
  return hn::IfThenElse(hn::Lt(x, Splat(0)),
                        hn::Mul(alpha, Exp2MinusOneInRange(exponent)), x);
}

HWY_INLINE Vec Softsign(Vec x) {
  return hn::Div(x, hn::Add(hn::Abs(x), Splat(1)));
}

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2).
HWY_INLINE Vec Mish(Vec x) {
  x = hn::IfThenElse(hn::Lt(x, Splat(-80)), hn::Mul(x, Splat(0)), x);
  const Vec e = Exp2InRange(hn::Mul(AtMost(x, Splat(20)), Splat(kLog2E)));
  const Vec n = hn::Mul(e, hn::Add(e, Splat(2)));
  return hn::Mul(x, hn::Div(n, hn::Add(n, Splat(2))));
}

HWY_INLINE Vec OneIf(hn::Mask<Floats> mask) {
  return hn::IfThenElseZero(mask, Splat(1));
}

HWY_INLINE hn::Mask<Floats> IsTrue(Vec x) { return hn::Gt(x, Splat(0)); }

template <Function kF>
HWY_INLINE Vec Compute(Vec x, [[maybe_unused]] Vec y, [[maybe_unused]] Vec z,
                       [[maybe_unused]] Vec alpha) {
  if constexpr (kF == kAbs) return hn::Abs(x);
  if constexpr (kF == kNeg) return hn::Neg(x);
  if constexpr (kF == kCeil) return hn::Ceil(x);
  if constexpr (kF == kFloor) return hn::Floor(x);
  if constexpr (kF == kRound) return hn::Round(x);
  if constexpr (kF == kReciprocal) return hn::Div(Splat(1), x);
  if constexpr (kF == kSqrt) return hn::Sqrt(x);
  if constexpr (kF == kExp) return Exp(x);
  if constexpr (kF == kLog) return Log(x);
  if constexpr (kF == kErf) return Erf(x);
  if constexpr (kF == kSin || kF == kCos) return Sine(x, kF == kCos);
  if constexpr (kF == kElu) return Elu(x, alpha);
  if constexpr (kF == kSoftplus) return Softplus(x);
  if constexpr (kF == kSoftsign) return Softsign(x);
  if constexpr (kF == kMish) return Mish(x);
  if constexpr (kF == kIsNan) return OneIf(hn::IsNaN(x));
  if constexpr (kF == kNot) return OneIf(hn::Not(IsTrue(x)));
  if constexpr (kF == kAdd) return hn::Add(x, y);
  if constexpr (kF == kSub) return hn::Sub(x, y);
  if constexpr (kF == kMul) return hn::Mul(x, y);
  if constexpr (kF == kDiv) return hn::Div(x, y);
  if constexpr (kF == kMin) return Smaller(x, y);
  if constexpr (kF == kMax) return Larger(x, y);
  if constexpr (kF == kPRelu) return PRelu(x, y);
  if constexpr (kF == kEqual) return OneIf(hn::Eq(x, y));
  if constexpr (kF == kLess) return OneIf(hn::Lt(x, y));
  if constexpr (kF == kLessEqual) return OneIf(hn::Le(x, y));
  if constexpr (kF == kGreater) return OneIf(hn::Gt(x, y));
  if constexpr (kF == kGreaterEqual) return OneIf(hn::Ge(x, y));
  if constexpr (kF == kAnd) return OneIf(hn::And(IsTrue(x), IsTrue(y)));
  if constexpr (kF == kOr) return OneIf(hn::Or(IsTrue(x), IsTrue(y)));
  if constexpr (kF == kXor) return OneIf(hn::Xor(IsTrue(x), IsTrue(y)));
  if constexpr (kF == kMulAdd) return hn::MulAdd(x, y, z);
  // Adding -0 changes nothing, but a compiler that cannot see it will not fuse
  // the product with z.
  if constexpr (kF == kMulThenAdd) return hn::Add(hn::MulAdd(x, y, alpha), z);
  if constexpr (kF == kClip) return Smaller(Larger(x, y), z);
  if constexpr (kF == kWhere) return hn::IfThenElse(hn::Eq(x, Splat(0)), z, y);
  return x;
}

// One row of an input. One that broadcasts is read from a bundle of copies, so
// that a single loop serves every pattern of broadcasting.
template <class T>
class RowReader {
 public:
  HWY_INLINE RowReader(const ElementBlock::Operand& operand, int64_t row,
                       T* copies)
      : elements_(operand.Row<const T>(row)), step_(operand.step) {
    if (step_ != 0 || operand.data == nullptr) return;
    if (row == 0 || operand.pitch != 0) {
      TARN_UNROLL
      for (int i = 0; i < kBundle; i += kLanes)
        hn::StoreU(hn::Set(Tag(), *elements_), Tag(), copies + i);
    }
    elements_ = copies;
  }

  // `beyond` is within a bundle.
  HWY_INLINE Vec Load(int64_t column, int64_t count, int beyond = 0) const {
    const T* from = elements_ + column * step_ + beyond;
    const auto lanes = count == kLanes ? hn::LoadU(Tag(), from)
                                       : LoadFirst(Tag(), from, count);
    if constexpr (std::is_same_v<T, float>) {
      return lanes;
    } else if constexpr (std::is_same_v<T, int32_t>) {
      return hn::ConvertTo(kFloats, lanes);
    } else {
      return hn::ConvertTo(kFloats, hn::PromoteTo(kIntegers, lanes));
    }
  }

 private:
  using Tag = hn::Rebind<T, Floats>;

  const T* elements_;
  int64_t step_;
};

HWY_INLINE void Write(Vec value, float* to, int64_t count) {
  if (count == kLanes) return hn::StoreU(value, kFloats, to);
  StoreFirst(value, kFloats, to, count);
}

template <class T>
HWY_INLINE void Write(Vec value, T* to, int64_t count) {
  const hn::Rebind<T, Floats> tag;
  const auto narrow = hn::DemoteTo(tag, hn::ConvertTo(kIntegers, value));
  if (count == kLanes) return hn::StoreU(narrow, tag, to);
  StoreFirst(narrow, tag, to, count);
}

// One row of every operand.
template <class X, class Y, class Out>
struct Row {
  RowReader<X> x;
  RowReader<Y> y;
  RowReader<float> z;
  Out* out;
};
template <Function kF>
using RowOf = Row<FirstInput<kF>, SecondInput<kF>, Output<kF>>;

struct Constants {
  Vec alpha;
  Vec low;
  Vec high;
  bool clamps;
};

template <Function kF>
HWY_INLINE void MapPiece(const RowOf<kF>& row, const Constants& constants,
                         int64_t i, int64_t end) {
  // Copies, which no store can be suspected of changing.
  const RowOf<kF> r = row;
  const Constants c = constants;
  const auto compute = [&](int64_t count, int beyond) TARN_INLINE_LAMBDA {
    return Compute<kF>(r.x.Load(i, count, beyond),
                       Arity(kF) > 1 ? r.y.Load(i, count, beyond) : c.alpha,
                       Arity(kF) > 2 ? r.z.Load(i, count, beyond) : c.alpha,
                       c.alpha);
  };
  // With so little arithmetic, the loop's own instructions would dominate.
  for (; IsCheap(kF) && i + kBundle <= end; i += kBundle) {
    Vec results[kBundle / kLanes];
    TARN_UNROLL
    for (int v = 0; v < kBundle; v += kLanes)
      results[v / kLanes] = compute(kLanes, v);
    if (c.clamps) {
      TARN_UNROLL
      for (Vec& result : results) result = Within(result, c.low, c.high);
    }
    TARN_UNROLL
    for (int v = 0; v < kBundle; v += kLanes)
      Write(results[v / kLanes], r.out + i + v, kLanes);
  }
  for (; i + kLanes <= end; i += kLanes)
    Write(Within(compute(kLanes, 0), c.low, c.high), r.out + i, kLanes);
  if (i < end)
    Write(Within(compute(end - i, 0), c.low, c.high), r.out + i, end - i);
}

template <class X, class Y, class Out>
using PieceLoop = void (*)(const Row<X, Y, Out>&, const Constants&, int64_t,
                           int64_t);

template <class X, class Y, class Out>
HWY_INLINE void MapRows(const MapFunction& how, const ElementBlock& whole,
                        PieceLoop<X, Y, Out> map_piece) {
  const ElementBlock block = whole;
  // A clamp is too cheap for a pass of its own.
  const Activation& activation = how.activation;
  const bool clamps = activation.kind == Activation::Kind::kClamp;
  const bool has_pass = !clamps && activation.kind != Activation::Kind::kNone;
  const Constants constants = {
      .alpha = Splat(how.alpha),
      .low = Splat(clamps ? activation.alpha : -kInfinity),
      .high = Splat(clamps ? activation.beta : kInfinity),
      .clamps = clamps};

  HWY_ALIGN X x_copies[kBundle];
  HWY_ALIGN Y y_copies[kBundle];
  HWY_ALIGN float z_copies[kBundle];
  for (int64_t r = 0; r < block.rows; ++r) {
    const Row<X, Y, Out> row = {{block.inputs[0], r, x_copies},
                                {block.inputs[1], r, y_copies},
                                {block.inputs[2], r, z_copies},
                                block.output.Row<Out>(r)};
    for (int64_t begin = 0; begin < block.columns; begin += kPiece) {
      const int64_t end = std::min(block.columns, begin + kPiece);
      map_piece(row, constants, begin, end);
      if constexpr (std::is_same_v<Out, float>) {
        if (!has_pass) continue;
        ActivateRow(activation, row.out + begin, row.out + begin, end - begin);
      }
    }
  }
}

// The rarer functions share the walk over rows, which is most of their code.
template <class X, class Y, class Out>
HWY_NOINLINE void MapRowsByCalls(const MapFunction& how,
                                 const ElementBlock& block,
                                 PieceLoop<X, Y, Out> map_piece) {
  MapRows(how, block, map_piece);
}

template <Function kF>
HWY_FLATTEN void CallPiece(const RowOf<kF>& row, const Constants& constants,
                           int64_t begin, int64_t end) {
  MapPiece<kF>(row, constants, begin, end);
}

template <Function kF>
HWY_FLATTEN void MapWith(const MapFunction& how, const ElementBlock& block) {
  if constexpr (IsCheap(kF)) {
    MapRows(how, block, MapPiece<kF>);
  } else {
    MapRowsByCalls(how, block, CallPiece<kF>);
  }
}

template <size_t... kIndices>
constexpr auto AllLoops(std::index_sequence<kIndices...> /*functions*/) {
  return std::array{&MapWith<static_cast<Function>(kIndices)>...};
}

}  // namespace

void MapBlock(const MapFunction& how, const ElementBlock& block) {
  const ElementBlock::Operand& x = block.inputs[0];
  if (how.function == kIdentity && x.step == 1) {
    return ActivateRows(how.activation, x.Row<const float>(0), x.pitch,
                        block.output.Row<float>(0), block.output.pitch,
                        block.rows, block.columns);
  }
  static constexpr auto kLoops =
      AllLoops(std::make_index_sequence<static_cast<int>(kWhere) + 1>());
  kLoops[static_cast<int>(how.function)](how, block);
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {
namespace {

// A short row, such as a pixel of few channels, spends its time on getting
// started, and on a vector that is partly empty.
constexpr int kShortRow = 63;
// This many rows of any length, joined, are a row of whole vectors.
constexpr int kJoinedRows = 16;

bool JoinsRows(Function f, const ElementBlock& block) {
  using enum Function;
  const bool is_arithmetic =
      (f >= kAdd && f <= kPRelu) || (f >= kMulAdd && f <= kClip);
  const auto goes_on = [&](const ElementBlock::Operand& x) {
    return x.pitch == 0 || x.pitch == x.step * block.columns;
  };
  return is_arithmetic && block.columns <= kShortRow &&
         block.rows >= 3 * kJoinedRows && block.output.pitch == block.columns &&
         std::all_of(block.inputs.begin(), block.inputs.begin() + 3, goes_on);
}

}  // namespace

bool HasVectorSteps(const ElementBlock& block) {
  return block.output.step == 1 &&
         std::all_of(block.inputs.begin(), block.inputs.end(),
                     [](const ElementBlock::Operand& input) {
                       return input.step == 0 || input.step == 1;
                     });
}

void Map(const MapFunction& how, const ElementBlock& block) {
  const auto map = TARN_DISPATCH(MapBlock);
  if (!JoinsRows(how.function, block)) return map(how, block);
  // Inputs that are the same in each row are repeated to match.
  float repeated[3][kJoinedRows * kShortRow];
  ElementBlock joined = block;
  joined.rows = block.rows / kJoinedRows;
  joined.columns = block.columns * kJoinedRows;
  joined.output.pitch *= kJoinedRows;
  ElementBlock rest = block;
  rest.rows = block.rows % kJoinedRows;
  rest.output.data = joined.output.Row<float>(joined.rows);
  for (int i = 0; i < 3; ++i) {
    ElementBlock::Operand& input = joined.inputs[i];
    input.pitch *= kJoinedRows;
    rest.inputs[i].data = input.Row<float>(joined.rows);
    if (input.step == 0 || input.pitch != 0) continue;
    for (int row = 0; row < kJoinedRows; ++row) {
      std::copy_n(input.Row<float>(0), block.columns,
                  repeated[i] + row * block.columns);
    }
    input.data = repeated[i];
  }
  map(how, joined);
  map(how, rest);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
