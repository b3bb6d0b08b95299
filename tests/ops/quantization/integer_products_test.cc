// Every integer kernel, on every instruction set, against sums in doubles.

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/product/kernels.h"
#include "ops/quantization/product/packed_bytes.h"
#include "tests/ops/quantization/seeded_bytes.h"
#include "tests/support/kernel_check.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using Result = IntegerEpilogue::Result;

// Either over the whole range, or as training leaves them: small, but for a few
// at the ends. On x86 without VNNI, those take different kernels.
Tensor SeededWeights(ByteDice& dice, DType dtype, DimsView dims) {
  Tensor weights = dice.Any(dtype, dims);
  if (dice.Chance(50)) return weights;
  std::vector<double> values = Elements(weights);
  const double middle = dtype == DType::kU8 ? 128 : 0;
  for (double& value : values) {
    if (!dice.Chance(2)) value = middle + std::trunc((value - middle) / 8);
  }
  return MakeTensor(dtype, dims, values);
}

Tensor SeededZeros(ByteDice& dice, DType dtype, int64_t channels) {
  if (dice.Chance(50))
    return MakeTensor(dtype, {}, {dtype == DType::kU8 ? 128.0 : 0.0});
  return dice.Any(dtype, dice.Chance(50) ? Dims{} : Dims{channels});
}

double Cyclic(const Tensor& values, int64_t index) {
  return values.DoubleAt(index % values.size());
}

// Adds a seeded epilogue's inputs to `check`, and what it makes of `sums`.
IntegerEpilogue SeededEpilogue(ByteDice& dice, std::vector<double> sums,
                               const Dims& dims, int channel_axis,
                               KernelCheck& check) {
  const int64_t channels = dims[channel_axis];
  const int64_t inner = ElementCount(DimsView(dims).subspan(channel_axis + 1));
  const auto update = [&](auto function) {
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      sums[i] = function(sums[i], i / inner % channels, i);
    }
  };
  const auto add_input = [&](const Tensor& tensor) {
    if (dice.Chance(90))
      check.constant_inputs.insert(static_cast<int>(check.inputs.size()));
    return check.inputs.emplace_back(tensor);
  };
  const auto per_channel = [&](auto make) {
    std::vector<double> values(dice.Chance(70) ? channels : 1);
    std::ranges::generate(values, make);
    return add_input(F32({std::ssize(values)}, values));
  };

  IntegerEpilogue e = {dice.OneOf(
      {Result::kSums, Result::kFloats, Result::kBytes, Result::kBytes})};
  e.bias = dice.Chance(60);
  if (e.bias) {
    std::vector<double> values(channels);
    std::ranges::generate(values, [&] { return dice.Between(-9999, 9999); });
    const Tensor bias = add_input(MakeTensor(DType::kI32, {channels}, values));
    update(
        [&](double sum, int64_t c, int64_t) { return sum + bias.DoubleAt(c); });
  }
  DType dtype = DType::kI32;
  if (e.result != Result::kSums) {
    double largest = 1;
    for (const double sum : sums) largest = std::max(largest, std::abs(sum));
    e.scale = true;
    const Tensor scale = per_channel([&] { return dice.Near(150 / largest); });
    update([&](double sum, int64_t c, int64_t) {
      return static_cast<float>(sum) * static_cast<float>(Cyclic(scale, c));
    });
    e.shift = dice.Chance(40);
    if (e.shift) {
      const Tensor shift = per_channel([&] { return dice.Near(20) - 20; });
      update([&](double value, int64_t c, int64_t) {
        return static_cast<float>(value + Cyclic(shift, c));
      });
    }
    e.residual = dice.Chance(40);
  }
  if (e.result == Result::kFloats) {
    dtype = DType::kF32;
    if (e.residual) {
      const Tensor& residual = check.inputs.emplace_back(dice.Any(dtype, dims));
      update([&](double value, int64_t, int64_t i) {
        return static_cast<float>(value + residual.DoubleAt(i));
      });
    }
    if (dice.Chance(50)) {
      e.activation = {Activation::Kind::kClamp, -30, 50};
      update([](double value, int64_t, int64_t) {
        return std::clamp(value, -30.0, 50.0);
      });
    }
  } else if (e.result == Result::kBytes) {
    e.range = dice.Range();
    dtype = ByteType(e.range.is_signed);
    update([&](double value, int64_t, int64_t) {
      return Rounded(static_cast<float>(value), e.range);
    });
    if (e.residual) {
      const Tensor& residual =
          check.inputs.emplace_back(dice.Any(dice.Type(), dims));
      e.with_residual = dice.Arithmetic(dtype, residual.dtype());
      dtype = ByteType(e.with_residual.range.is_signed);
      update([&](double byte, int64_t, int64_t i) {
        return Combined(e.with_residual, byte, residual.DoubleAt(i));
      });
    }
    e.table = dice.Chance(40);
    if (e.table) {
      dtype = dice.Type();
      const Tensor table = add_input(dice.Any(dtype, {256}));
      update(
          [&](double byte, int64_t, int64_t) { return LookedUp(table, byte); });
    }
  }
  check.expected = {MakeTensor(dtype, dims, sums)};
  return e;
}

