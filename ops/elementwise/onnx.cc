#include "ops/elementwise/onnx.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "engine/base/status.h"
#include "ops/composite/if_rank.h"
#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

using enum Elemwise::Mode;
using Result = absl::StatusOr<Vars>;

constexpr int kAnyCount = std::numeric_limits<int>::max();

Result Apply(OnnxNode& node, const Elemwise& op) {
  return node.builder().ApplyAll(op, node.inputs());
}

template <Elemwise::Mode kMode>
Result Import(OnnxNode& node) {
  return Apply(node, {kMode});
}

// Before opset 7, `y` could line up with the axes of `x` from `axis` on.
absl::StatusOr<Var*> AlignAtAxis(GraphBuilder& builder, Var* x, Var* y,
                                 int64_t axis) {
  if (!x->desc.shape || !y->desc.shape) {
    // The same in shape arithmetic, which folds once the inputs are bound.
    const Formula end(builder,
                      axis < 0 ? builder.Ints({0}) : RankOf(builder, x));
    const Formula missing = end - builder.Ints({axis}) - RankOf(builder, y);
    Var* ones =
        builder.Apply(Expand{}, {builder.Ints({1}), missing.Then(kRelu)});
    Var* shape = builder.Apply(Concat{}, {builder.Apply(Shape{}, {y}), ones});
    return builder.Apply(Reshape{.allow_zero = true}, {y, shape});
  }
  const auto rank = std::ssize(*x->desc.shape);
  TARN_ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, rank));
  const int64_t missing = rank - axis - std::ssize(*y->desc.shape);
  if (missing <= 0) return y;
  Dims axes(missing);
  std::iota(axes.begin(), axes.end(), -missing);
  return builder.Apply(Unsqueeze{}, {y, builder.Ints(axes)});
}

template <Elemwise::Mode kMode>
Result ImportBinary(OnnxNode& node) {
  Var* x = node.input(0);
  Var* y = node.input(1);
  if (node.opset() < 7 && node.Int("broadcast", 0) != 0 && node.Has("axis")) {
    TARN_ASSIGN_OR_RETURN(
        y, AlignAtAxis(node.builder(), x, y, node.Int("axis", 0)));
  }
  return node.builder().ApplyAll(Elemwise{kMode}, {x, y});
}

template <Elemwise::Mode kMode>
Result ImportVariadic(OnnxNode& node) {
  Var* result = node.input(0);
  for (Var* next : node.inputs().subspan(1)) {
    result = node.builder().Apply(Elemwise{kMode}, {result, next});
  }
  return Vars{result};
}

Result ImportMean(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(const Vars sum, ImportVariadic<kAdd>(node));
  return Vars{Formula(node.builder(), sum[0]) /
              static_cast<double>(node.inputs().size())};
}

Result ImportPow(OnnxNode& node) {
  const Formula base(node.builder(), node.input(0));
  const Formula exponent(node.builder(), node.input(1));
  if (base.dtype() == exponent.dtype()) return ImportBinary<kPow>(node);
  const DType working = IsFloat(base.dtype())       ? base.dtype()
                        : IsFloat(exponent.dtype()) ? DType::kF64
                                                    : DType::kI64;
  return Vars{
      base.To(working).With(kPow, exponent.To(working)).To(base.dtype())};
}

Result ImportPRelu(OnnxNode& node) {
  Var* x = node.input(0);
  Var* slope = node.input(1);
  const auto rank = [](const Var* var) {
    return var->desc.shape ? std::ssize(*var->desc.shape) : 0;
  };
  // A list of slopes was once one for each channel.
  if (node.opset() < 7 && rank(slope) == 1 && (!x->desc.shape || rank(x) > 2)) {
    TARN_ASSIGN_OR_RETURN(slope, AlignAtAxis(node.builder(), x, slope, 1));
  }
  return node.builder().ApplyAll(Elemwise{kPRelu}, {x, slope});
}

Result ImportClip(OnnxNode& node) {
  if (node.opset() < 11 && node.inputs().size() == 1) {
    constexpr float kLimit = std::numeric_limits<float>::max();
    return Apply(
        node, {kClamp, node.Float("min", -kLimit), node.Float("max", kLimit)});
  }
  Var* x = node.input(0);
  Var* low = node.input(1);
  Var* high = node.input(2);
  if (low != nullptr && high != nullptr) return Apply(node, {kClip});
  if (low != nullptr) return node.builder().ApplyAll(Elemwise{kMax}, {x, low});
  if (high != nullptr) {
    return node.builder().ApplyAll(Elemwise{kMin}, {x, high});
  }
  return Vars{x};
}

