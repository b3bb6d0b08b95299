#include <vector>

#include "engine/graph/eager.h"
#include "ops/quantization/kernels.h"
#include "ops/quantization/with_conversions.h"
#include "tests/ops/quantization/seeded_bytes.h"
#include "tests/support/kernel_check.h"

namespace tarn::test {
namespace {

void ExpectElementwise(const Op& op, const std::vector<Tensor>& inputs,
                       const Tensor& expected) {
  EXPECT_THAT(
      CheckKernels({kElementwiseBytes}, {op, inputs, {}, {expected}, 0}),
      testing::SizeIs(1));
}

TEST(Lookup, TakesEveryEntry) {
  ByteDice dice(1);
  for (const Dims& dims :
       {Dims{256}, Dims{2, 67, 3, 5}, Dims{1, 3, 9, 11}, Dims{}}) {
    for (const DType dtype : {DType::kU8, DType::kI8}) {
      std::vector<double> bytes(ElementCount(dims));
      std::vector<double> expected;
      const Tensor table = dice.Any(dice.Type(), {256});
      for (int64_t i = 0; i < std::ssize(bytes); ++i) {
        bytes[i] =
            static_cast<double>(i * 37 % 256 - (dtype == DType::kI8 ? 128 : 0));
        expected.push_back(LookedUp(table, bytes[i]));
      }
      ExpectElementwise(Lookup{}, {MakeTensor(dtype, dims, bytes), table},
                        MakeTensor(table.dtype(), dims, expected));
    }
  }
}

// Element `index` of a tensor of rank 4, once it is broadcast to `dims`.
double BroadcastAt(const Tensor& x, const Dims& dims, int64_t index) {
  int64_t at = 0;
  int64_t stride = 1;
  for (int axis = 3; axis >= 0; index /= dims[axis--]) {
    at += index % dims[axis] % x.dims()[axis] * stride;
    stride *= x.dims()[axis];
  }
  return x.DoubleAt(at);
}

Dims WithSomeOnes(Dims dims, ByteDice& dice) {
  if (dice.Chance(40)) return dims;
  for (int64_t& dim : dims) dim = dice.Chance(50) ? 1 : dim;
  return dims;
}

TEST(ByteArithmetic, RoundsAsStated) {
  for (int seed = 0; seed < 40; ++seed) {
    ByteDice dice(seed);
    const Dims dims = {dice.Between(1, 2), dice.Between(1, 140),
                       dice.Between(1, 4), dice.Between(1, 9)};
    Tensor a = dice.Any(dice.Type(), dims);
    Tensor b = dice.Any(dice.Type(), WithSomeOnes(dims, dice));
    if (dice.Chance(30)) std::swap(a, b);
    ByteArithmetic op = dice.Arithmetic(a.dtype(), b.dtype());
    if (dice.Chance(10)) op.a_factor = 1e20;
    std::vector<double> expected(ElementCount(dims));
    for (int64_t i = 0; i < std::ssize(expected); ++i) {
      expected[i] =
          Combined(op, BroadcastAt(a, dims, i), BroadcastAt(b, dims, i));
    }
    ExpectElementwise(op, {a, b},
                      MakeTensor(ByteType(op.range.is_signed), dims, expected));
  }
}

TEST(ByteArithmetic, RefusesWhatItsTypesCannotHold) {
  const Tensor x = MakeTensor(DType::kI8, {1}, {0});
  EXPECT_TRUE(
      Fails(ApplyHook(ByteArithmetic{.a_zero_point = 128}, {x, x}),
            "a zero point of 128 and a range from -128 to 127 do not suit i8"));
  EXPECT_TRUE(
      Fails(ApplyHook(ByteArithmetic{.range = {.low = 9, .high = 8}}, {x, x}),
            "a range from 9 to 8"));
}

TEST(WithConversions, RoundsAsTheThreeStepsDo) {
  for (int seed = 0; seed < 20; ++seed) {
    ByteDice dice(seed);
    const Dims dims = {2, dice.Between(1, 70), dice.Between(1, 4),
                       dice.OneOf({1, 7, 30})};
    const auto coding = [&](double scale) {
      const DType dtype = dice.Type();
      return ByteCoding{dtype, dice.Near(scale), dice.ZeroPoint(dtype)};
    };
    const ByteCoding x = coding(0.01);
    const ByteCoding y = coding(0.02);
    const Tensor bytes =
        dice.Any(x.dtype, seed % 2 == 0 ? dims : WithSomeOnes(dims, dice));
    const Tensor floats =
        dice.Any(DType::kF32, seed % 2 == 0 ? WithSomeOnes(dims, dice) : dims);
    std::vector<double> expected(ElementCount(dims));
    for (int64_t i = 0; i < std::ssize(expected); ++i) {
      const float real = static_cast<float>(BroadcastAt(bytes, dims, i) -
                                            static_cast<double>(x.zero_point)) *
                         x.scale;
      const float difference =
          static_cast<float>(BroadcastAt(floats, dims, i)) - real;
      expected[i] =
          Rounded(difference / y.scale,
                  ByteRange::Whole(y.dtype == DType::kI8, y.zero_point));
    }
    ExpectElementwise(
        WithConversions{
            FusedElemwise::Of({Elemwise::Mode::kSub}), 0, {std::nullopt, x}, y},
        {floats, bytes}, MakeTensor(y.dtype, dims, expected));
  }
}

}  // namespace

}  // namespace tarn::test