// The hook too. Counts the kernels that took it.
void ExpectExactProduct(absl::Span<const KernelCandidate> kernels,
                        KernelCheck check, std::map<std::string, int>& uses) {
  check.tolerance = 0;
  for (const std::string& name : CheckKernels(kernels, check)) ++uses[name];
  EXPECT_TRUE(
      Close(Must(ApplyHook(check.op, check.inputs))[0], check.expected[0], 0));
}

struct SeededAxis {
  // Where a tap of an output lies, or -1 in the padding.
  int64_t Input(int64_t out, int64_t tap) const {
    const int64_t at = out * stride - before + tap * dilation;
    return at >= 0 && at < size ? at : -1;
  }
  int64_t outputs() const {
    return (size + before + after - (window - 1) * dilation - 1) / stride + 1;
  }

  int64_t size = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
};

struct ConvolutionCase {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t group_inputs = 1;
  int64_t group_outputs = 1;
  std::vector<SeededAxis> axes = {};
};

std::vector<double> ConvolvedSums(const ConvolutionCase& c,
                                  absl::Span<const Tensor> inputs) {
  std::vector<SeededAxis> axes(3 - c.axes.size());
  axes.insert(axes.end(), c.axes.begin(), c.axes.end());
  const SeededAxis z = axes[0];
  const SeededAxis y = axes[1];
  const SeededAxis x = axes[2];
  const std::vector<double> image = Elements(inputs[0]);
  const std::vector<double> filters = Elements(inputs[1]);
  const double x_zero = inputs[2].DoubleAt(0);
  const int64_t taps = z.window * y.window * x.window;
  std::vector<double> sums;
  for (int64_t plane = 0; plane < c.batch * c.groups * c.group_outputs;
       ++plane) {
    const int64_t channel = plane % (c.groups * c.group_outputs);
    const double w_zero = Cyclic(inputs[3], channel);
    for (int64_t out = 0; out < z.outputs() * y.outputs() * x.outputs();
         ++out) {
      double& sum = sums.emplace_back();
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t i =
            z.Input(out / x.outputs() / y.outputs(), tap / x.window / y.window);
        const int64_t j =
            y.Input(out / x.outputs() % y.outputs(), tap / x.window % y.window);
        const int64_t k = x.Input(out % x.outputs(), tap % x.window);
        for (int64_t in = 0; std::min({i, j, k}) >= 0 && in < c.group_inputs;
             ++in) {
          const int64_t source = plane / c.group_outputs * c.group_inputs + in;
          sum +=
              (image[((source * z.size + i) * y.size + j) * x.size + k] -
               x_zero) *
              (filters[(channel * c.group_inputs + in) * taps + tap] - w_zero);
        }
      }
    }
  }
  return sums;
}

// [M, C, window...] as [M, window..., C].
Tensor WithChannelsLast(const Tensor& filters) {
  Dims dims = filters.dims();
  const int64_t channels = dims[1];
  const int64_t taps = filters.size() / dims[0] / channels;
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  std::vector<double> values(filters.size());
  for (int64_t i = 0; i < filters.size(); ++i) {
    const int64_t filter = i / channels / taps;
    values[i] = filters.DoubleAt((filter * channels + i % channels) * taps +
                                 i / channels % taps);
  }
  return MakeTensor(filters.dtype(), dims, values);
}

