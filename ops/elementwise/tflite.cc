#include "ops/elementwise/tflite.h"

#include <numbers>

#include "engine/base/status.h"
#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/int_list.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

using ElemwiseMode = Elemwise::Mode;

// The first input, in the order of axes that suits them all.
Formula FirstOperand(TfliteNode& node) {
  node.FollowInputOrder();
  return {node.builder(), node.input(0)};
}

Formula Combined(TfliteNode& node, ElemwiseMode mode) {
  const Formula x = FirstOperand(node);
  return x.With(mode, node.input(1));
}

template <ElemwiseMode kMode, int kAlpha = 0, int kBeta = 0>
absl::StatusOr<Vars> ImportUnary(TfliteNode& node) {
  return Vars{FirstOperand(node).Then(Elemwise{kMode, kAlpha, kBeta})};
}

template <ElemwiseMode kMode>
absl::StatusOr<Vars> ImportBinary(TfliteNode& node) {
  return Vars{Combined(node, kMode)};
}

template <ElemwiseMode kMode, class Options>
absl::StatusOr<Vars> ImportArithmetic(TfliteNode& node) {
  return WithActivation(node, node.options<Options>().activation(),
                        Combined(node, kMode));
}

absl::StatusOr<Vars> ImportLeakyRelu(TfliteNode& node) {
  const float alpha = node.options<tflite::LeakyReluOptions>().alpha();
  return Vars{
      FirstOperand(node).Then(Elemwise{ElemwiseMode::kLeakyRelu, alpha})};
}

absl::StatusOr<Vars> ImportGelu(TfliteNode& node) {
  return Vars{
      FirstOperand(node).Then(node.options<tflite::GeluOptions>().approximate()
                                  ? ElemwiseMode::kGeluTanh
                                  : ElemwiseMode::kGelu)};
}

absl::StatusOr<Vars> ImportRsqrt(TfliteNode& node) {
  return Vars{FirstOperand(node)
                  .Then(ElemwiseMode::kSqrt)
                  .Then(ElemwiseMode::kReciprocal)};
}

absl::StatusOr<Vars> ImportSquare(TfliteNode& node) {
  const Formula x = FirstOperand(node);
  return Vars{x * x};
}

absl::StatusOr<Vars> ImportSquaredDifference(TfliteNode& node) {
  const Formula difference = Combined(node, ElemwiseMode::kSub);
  return Vars{difference * difference};
}

absl::StatusOr<Vars> ImportNotEqual(TfliteNode& node) {
  return Vars{Combined(node, ElemwiseMode::kEqual).Then(ElemwiseMode::kNot)};
}

absl::StatusOr<Vars> ImportAddN(TfliteNode& node) {
  Formula sum = FirstOperand(node);
  for (int i = 1; i < node.input_count(); ++i) sum = sum + node.input(i);
  return Vars{sum};
}

absl::StatusOr<Vars> ImportFloorDiv(TfliteNode& node) {
  const Formula quotient = Combined(node, ElemwiseMode::kDiv);
  if (IsFloat(quotient.dtype()))
    return Vars{quotient.Then(ElemwiseMode::kFloor)};
  // It was rounded up where the two kinds of remainder differ.
  const Formula is_floor =
      Combined(node, ElemwiseMode::kMod)
          .With(ElemwiseMode::kEqual, Combined(node, ElemwiseMode::kFmod));
  return Vars{quotient -
              is_floor.Then(ElemwiseMode::kNot).To(quotient.dtype())};
}

absl::StatusOr<Vars> ImportAtan2(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const Formula y = FirstOperand(node);
  const Formula x(builder, node.input(1));
  const auto where = [&](Var* condition, Var* chosen, Var* other) {
    return Formula(builder, builder.Apply(Elemwise{ElemwiseMode::kWhere},
                                          {condition, chosen, other}));
  };
  const auto number = [&](double value) {
    return builder.Scalar(y.dtype(), value);
  };
  const Formula angle = where(y.With(ElemwiseMode::kEqual, 0.0), y,
                              (y / x).Then(ElemwiseMode::kAtan));
  // The reciprocal shows the sign of a zero.
  const auto is_negative = [](const Formula& v) {
    return (v + v.Then(ElemwiseMode::kReciprocal))
        .With(ElemwiseMode::kLess, 0.0);
  };
  const Formula half_turn = where(is_negative(y), number(-std::numbers::pi),
                                  number(std::numbers::pi));
  return Vars{where(is_negative(x), angle + half_turn, angle)};
}

absl::StatusOr<Vars> ImportSelectV2(TfliteNode& node) {
  node.FollowInputOrder();
  return node.builder().ApplyAll(
      Elemwise{ElemwiseMode::kWhere},
      {node.stored(0), node.stored(1), node.stored(2)});
}

// A vector of conditions lies along the first axis.
absl::StatusOr<Vars> ImportSelect(TfliteNode& node) {
  if (node.rank(0) != 1 || node.rank(1) <= 1) return ImportSelectV2(node);
  GraphBuilder& builder = node.builder();
  const Dims axes = FirstAxes(node.rank(1));
  Var* column = builder.Apply(
      Unsqueeze{}, {node.stored(0), builder.Ints(DimsView(axes).subspan(1))});
  return builder.ApplyAll(Elemwise{ElemwiseMode::kWhere},
                          {column, node.stored(1), node.stored(2)});
}

// A complex number becomes its real part.
absl::StatusOr<Vars> ImportCast(TfliteNode& node) {
  if (node.output_type().is_complex) {
    return Unsupported("a cast to complex64 is not supported");
  }
  node.FollowInputOrder();
  return Vars{CastTo(node.builder(), node.stored(0), node.output_type().dtype)};
}