Result ImportMod(OnnxNode& node) {
  return Apply(node, {node.Int("fmod", 0) != 0 ? kFmod : kMod});
}

Result ImportBitShift(OnnxNode& node) {
  enum class Direction : uint8_t { kLeft, kRight };
  if (!node.Has("direction")) return Invalid("the direction is missing");
  const Direction direction =
      node.Choice("direction", Direction::kLeft, {"LEFT", "RIGHT"});
  return Apply(node,
               {direction == Direction::kLeft ? kShiftLeft : kShiftRight});
}

Result ImportIsInf(OnnxNode& node) {
  const bool negative = node.Int("detect_negative", 1) != 0;
  const bool positive = node.Int("detect_positive", 1) != 0;
  if (negative && positive) return Apply(node, {kIsInf});
  using Limits = std::numeric_limits<double>;
  // Nothing equals NaN.
  const double wanted = positive   ? Limits::infinity()
                        : negative ? -Limits::infinity()
                                   : Limits::quiet_NaN();
  return Vars{Formula(node.builder(), node.input(0)).With(kEqual, wanted)};
}

Result ImportLeakyRelu(OnnxNode& node) {
  return Apply(node, {kLeakyRelu, node.Float("alpha", 0.01F)});
}

Result ImportThresholdedRelu(OnnxNode& node) {
  return Apply(node, {kThresholdedRelu, node.Float("alpha", 1)});
}

Result ImportHardSigmoid(OnnxNode& node) {
  return Apply(node, {kHardSigmoid, node.Float("alpha", 0.2F),
                      node.Float("beta", 0.5F)});
}

Result ImportShrink(OnnxNode& node) {
  return Apply(node,
               {kShrink, node.Float("lambd", 0.5F), node.Float("bias", 0)});
}

Result ImportElu(OnnxNode& node) {
  return Apply(node, {kElu, node.Float("alpha", 1)});
}

Result ImportSelu(OnnxNode& node) {
  const Formula x(node.builder(), node.input(0));
  return Vars{x.Then(Elemwise{kElu, node.Float("alpha", 1.67326319F)}) *
              node.Float("gamma", 1.05070102F)};
}

Result ImportCelu(OnnxNode& node) {
  const Formula x(node.builder(), node.input(0));
  const float alpha = node.Float("alpha", 1);
  if (alpha == 0) return Invalid("alpha must not be 0");
  if (alpha == 1) return Apply(node, {kElu, 1});
  const float size = std::abs(alpha);
  const Formula below = x.With(kMin, 0.0) / size;
  Formula curve = below.Then(Elemwise{kElu, size});
  // Elu has exp(t) - 1 only below 0, but 1 - exp(-t) = (exp(t) - 1) * exp(-t).
  if (alpha < 0) curve = curve * below.Then(kNeg).Then(kExp);
  return Vars{x.Then(kRelu) + curve};
}

Formula Swish(OnnxNode& node) {
  const Formula x(node.builder(), node.input(0));
  const float alpha = node.Float("alpha", 1);
  return alpha == 1 ? x.Then(kSilu) : x * (x * alpha).Then(kSigmoid);
}

Formula Gelu(OnnxNode& node) {
  enum class Form : uint8_t { kExact, kWithTanh };
  const Form form = node.Choice("approximate", Form::kExact, {"none", "tanh"});
  return Formula(node.builder(), node.input(0))
      .Then(form == Form::kExact ? kGelu : kGeluTanh);
}

// A second input makes it a gated linear unit.
template <Formula (*kActivate)(OnnxNode&)>
Result ImportGate(OnnxNode& node) {
  const Formula gate = kActivate(node);
  return Vars{node.input(1) == nullptr ? gate : gate * node.input(1)};
}

Result CastTo(OnnxNode& node, DType to) {
  // These concern 8-bit floats alone.
  node.Int("saturate", 1);
  node.String("round_mode", "up");
  return Vars{Formula(node.builder(), node.input(0)).To(to)};
}

Result ImportCast(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(const DType to, DTypeFromOnnx(node.Int("to", 0)));
  return CastTo(node, to);
}

Result ImportCastLike(OnnxNode& node) {
  return CastTo(node, node.input(1)->desc.dtype);
}

Result ImportBitCast(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(const DType to, DTypeFromOnnx(node.Int("to", 0)));
  return node.builder().ApplyAll(BitCast{to}, node.inputs());
}