void CheckConvolution(ByteDice& dice, const ConvolutionCase& c,
                      std::map<std::string, int>& uses) {
  const int64_t channels = c.groups * c.group_outputs;
  IntegerConvolution op = {{.groups = c.groups}};
  Dims image = {c.batch, c.groups * c.group_inputs};
  Dims filters = {channels, c.group_inputs};
  Dims output = {c.batch, channels};
  for (const SeededAxis& axis : c.axes) {
    image.push_back(axis.size);
    filters.push_back(axis.window);
    output.push_back(axis.outputs());
    op.window.strides.push_back(axis.stride);
    op.window.dilations.push_back(axis.dilation);
    op.window.pads.push_back(axis.before);
  }
  for (const SeededAxis& axis : c.axes) op.window.pads.push_back(axis.after);
  const DType x = dice.Type();
  const DType w = dice.Type();
  KernelCheck check = {op,
                       {dice.Any(x, image), SeededWeights(dice, w, filters),
                        dice.Any(x, {}), SeededZeros(dice, w, channels)},
                       {kRight, kRightZero}};
  if (dice.Chance(80)) check.constant_inputs.insert(kLeftZero);
  op.epilogue =
      SeededEpilogue(dice, ConvolvedSums(c, check.inputs), output, 1, check);
  op.window.channels_last_weights = dice.Chance(35);
  if (op.window.channels_last_weights) {
    check.inputs[kRight] = WithChannelsLast(check.inputs[kRight]);
  }
  check.op = op;
  ExpectExactProduct({kBytePointwise, kByteDepthwise, kByteDirect}, check,
                     uses);
}

std::vector<SeededAxis> SeededAxes(ByteDice& dice, int rank, int64_t widest) {
  std::vector<SeededAxis> axes(rank);
  for (SeededAxis& axis : axes) {
    axis = {.window = dice.Between(1, rank == 3 ? 3 : widest),
            .stride = dice.OneOf({1, 1, 2, 3}),
            .dilation = dice.OneOf({1, 1, 1, 2, 3}),
            .before = dice.OneOf({0, 1, 1, 2, 5}),
            .after = dice.OneOf({0, 1, 1, 3})};
    const int64_t span = (axis.window - 1) * axis.dilation + 1;
    axis.size = std::max<int64_t>(1, span - axis.before - axis.after) +
                dice.Between(0, 30 / rank / rank);
  }
  return axes;
}

int64_t SeededChannels(ByteDice& dice) {
  return dice.OneOf({1, 3, 4, 7, 8, 16, 20, 31, 32, 48, 65, 80, 131});
}

TEST(IntegerConvolution, PointwiseIsExact) {
  std::map<std::string, int> uses;
  for (int seed = 0; seed < 40; ++seed) {
    ByteDice dice(seed);
    CheckConvolution(dice,
                     {dice.Between(1, 2),
                      1,
                      SeededChannels(dice),
                      SeededChannels(dice),
                      {{dice.Between(1, 7)}, {dice.Between(1, 9)}}},
                     uses);
  }
  EXPECT_EQ(uses["byte_pointwise"], 40);
  EXPECT_EQ(uses["byte_direct"], 40);
}

TEST(IntegerConvolution, DenseAndGroupedAreExact) {
  std::map<std::string, int> uses;
  for (int seed = 0; seed < 60; ++seed) {
    ByteDice dice(seed);
    const bool is_dense = seed % 2 == 0;
    CheckConvolution(
        dice,
        {dice.OneOf({1, 1, 2}), is_dense ? 1 : dice.OneOf({2, 3, 4, 6}),
         is_dense ? dice.OneOf({1, 3, 3, 5, 16, 22, 65})
                  : dice.OneOf({1, 2, 4, 9}),
         is_dense ? dice.OneOf({1, 8, 19, 33, 70})
                  : dice.OneOf({2, 3, 4, 8, 20}),
         SeededAxes(dice, dice.OneOf({1, 2, 2, 2, 3}), 4)},
        uses);
  }
  EXPECT_EQ(uses["byte_direct"], 60);
}

TEST(IntegerConvolution, DepthwiseIsExact) {
  std::map<std::string, int> uses;
  for (int seed = 0; seed < 50; ++seed) {
    ByteDice dice(seed);
    CheckConvolution(
        dice,
        {dice.OneOf({1, 1, 2}), SeededChannels(dice), 1, 1,
         SeededAxes(dice, dice.OneOf({1, 2, 2, 2, 3}), seed % 5 == 0 ? 9 : 5)},
        uses);
  }
  EXPECT_EQ(uses["byte_depthwise"], 50);
}

