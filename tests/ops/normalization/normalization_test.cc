// Each normalization against its definition, in doubles.

#include <cmath>
#include <functional>
#include <vector>

#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/normalization/group_norm.h"
#include "ops/normalization/hardmax.h"
#include "ops/normalization/kernels.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/softmax.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using Line = std::vector<double>;

// Sees `x` as [any, length, inner], and changes each line along the middle.
Tensor MapLines(const Tensor& x, int64_t length, int64_t inner,
                const std::function<void(Line&)>& change) {
  std::vector<double> values = Elements(x);
  Line line(length);
  for (int64_t index = 0; index < x.size() / length; ++index) {
    double* first = &values[index / inner * length * inner + index % inner];
    for (int64_t i = 0; i < length; ++i) line[i] = first[i * inner];
    change(line);
    for (int64_t i = 0; i < length; ++i) first[i * inner] = line[i];
  }
  return F32(x.dims(), values);
}

void Standardize(Line& line, bool subtracts_mean) {
  const auto count = static_cast<double>(line.size());
  double mean = 0;
  double variance = 0;
  for (const double x : line) mean += subtracts_mean ? x / count : 0;
  for (const double x : line) variance += (x - mean) * (x - mean) / count;
  for (double& x : line) x = (x - mean) / std::sqrt(variance + 1e-5);
}

Tensor Random(DimsView dims, double spread = 1, double center = 0) {
  std::vector<double> values = Elements(RandomTensor(DType::kF32, dims, 7));
  for (double& value : values) value = value * spread + center;
  return F32(dims, values);
}

void Check(const KernelCandidate& kernel, const Op& op,
           const std::vector<Tensor>& inputs, const Tensor& expected,
           double tolerance = 2e-6) {
  SCOPED_TRACE(ToString(op) + ToString(inputs[0].dims()));
  EXPECT_EQ(
      CheckKernels({kernel}, {op, inputs, {}, {expected}, tolerance}).size(),
      1);
}

void CheckSoftmaxAlongEveryAxis(const Tensor& x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const bool logarithm : {false, true}) {
      Check(
          kSoftmaxInLayout, Softmax{axis, logarithm}, {x},
          MapLines(x, x.dims()[axis], x.view().strides[axis], [&](Line& line) {
            double sum = 0;
            for (const double v : line) sum += std::exp(v);
            for (double& v : line) {
              v = logarithm ? v - std::log(sum) : std::exp(v) / sum;
            }
          }));
    }
  }
}

TEST(Softmax, AlongEveryAxis) {
  CheckSoftmaxAlongEveryAxis(Random({2, 83, 1, 133}, 10, 500));
  // Long lines, of which few lie side by side.
  CheckSoftmaxAlongEveryAxis(Random({3, 2, 40, 2}, 10, 500));
}

TEST(Softmax, MaskedScoresGetExactlyNothingAndNanSpreads) {
  const Tensor x = F32({3, 3}, {-INFINITY, 5, -3e38, 1, NAN, 2, -INFINITY,
                                -INFINITY, -INFINITY});
  ForEachIsa([&] {
    EXPECT_THAT(Elements(Must(ApplyHook(Softmax{}, {x}))[0]),
                ElementsAre(0, 1, 0, IsNan(), IsNan(), IsNan(), IsNan(),
                            IsNan(), IsNan()));
  });
}

TEST(Hardmax, MarksTheFirstOfTies) {
  const Tensor x = F32({2, 3}, {1, 5, 5, 2, 5, 0});
  EXPECT_THAT(Elements(Must(ApplyHook(Hardmax{}, {x}))[0]),
              ElementsAre(0, 1, 0, 0, 1, 0));
  EXPECT_THAT(Elements(Must(ApplyHook(Hardmax{0}, {x}))[0]),
              ElementsAre(0, 1, 1, 1, 0, 0));
}