absl::StatusOr<Vars> ImportBitcast(TfliteNode& node) {
  return node.builder().ApplyAll(BitCast{node.output_type().dtype},
                                 {node.stored(0)});
}

template <ElemwiseMode kMode, int kAlpha = 0, int kBeta = 0>
constexpr TfliteMapping Unary(absl::string_view name) {
  return {name, 1, 1, ImportUnary<kMode, kAlpha, kBeta>};
}

template <ElemwiseMode kMode>
constexpr TfliteMapping Binary(absl::string_view name) {
  return {name, 2, 2, ImportBinary<kMode>};
}

constexpr TfliteMapping kElementwiseMappings[] = {
    Unary<ElemwiseMode::kAbs>("ABS"),
    Unary<ElemwiseMode::kCeil>("CEIL"),
    Unary<ElemwiseMode::kCos>("COS"),
    Unary<ElemwiseMode::kElu, 1>("ELU"),
    Unary<ElemwiseMode::kExp>("EXP"),
    Unary<ElemwiseMode::kFloor>("FLOOR"),
    Unary<ElemwiseMode::kHardSwish>("HARD_SWISH"),
    Unary<ElemwiseMode::kLog>("LOG"),
    Unary<ElemwiseMode::kNot>("LOGICAL_NOT"),
    Unary<ElemwiseMode::kSigmoid>("LOGISTIC"),
    Unary<ElemwiseMode::kNeg>("NEG"),
    Unary<ElemwiseMode::kRelu>("RELU"),
    Unary<ElemwiseMode::kClamp, 0, 6>("RELU6"),
    Unary<ElemwiseMode::kClamp, 0, 1>("RELU_0_TO_1"),
    Unary<ElemwiseMode::kClamp, -1, 1>("RELU_N1_TO_1"),
    Unary<ElemwiseMode::kRound>("ROUND"),
    Unary<ElemwiseMode::kSign>("SIGN"),
    Unary<ElemwiseMode::kSin>("SIN"),
    Unary<ElemwiseMode::kSqrt>("SQRT"),
    Unary<ElemwiseMode::kTanh>("TANH"),
    Binary<ElemwiseMode::kXor>("BITWISE_XOR"),
    Binary<ElemwiseMode::kEqual>("EQUAL"),
    Binary<ElemwiseMode::kMod>("FLOOR_MOD"),
    Binary<ElemwiseMode::kGreater>("GREATER"),
    Binary<ElemwiseMode::kGreaterEqual>("GREATER_EQUAL"),
    Binary<ElemwiseMode::kLess>("LESS"),
    Binary<ElemwiseMode::kLessEqual>("LESS_EQUAL"),
    Binary<ElemwiseMode::kAnd>("LOGICAL_AND"),
    Binary<ElemwiseMode::kOr>("LOGICAL_OR"),
    Binary<ElemwiseMode::kMax>("MAXIMUM"),
    Binary<ElemwiseMode::kMin>("MINIMUM"),
    Binary<ElemwiseMode::kPow>("POW"),
    Binary<ElemwiseMode::kPRelu>("PRELU"),
    Binary<ElemwiseMode::kShiftRight>("RIGHT_SHIFT"),
    {"ADD", 2, 2, ImportArithmetic<ElemwiseMode::kAdd, tflite::AddOptions>},
    {"DIV", 2, 2, ImportArithmetic<ElemwiseMode::kDiv, tflite::DivOptions>},
    {"MUL", 2, 2, ImportArithmetic<ElemwiseMode::kMul, tflite::MulOptions>},
    {"SUB", 2, 2, ImportArithmetic<ElemwiseMode::kSub, tflite::SubOptions>},
    {"ADD_N", 1, TfliteMapping::kMany, ImportAddN},
    {"ATAN2", 2, 2, ImportAtan2},
    {.name = "BITCAST",
     .min_inputs = 1,
     .max_inputs = 1,
     .import = ImportBitcast,
     .limits = "types of one size"},
    {"CAST", 1, 1, ImportCast, TfliteMapping::Complex::kWhole},
    {"FLOOR_DIV", 2, 2, ImportFloorDiv},
    {"GELU", 1, 1, ImportGelu},
    {"LEAKY_RELU", 1, 1, ImportLeakyRelu},
    {"NOT_EQUAL", 2, 2, ImportNotEqual},
    {"RSQRT", 1, 1, ImportRsqrt},
    {"SELECT", 3, 3, ImportSelect},
    {"SELECT_V2", 3, 3, ImportSelectV2},
    {"SQUARE", 1, 1, ImportSquare},
    {"SQUARED_DIFFERENCE", 2, 2, ImportSquaredDifference},
};

}  // namespace

absl::Span<const TfliteMapping> ElementwiseTfliteMappings() {
  return kElementwiseMappings;
}

absl::StatusOr<Vars> WithActivation(TfliteNode& node,
                                    tflite::Activation activation, Var* x) {
  const auto apply = [&](const Elemwise& op) {
    return node.builder().ApplyAll(op, {x});
  };
  switch (activation) {
    case tflite::Activation::NONE:
      return Vars{x};
    case tflite::Activation::RELU:
      return apply({ElemwiseMode::kRelu});
    case tflite::Activation::RELU_N1_TO_1:
      return apply({ElemwiseMode::kClamp, -1, 1});
    case tflite::Activation::RELU6:
      return apply({ElemwiseMode::kClamp, 0, 6});
    case tflite::Activation::TANH:
      return apply({ElemwiseMode::kTanh});
    default:
      return Unsupported("the fused activation ", static_cast<int>(activation),
                         " is not supported");
  }
}

Var* CastTo(GraphBuilder& builder, Var* x, DType to) {
  return Formula(builder, x).To(to);
}

}  // namespace tarn