// Several tiles, bands and tasks, by rows and by channels.
TEST(IntegerConvolution, LargerOnesAreExact) {
  std::map<std::string, int> uses;
  ByteDice dice(0);
  const auto same = [](int64_t size) {
    return SeededAxis{size, 3, 1, 1, 1, 1};
  };
  CheckConvolution(dice, {1, 1, 3, 24, {same(41), same(45)}}, uses);
  CheckConvolution(dice, {1, 1, 32, 200, {same(4), same(5)}}, uses);
  CheckConvolution(dice, {1, 17, 1, 1, {same(29), same(70)}}, uses);
  CheckConvolution(dice, {1, 400, 1, 1, {same(7), same(7)}}, uses);
  CheckConvolution(dice, {1, 9, 1, 1, {same(2500)}}, uses);
  EXPECT_EQ(uses["byte_direct"], 5);
  EXPECT_EQ(uses["byte_depthwise"], 3);
}

// [a_batch, 1, m, k] times [b_batch, k, n], or its transpose.
std::vector<double> MultipliedSums(absl::Span<const Tensor> inputs,
                                   bool transpose_b, const Dims& output) {
  const std::vector<double> a = Elements(inputs[0]);
  const std::vector<double> b = Elements(inputs[1]);
  const int64_t m = output[2];
  const int64_t n = output[3];
  const int64_t k = inputs[0].dims().back();
  std::vector<double> sums(ElementCount(output));
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    const int64_t matrix = i / n / m % output[1];
    const int64_t row = i / n / m / output[1] * m + i / n % m;
    const double a_zero = Cyclic(inputs[2], row);
    const double b_zero = Cyclic(inputs[3], matrix * n + i % n);
    for (int64_t j = 0; j < k; ++j) {
      const int64_t at = transpose_b ? i % n * k + j : j * n + i % n;
      sums[i] += (a[row * k + j] - a_zero) * (b[matrix * k * n + at] - b_zero);
    }
  }
  return sums;
}

TEST(IntegerMatMul, IsExact) {
  std::map<std::string, int> uses;
  for (int seed = 0; seed < 60; ++seed) {
    ByteDice dice(seed);
    // The first seeds go through every height of tile.
    const Dims output = {seed < 20 ? 1 : dice.Between(1, 2),
                         seed < 20 ? 1 : dice.OneOf({1, 1, 3}),
                         seed < 20 ? seed + 1 : dice.OneOf({1, 5, 13, 61}),
                         SeededChannels(dice)};
    const int64_t k = SeededChannels(dice);
    IntegerMatMul op = {dice.Chance(50)};
    const DType a = dice.Type();
    const DType b = dice.Type();
    KernelCheck check = {
        op,
        {dice.Any(a, {output[0], 1, output[2], k}),
         SeededWeights(dice, b,
                       op.transpose_b ? Dims{output[1], output[3], k}
                                      : Dims{output[1], k, output[3]}),
         dice.Any(a, {}), SeededZeros(dice, b, output[3])}};
    for (const int input : {kRight, kLeftZero, kRightZero}) {
      if (dice.Chance(75)) check.constant_inputs.insert(input);
    }
    op.epilogue = SeededEpilogue(
        dice, MultipliedSums(check.inputs, op.transpose_b, output), output, 3,
        check);
    check.op = op;
    ExpectExactProduct({kBytePanels}, check, uses);
  }
  EXPECT_EQ(uses["byte_panels"], 60);
}

// Where products of bytes saturate, and sums pass what an f32 holds.
TEST(IntegerMatMul, IsExactAtTheEndsOfItsTypes) {
  std::map<std::string, int> uses;
  constexpr int64_t kDepth = 2000;
  const Tensor a = MakeTensor(DType::kU8, {1, 1, 2, kDepth},
                              std::vector<double>(2 * kDepth, 255));
  for (const auto& [first, second] : {std::pair(127, 127),
                                      {-128, -128},
                                      {64, 64},
                                      {64, 65},
                                      {-64, -65},
                                      {-128, 0},
                                      {127, -128}}) {
    // In every pair of weights, and in few enough to be spilled.
    for (const int64_t period : {2, 100}) {
      std::vector<double> b(kDepth, 1);
      for (int64_t k = 0; k < kDepth; k += period) {
        b[k] = first;
        b[k + 1] = second;
      }
      KernelCheck check = {
          IntegerMatMul{},
          {a, MakeTensor(DType::kI8, {1, kDepth, 1}, b),
           MakeTensor(DType::kU8, {}, {0}), MakeTensor(DType::kI8, {}, {0})},
          {kRight, kLeftZero, kRightZero}};
      check.expected = {
          MakeTensor(DType::kI32, {1, 1, 2, 1},
                     MultipliedSums(check.inputs, false, {1, 1, 2, 1}))};
      ExpectExactProduct({kBytePanels}, check, uses);
    }
  }
  EXPECT_EQ(uses["byte_panels"], 14);
}

