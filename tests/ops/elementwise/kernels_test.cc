// The vector loops against the same operator in f64, which is the C library's
// arithmetic.

#include "ops/elementwise/kernels.h"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/fused_elemwise.h"
#include "ops/elementwise/modes.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum Elemwise::Mode;
using testing::ElementsAre;

Tensor Retyped(const Tensor& x, DType from, DType to) {
  return x.dtype() == from ? MakeTensor(to, x.dims(), Elements(x)) : x;
}

Tensor InDoubles(const Op& op, std::vector<Tensor> inputs) {
  for (Tensor& x : inputs) x = Retyped(x, DType::kF32, DType::kF64);
  return Must(ApplyHook(op, inputs))[0];
}

[[nodiscard]] std::set<std::string> Check(const Elemwise& op,
                                          const std::vector<Dims>& shapes) {
  SCOPED_TRACE(ToString(op) + ToString(shapes[0]));
  KernelCheck check{op};
  for (const Dims& dims : shapes) {
    const bool is_condition = op.mode == kWhere && check.inputs.empty();
    check.inputs.push_back(RandomTensor(
        is_condition ? DType::kBool : DType::kF32, dims, check.inputs.size()));
  }
  check.expected = {
      Retyped(InDoubles(op, check.inputs), DType::kF64, DType::kF32)};
  check.tolerance = 1e-6;
  return CheckKernels({kVectorElementwise, kScalarElementwise}, check);
}

// x * (a - x / b), rounded after each step. Blocks are wider than a tile, and
// narrower, and neither is a whole number of tiles.
TEST(ElementwiseKernels, FusedStepsRoundAsTheyWouldAlone) {
  constexpr int kPrevious = FusedElemwise::kPreviousResult;
  const FusedElemwise fused = {
      {{{kDiv}, {0, 2}}, {{kSub}, {1, kPrevious}}, {{kMul}, {0, kPrevious}}}};
  for (const Dims& dims : {Dims{2, 19, 3, 5}, Dims{1, 3, 67, 71}, Dims{1, 1}}) {
    Dims per_channel(dims.size() - 1, 1);
    per_channel[0] = dims[1];
    const Tensor x = RandomTensor(DType::kF32, dims, 1);
    const Tensor a = RandomTensor(DType::kF32, per_channel, 2);
    const Tensor b = F32({}, {41});
    const auto rounded = [](Elemwise::Mode mode, std::vector<Tensor> inputs) {
      return Retyped(InDoubles(Elemwise{mode}, std::move(inputs)), DType::kF64,
                     DType::kF32);
    };
    const Tensor expected =
        rounded(kMul, {x, rounded(kSub, {a, rounded(kDiv, {x, b})})});
    EXPECT_THAT(CheckKernels({kVectorElementwise}, {.op = fused,
                                                    .inputs = {x, a, b},
                                                    .expected = {expected},
                                                    .tolerance = 0}),
                ElementsAre("elementwise_vector"));
  }
}

TEST(ElementwiseKernels, EveryModeOnFloats) {
  for (size_t i = 0; i < ModeNames().size(); ++i) {
    const ModeTraits& traits = TraitsOf(static_cast<Elemwise::Mode>(i));
    if (traits.domain == ModeTraits::Domain::kBits ||
        traits.domain == ModeTraits::Domain::kIntegers) {
      continue;
    }
    std::vector<Dims> shapes = {{2, 19, 3, 5}, {19, 1, 1}, {}};
    shapes.resize(traits.arity);
    EXPECT_EQ(Check({traits.mode, 0.25F, 0.5F}, shapes).size(), 1);
  }
}