constexpr OnnxMapping kElementwiseMappings[] = {
    {"Abs", 1, 1, Import<kAbs>},
    {"Acos", 1, 1, Import<kAcos>},
    {"Acosh", 1, 1, Import<kAcosh>},
    {"Add", 2, 2, ImportBinary<kAdd>},
    {"And", 2, 2, ImportBinary<kAnd>},
    {"Asin", 1, 1, Import<kAsin>},
    {"Asinh", 1, 1, Import<kAsinh>},
    {"Atan", 1, 1, Import<kAtan>},
    {"Atanh", 1, 1, Import<kAtanh>},
    {"BitCast", 1, 1, ImportBitCast, "", /*takes_half=*/true},
    {"BitShift", 2, 2, ImportBitShift},
    {"BitwiseAnd", 2, 2, Import<kAnd>},
    {"BitwiseNot", 1, 1, Import<kNot>},
    {"BitwiseOr", 2, 2, Import<kOr>},
    {"BitwiseXor", 2, 2, Import<kXor>},
    {"Cast", 1, 1, ImportCast, "", /*takes_half=*/true,
     "no strings, and no 8-bit floats or narrower types"},
    {"CastLike", 2, 2, ImportCastLike, "", /*takes_half=*/true},
    {"Ceil", 1, 1, Import<kCeil>},
    {"Celu", 1, 1, ImportCelu},
    {"Clip", 1, 3, ImportClip},
    {"Cos", 1, 1, Import<kCos>},
    {"Cosh", 1, 1, Import<kCosh>},
    {"Div", 2, 2, ImportBinary<kDiv>},
    {"Elu", 1, 1, ImportElu},
    {"Equal", 2, 2, ImportBinary<kEqual>},
    {"Erf", 1, 1, Import<kErf>},
    {"Exp", 1, 1, Import<kExp>},
    {"Expm1", 1, 1, Import<kExpm1>},
    {"Floor", 1, 1, Import<kFloor>},
    {"GeGLU", 2, 2, ImportGate<Gelu>},
    {"Gelu", 1, 1, ImportGate<Gelu>},
    {"Greater", 2, 2, ImportBinary<kGreater>},
    {"GreaterOrEqual", 2, 2, Import<kGreaterEqual>},
    {"HardSigmoid", 1, 1, ImportHardSigmoid},
    {"HardSwish", 1, 1, Import<kHardSwish>},
    {"IsInf", 1, 1, ImportIsInf},
    {"IsNaN", 1, 1, Import<kIsNan>},
    {"LeakyRelu", 1, 1, ImportLeakyRelu},
    {"Less", 2, 2, ImportBinary<kLess>},
    {"LessOrEqual", 2, 2, Import<kLessEqual>},
    {"Log", 1, 1, Import<kLog>},
    {"Log1p", 1, 1, Import<kLog1p>},
    {"Max", 1, kAnyCount, ImportVariadic<kMax>},
    {"Mean", 1, kAnyCount, ImportMean},
    {"Min", 1, kAnyCount, ImportVariadic<kMin>},
    {"Mish", 1, 1, Import<kMish>},
    {"Mod", 2, 2, ImportMod},
    {"Mul", 2, 2, ImportBinary<kMul>},
    {"Neg", 1, 1, Import<kNeg>},
    {"Not", 1, 1, Import<kNot>},
    {"Or", 2, 2, ImportBinary<kOr>},
    {"PRelu", 2, 2, ImportPRelu},
    {"Pow", 2, 2, ImportPow},
    {"Reciprocal", 1, 1, Import<kReciprocal>},
    {"Relu", 1, 1, Import<kRelu>},
    {"Round", 1, 1, Import<kRound>},
    {"Selu", 1, 1, ImportSelu},
    {"Shrink", 1, 1, ImportShrink},
    {"Sigmoid", 1, 1, Import<kSigmoid>},
    {"Sign", 1, 1, Import<kSign>},
    {"Sin", 1, 1, Import<kSin>},
    {"Sinh", 1, 1, Import<kSinh>},
    {"Softplus", 1, 1, Import<kSoftplus>},
    {"Softsign", 1, 1, Import<kSoftsign>},
    {"Sqrt", 1, 1, Import<kSqrt>},
    {"Sub", 2, 2, ImportBinary<kSub>},
    {"Sum", 1, kAnyCount, ImportVariadic<kAdd>},
    {"SwiGLU", 2, 2, ImportGate<Swish>},
    {"Swish", 1, 1, ImportGate<Swish>},
    {"Tan", 1, 1, Import<kTan>},
    {"Tanh", 1, 1, Import<kTanh>},
    {"ThresholdedRelu", 1, 1, ImportThresholdedRelu},
    {"Where", 3, 3, Import<kWhere>},
    {"Xor", 2, 2, ImportBinary<kXor>},
};

}  // namespace

absl::Span<const OnnxMapping> ElementwiseOnnxMappings() {
  return kElementwiseMappings;
}

}  // namespace tarn