TEST(LayerNorm, OverEveryRunOfAxes) {
  const Tensor x = Random({3, 70, 5, 19}, 2, 1);
  for (int first = 1; first < x.rank(); ++first) {
    for (int last = first; last < x.rank(); ++last) {
      Dims dims(x.dims().begin() + first, x.dims().begin() + last + 1);
      dims.resize(x.rank() - first, 1);
      const Tensor scale = Random(dims);
      const Tensor bias = Random(dims, -3);
      const LayerNorm op = {.first_axis = first,
                            .last_axis = last - x.rank(),
                            .subtracts_mean = last != 2,
                            .has_scale = true,
                            .has_bias = true};
      Check(kLayerNormInLayout, op, {x, scale, bias},
            MapLines(x, scale.size(), x.view().strides[last], [&](Line& line) {
              Standardize(line, op.subtracts_mean);
              for (int64_t i = 0; i < scale.size(); ++i) {
                line[i] = line[i] * scale.DoubleAt(i) + bias.DoubleAt(i);
              }
            }));
    }
  }
}

// The mean of the squares, less the square of the mean, would have no digit
// right. The mean itself is good to a few times 6e-5, the spacing of floats.
TEST(LayerNorm, SurvivesALargeMean) {
  const Tensor x = Random({4, 768}, 1, 1000);
  Check(kLayerNormInLayout, LayerNorm{}, {x},
        MapLines(x, 768, 1, [](Line& line) { Standardize(line, true); }), 3e-4);
}

TEST(GroupNorm, WithAnyGroupsAndRank) {
  for (const Dims& dims : {Dims{2, 70, 13, 21}, Dims{1, 70, 9}, Dims{2, 70}}) {
    for (const int64_t groups : {0, 1, 7}) {
      if (groups == 0 && dims.size() == 2) {
        continue;  // No variance to speak of.
      }
      const Tensor x = Random(dims, 2, 1);
      const Tensor scale = Random({70});
      const Tensor bias = Random({70}, -2);
      const int64_t pixels = x.view().strides[1];
      std::vector<double> y =
          Elements(MapLines(x, (groups == 0 ? 1 : 70 / groups) * pixels, 1,
                            [](Line& line) { Standardize(line, true); }));
      for (int64_t i = 0; i < x.size(); ++i) {
        const int64_t c = i / pixels % 70;
        y[i] = std::tanh(y[i] * scale.DoubleAt(c) + bias.DoubleAt(c));
      }
      Check(
          kGroupNormInLayout,
          GroupNorm{.groups = groups, .activation = {Activation::Kind::kTanh}},
          {x, scale, bias}, F32(dims, y));
    }
  }
}

TEST(LocalResponseNorm, WithOddEvenAndHugeWindows) {
  const Tensor x = Random({2, 21, 9, 9}, 5);
  for (const int64_t size : {1, 4, 5, 1000}) {
    Check(kLocalResponseNormInLayout, LocalResponseNorm{size, 0.5F, 0.75F, 2},
          {x}, MapLines(x, 21, 81, [&](Line& line) {
            const Line before = line;
            for (int c = 0; c < 21; ++c) {
              double sum = 0;
              for (int i = 0; i < 21; ++i) {
                if (i >= c - (size - 1) / 2 && i <= c + size / 2) {
                  sum += before[i] * before[i];
                }
              }
              line[c] /=
                  std::pow(2 + 0.5 * sum / static_cast<double>(size), 0.75);
            }
          }));
  }
}

TEST(Normalization, RefusesWhatDoesNotFit) {
  const Tensor x = Random({2, 6, 4});
  const Tensor six = Random({6});
  EXPECT_TRUE(Fails(ApplyHook(Softmax{3}, {x}), "axis 3"));
  EXPECT_TRUE(Fails(ApplyHook(LayerNorm{2, 1}, {x}), "after the last"));
  EXPECT_TRUE(Fails(ApplyHook(LayerNorm{.has_scale = true}, {x, six}),
                    "must have shape [1,1,4]"));
  EXPECT_TRUE(Fails(ApplyHook(GroupNorm{4}, {x, six, six}), "4 equal groups"));
  EXPECT_TRUE(Fails(ApplyHook(GroupNorm{}, {x, six, x}), "the bias"));
  EXPECT_TRUE(Fails(ApplyHook(LocalResponseNorm{0}, {x}), "positive"));
}

}  // namespace
}  // namespace tarn::test