TEST(ElementwiseKernels, EveryWayToBroadcast) {
  const Dims full = {2, 35, 3, 7};
  for (int mask = 0; mask < 16; ++mask) {
    Dims some = full;
    Dims others = full;
    for (int axis = 0; axis < 4; ++axis) {
      ((mask >> axis & 1) != 0 ? some : others)[axis] = 1;
    }
    EXPECT_THAT(Check({kSub}, {some, full}), ElementsAre("elementwise_vector"));
    EXPECT_THAT(Check({kSub}, {some, others}),
                ElementsAre("elementwise_vector"));
  }
  EXPECT_THAT(Check({kSub}, {{}, {}}), ElementsAre("elementwise_vector"));
}

TEST(ElementwiseKernels, ManyPixelsOfFewChannels) {
  for (const int64_t channels : {3, 16, 20, 63}) {
    const Dims image = {1, channels, 9, 11};
    const Dims each = {channels, 1, 1};
    EXPECT_THAT(Check({kMulAdd}, {image, each, each}),
                ElementsAre("elementwise_vector"));
    EXPECT_THAT(Check({kMulAdd}, {each, image, {}}),
                ElementsAre("elementwise_vector"));
    EXPECT_THAT(Check({kSub}, {image, {1, 1, 9, 11}}),
                ElementsAre("elementwise_vector"));
  }
}

TEST(ElementwiseKernels, FusedActivationsOnEnoughForThreads) {
  using enum Activation::Kind;
  for (const Activation activation : {Activation{kClamp, 0, 0.5F}, {kSilu}}) {
    EXPECT_THAT(Check({.mode = kMulAdd, .activation = activation},
                      {{1, 13, 47, 53}, {13, 1, 1}, {13, 1, 1}}),
                ElementsAre("elementwise_vector"));
  }
}

TEST(ElementwiseKernels, Casts) {
  for (const DType from : {DType::kI32, DType::kU8, DType::kBool, DType::kI8}) {
    const Tensor x = RandomTensor(from, {2, 21, 3, 3}, 1);
    const KernelCheck check = {.op = Cast{DType::kF32},
                               .inputs = {x},
                               .expected = {F32(x.dims(), Elements(x))}};
    EXPECT_EQ(
        CheckKernels({kVectorElementwise, kScalarElementwise}, check).size(),
        1);
  }
}

TEST(ElementwiseKernels, LogicRunsInVectors) {
  const Tensor x = RandomTensor(DType::kBool, {3, 37}, 1);
  const Tensor y = RandomTensor(DType::kBool, {37}, 2);
  for (const Elemwise::Mode mode : {kNot, kAnd, kOr, kXor}) {
    std::vector<double> expected;
    for (int64_t i = 0; i < x.size(); ++i) {
      const double trues = x.DoubleAt(i) + y.DoubleAt(i % y.size());
      expected.push_back(mode == kNot   ? x.DoubleAt(i) == 0
                         : mode == kAnd ? trues == 2
                         : mode == kOr  ? trues > 0
                                        : trues == 1);
    }
    KernelCheck check = {
        .op = Elemwise{mode},
        .inputs = {x, y},
        .expected = {MakeTensor(DType::kBool, x.dims(), expected)}};
    if (mode == kNot) check.inputs.pop_back();
    EXPECT_THAT(CheckKernels({kVectorElementwise, kScalarElementwise}, check),
                ElementsAre("elementwise_vector"));
  }
}

// The value of an f16's bits by IEEE 754, with 65536 in the place of infinity.
double HalfValue(int bits) {
  const int exponent = bits >> 10;
  const int mantissa = bits & 1023;
  return exponent == 0 ? std::ldexp(mantissa, -24)
                       : std::ldexp(1024 + mantissa, exponent - 25);
}

