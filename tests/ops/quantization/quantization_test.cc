#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/quantization/kernels.h"
#include "ops/quantization/quantize.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;
using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Limits {
  DType dtype;
  double low;
  double high;
};
constexpr Limits kLimits[] = {
    {kU8, 0, 255}, {kI8, -128, 127}, {kU16, 0, 65535}, {kI16, -32768, 32767}};

// Over the whole range of the type.
Tensor RandomBytes(DType dtype, DimsView dims, int seed) {
  Tensor tensor = Must(Tensor::Allocate(dtype, dims));
  std::generate_n(tensor.mutable_data<uint8_t>(), tensor.bytes(),
                  std::mt19937(seed));
  return tensor;
}

void ExpectExact(const KernelCandidate& kernel, KernelCheck check) {
  check.tolerance = 0;
  EXPECT_THAT(CheckKernels({kernel}, check), SizeIs(1));
  const std::vector<Tensor> eager = Must(ApplyHook(check.op, check.inputs));
  for (size_t i = 0; i < eager.size(); ++i) {
    EXPECT_TRUE(Close(eager[i], check.expected[i], 0));
  }
}

// Both conversions of a tensor of rank 3, against their definitions.
void CheckConversions(const Limits& type, const Dims& dims,
                      const Dims& parameters, int64_t axis, int64_t block) {
  const Tensor x = RandomTensor(kF32, dims, 1);
  const Tensor zero = RandomBytes(type.dtype, parameters, 2);
  std::vector<double> scales;
  for (int i = 0; i < zero.size(); ++i) {
    scales.push_back((2 + i % 7) / type.high);
  }
  const Tensor scale = F32(parameters, scales);

  std::vector<double> integers;
  std::vector<double> reals;
  for (int64_t i = 0; i < x.size(); ++i) {
    Dims at = {i / dims[2] / dims[1], i / dims[2] % dims[1], i % dims[2]};
    int64_t p = parameters.empty() ? 0 : at[axis];
    if (block > 0) {
      at[axis] /= block;
      p = (at[0] * parameters[1] + at[1]) * parameters[2] + at[2];
    }
    const float steps = x.data<float>()[i] / scale.data<float>()[p];
    integers.push_back(std::clamp(std::nearbyint(steps) + zero.DoubleAt(p),
                                  type.low, type.high));
    reals.push_back((integers.back() - zero.DoubleAt(p)) * scale.DoubleAt(p));
  }
  const Tensor q = MakeTensor(type.dtype, dims, integers);
  ExpectExact(kConvertQuantized,
              {Quantize{axis, block}, {x, scale, zero}, {}, {q}});
  ExpectExact(
      kConvertQuantized,
      {Dequantize{axis, block}, {q, scale, zero}, {}, {F32(dims, reals)}});
}

TEST(Quantize, PerTensorPerAxisAndBlocked) {
  const Dims dims = {3, 7, 37};
  for (const Limits& type : kLimits) {
    CheckConversions(type, dims, {}, 1, 0);
    for (int axis = 0; axis < 3; ++axis) {
      CheckConversions(type, dims, {dims[axis]}, axis, 0);
      Dims blocks = dims;
      blocks[axis] = CeilDiv(dims[axis], 2);
      CheckConversions(type, dims, blocks, axis, 2);
    }
  }
  CheckConversions(kLimits[0], {5, 101, 103}, {101}, 1, 0);  // Several tasks.
}

TEST(Quantize, RoundsToEvenAndSaturates) {
  std::vector<double> reals;
  std::vector<double> bytes;
  // Long enough for the widest loop, and the one after it.
  for (int i = 0; i < 9; ++i) {
    reals.insert(reals.end(),
                 {0.5, 1.5, -2.5, 1e30, -1e30, kInfinity, -kInfinity, NAN});
    bytes.insert(bytes.end(), {1, 3, -1, 127, -128, 127, -128, -128});
  }
  ExpectExact(kConvertQuantized,
              {Quantize{},
               {F32({72}, reals), F32({}, {1}), MakeTensor(kI8, {}, {1})},
               {},
               {MakeTensor(kI8, {72}, bytes)}});
}

TEST(Quantize, RefusesParametersOfAnotherShape) {
  EXPECT_TRUE(
      Fails(ApplyHook(Quantize{}, {RandomTensor(kF32, {2, 3}, 1),
                                   F32({2}, {1, 1}), MakeTensor(kU8, {}, {0})}),
            "the scale must have shape [3], not [2]"));
}

TEST(DynamicQuantize, CoversTheValuesAndZero) {
  std::vector<double> values(40'001, 1);
  values[20'000] = 102;
  values.back() = -25.5;
  std::vector<double> bytes(values.size(), 53);
  bytes[20'000] = 255;
  bytes.back() = 0;
  const Dims dims = {std::ssize(values)};
  ExpectExact(kConvertQuantized, {DynamicQuantize{},
                                  {F32(dims, values)},
                                  {},
                                  {MakeTensor(kU8, dims, bytes), F32({}, {0.5}),
                                   MakeTensor(kU8, {}, {51})}});
  ExpectExact(kConvertQuantized, {DynamicQuantize{},
                                  {F32({2}, {0, 0})},
                                  {},
                                  {MakeTensor(kU8, {2}, {0, 0}), F32({}, {1}),
                                   MakeTensor(kU8, {}, {0})}});
}

TEST(DynamicQuantize, GivesEachItemItsOwnScale) {
  const Tensor x = F32({2, 3}, {-25.5, 1, 102, 0, 2, 510});
  ExpectExact(kConvertQuantized,
              {DynamicQuantize{.per_item = true},
               {x},
               {},
               {MakeTensor(kU8, {2, 3}, {0, 53, 255, 0, 1, 255}),
                F32({2}, {0.5, 2}), MakeTensor(kU8, {2}, {51, 0})}});
}

TEST(DynamicQuantize, CentresASymmetricRange) {
  ExpectExact(kConvertQuantized,
              {DynamicQuantize{.symmetric = true},
               {F32({3}, {-63.5, 0, 1})},
               {},
               {MakeTensor(kU8, {3}, {1, 128, 130}), F32({}, {0.5}),
                MakeTensor(kU8, {}, {128})}});
}

TEST(QLinearConv, TakesABiasAndAScaleForEachChannel) {
  const auto model = Load(ModelOf(GraphOf(
      {Input("x", {1, 1, 2}, /*type=*/2)},
      {NodeOf("y = QLinearConv x half ten w w_scale w_zero half ten bias")},
      "y",
      {Initializer("half", F32({}, {0.5})),
       Initializer("ten", MakeTensor(kU8, {}, {10})),
       Initializer("w", MakeTensor(kI8, {2, 1, 1}, {3, -4})),
       Initializer("w_scale", F32({2}, {1, 0.25})),
       Initializer("w_zero", MakeTensor(kI8, {2}, {1, 0})),
       Initializer("bias", MakeTensor(kI32, {2}, {5, 8}))})));
  // The input stands for 2 and 7 steps; the weights for 2 and -4.
  EXPECT_THAT(Elements(Must(
                  Evaluate(model, {MakeTensor(kU8, {1, 1, 2}, {12, 17})}))[0]),
              ElementsAre(10 + 9, 10 + 19, 10 + 0, 10 - 5));
}

}  // namespace
}  // namespace tarn::test