TEST(IntegerMatMul, SpillsOnlyWhereFewPairsWouldSaturate) {
  const auto packed = [](int64_t period) {
    std::vector<double> values(400, 64);
    for (int64_t k = 0; k < 400; k += period) values[k] = 65;
    const Tensor b = MakeTensor(DType::kI8, {400, 1}, values);
    PackedBytes weights({Isa::kAvx2},
                        {.matrices = 1, .columns = 1, .depth = 400});
    WeightCache cache;
    Must(weights.PackConstant(b, "columns", cache, [&](int64_t) {
      return UnpackedMatrix{b.data(), 400, 1, 1};
    }));
    return std::pair(weights.how, weights.spills.count);
  };
  EXPECT_EQ(packed(40), std::pair(simd::ByteMultiply::kPairs, int64_t{10}));
  EXPECT_EQ(packed(8), std::pair(simd::ByteMultiply::kShorts, int64_t{0}));
}

TEST(IntegerMatMul, TakesZeroPointsByRowAndByMatrix) {
  std::map<std::string, int> uses;
  ByteDice dice(0);
  for (const auto& [a_zeros, b_zeros] : {std::pair(Dims{61}, Dims{17}),
                                         {{2, 1, 61, 1}, {3, 1, 17}},
                                         {{}, {3, 1, 17}}}) {
    for (const DType dtype : {DType::kU8, DType::kI8}) {
      KernelCheck check = {
          IntegerMatMul{},
          {dice.Any(dtype, {2, 1, 61, 32}), dice.Any(dtype, {3, 32, 17}),
           dice.Any(dtype, a_zeros), dice.Any(dtype, b_zeros)}};
      if (dtype == DType::kI8)
        check.constant_inputs = {kRight, kLeftZero, kRightZero};
      const Dims output = {2, 3, 61, 17};
      check.expected = {MakeTensor(
          DType::kI32, output, MultipliedSums(check.inputs, false, output))};
      ExpectExactProduct({kBytePanels}, check, uses);
    }
  }
  EXPECT_EQ(uses["byte_panels"], 6);
}

TEST(IntegerMatMul, TakesAVectorOnEitherSide) {
  std::map<std::string, int> uses;
  ByteDice dice(0);
  const Tensor zero = dice.Any(DType::kU8, {});
  for (const auto& [a, b, y] :
       {std::tuple(Dims{2, 9, 20}, Dims{20}, Dims{2, 9}),
        {{20}, {20, 7}, {7}},
        {{20}, {20}, {}}}) {
    KernelCheck check = {
        IntegerMatMul{},
        {dice.Any(DType::kU8, a), dice.Any(DType::kU8, b), zero, zero},
        {kRight}};
    const Dims as_matrices = {1, 1, ElementCount(a) / 20, ElementCount(b) / 20};
    check.expected = {MakeTensor(
        DType::kI32, y, MultipliedSums(check.inputs, false, as_matrices))};
    ExpectExactProduct({kBytePanels}, check, uses);
  }
  EXPECT_EQ(uses["byte_panels"], 3);
}

TEST(IntegerMatMul, TakesNoDepthAndRefusesMisfits) {
  const Tensor zero = MakeTensor(DType::kU8, {}, {1});
  const Tensor v = MakeTensor(DType::kU8, {2}, {3, 5});
  const auto product = [&](const Tensor& a, const Tensor& b,
                           const IntegerEpilogue& e = {}) {
    return ApplyHook(IntegerMatMul{.epilogue = e}, {a, b, zero, zero});
  };

  EXPECT_THAT(Elements(Must(product(RandomTensor(DType::kU8, {1, 0}, 0),
                                    RandomTensor(DType::kU8, {0, 2}, 0)))[0]),
              ElementsAre(0, 0));
  EXPECT_TRUE(Fails(product(v, RandomTensor(DType::kU8, {3, 2}, 1)),
                    "2 columns meet 3 rows"));
  EXPECT_TRUE(Fails(product(v, v, {.activation = {Activation::Kind::kTanh}}),
                    "a step that does not take i32"));
}

}  // namespace

}  // namespace tarn::test