TEST(ElementwiseKernels, EveryHalfAndEveryTieBetweenTwo) {
  constexpr int kInfinityBits = 0x7c00;
  std::vector<double> floats = {NAN};
  std::vector<double> rounded = {NAN};
  const auto add = [&](double x, int bits) {
    const double half = bits == kInfinityBits ? HUGE_VAL : HalfValue(bits);
    floats.insert(floats.end(), {x, -x});
    rounded.insert(rounded.end(), {half, -half});
  };
  for (int bits = 0; bits < kInfinityBits; ++bits) {
    const auto tie =
        static_cast<float>(HalfValue(bits) + HalfValue(bits + 1)) / 2;
    add(HalfValue(bits), bits);
    add(std::nextafter(tie, 0.0F), bits);
    add(tie, bits + bits % 2);
    add(std::nextafter(tie, INFINITY), bits + 1);
  }
  add(1e30, kInfinityBits);
  add(HUGE_VAL, kInfinityBits);
  const Tensor x = F32({std::ssize(floats)}, floats);
  ForEachIsa([&] {
    const Tensor halves = Must(ApplyHook(Cast{DType::kF16}, {x}))[0];
    const Tensor back = Must(ApplyHook(Cast{DType::kF32}, {halves}))[0];
    for (const Tensor& y : {halves, back}) {
      EXPECT_TRUE(std::isnan(y.DoubleAt(0)));
      for (int64_t i = 1; i < x.size(); ++i) {
        ASSERT_EQ(std::bit_cast<uint64_t>(y.DoubleAt(i)),
                  std::bit_cast<uint64_t>(rounded[i]))
            << floats[i];
      }
    }
  });
}

// Floats of every magnitude, closely spaced ones where the functions bend, and
// the special values.
Tensor Sweep() {
  std::vector<double> values = {0, INFINITY, -INFINITY, NAN, 88.7, -103};
  for (uint32_t bits = 1; bits < 0x7f800000; bits += 100003) {
    values.push_back(std::bit_cast<float>(bits));
    values.push_back(-values.back());
  }
  for (int i = -40000; i <= 40000; ++i) values.push_back(i * 3.0001e-4);
  return F32({std::ssize(values)}, values);
}

TEST(VectorMath, IsAccurateOverAllFloats) {
  struct Bound {
    Elemwise op;
    double absolute;
    double relative = 3e-7;
  };
  constexpr double kDenormal = 2 * std::numeric_limits<float>::denorm_min();
  const Bound bounds[] = {{{kExp}, kDenormal},
                          {{kLog}, 0},
                          {{kErf}, kDenormal},
                          {{kSin}, 1e-10},
                          {{kCos}, 1e-10},
                          {{kTanh}, kDenormal},
                          {{kSigmoid}, 2e-7, 0},
                          {{kSilu}, 3e-7},
                          {{kGelu}, 3e-7},
                          {{kGeluTanh}, 3e-7},
                          {{kHardSwish}, 0},
                          {{kElu, 1}, kDenormal},
                          {{kSoftplus}, 3e-7},
                          {{kSoftsign}, 0},
                          {{kMish}, 3e-7},
                          {{kRelu}, 0, 0},
                          {{kRound}, 0, 0},
                          {{kLeakyRelu, 2}, 0, 0},
                          {{kFloor}, 0, 0},
                          {{kCeil}, 0, 0},
                          {{kHardSigmoid, 0.2F, 0.5F}, 1e-7}};
  const Tensor x = Sweep();
  for (const Bound& bound : bounds) {
    const Tensor exact = InDoubles(bound.op, {x});
    ForEachIsa([&] {
      const Tensor y = Must(ApplyHook(bound.op, {x}))[0];
      for (int64_t i = 0; i < x.size(); ++i) {
        const double want = exact.data<double>()[i];
        const float got = y.data<float>()[i];
        const bool same = got == static_cast<float>(want) ||
                          (std::isnan(got) && std::isnan(want));
        const double allowed =
            std::max(bound.absolute, bound.relative * std::abs(want));
        ASSERT_TRUE(same ||
                    (std::isfinite(want) && std::abs(got - want) <= allowed))
            << ToString(bound.op) << " of " << x.data<float>()[i] << " is "
            << got << ", off by " << got - want;
      }
    });
  }
}

}  // namespace
}  // namespace tarn::test
