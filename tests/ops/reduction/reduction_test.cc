#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "engine/graph/builder.h"
#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/kernels.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/top_k.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum Reduce::Mode;
using testing::ElementsAre;
using testing::IsNan;
using Group = std::vector<double>;

// Applies `fold` to the elements of each result, in their plain order.
Tensor FoldNaively(const Tensor& x, DimsView axes, bool keep_dims, DType dtype,
                   const std::function<double(const Group&)>& fold) {
  const auto kept = [&](int axis) {
    return std::count(axes.begin(), axes.end(), axis) == 0;
  };
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (kept(axis) || keep_dims) {
      dims.push_back(kept(axis) ? x.dims()[axis] : 1);
    }
  }
  std::vector<Group> groups(ElementCount(dims));
  const Dims strides = x.view().strides;
  for (int64_t i = 0; i < x.size(); ++i) {
    int64_t group = 0;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t size = x.dims()[axis];
      if (kept(axis)) group = group * size + i / strides[axis] % size;
    }
    groups[group].push_back(x.DoubleAt(i));
  }
  std::vector<double> results;
  for (const Group& group : groups) {
    const double result = fold(group);
    const bool wraps_around = dtype == DType::kI32;
    results.push_back(wraps_around
                          ? static_cast<int32_t>(static_cast<int64_t>(result))
                          : result);
  }
  return MakeTensor(dtype, dims, results);
}

double Definition(Reduce::Mode mode, const Group& group) {
  const auto sum = [&](double (*term)(double)) {
    return std::transform_reduce(group.begin(), group.end(), 0.0, std::plus(),
                                 term);
  };
  const double total = sum([](double x) { return x; });
  const double squares = sum([](double x) { return x * x; });
  // clang-format off
  switch (mode) {
    case kSum:        return total;
    case kMean:       return total / static_cast<double>(group.size());
    case kMax:        return *std::max_element(group.begin(), group.end());
    case kMin:        return *std::min_element(group.begin(), group.end());
    case kSumSquares: return squares;
    case kL1:         return sum(std::fabs);
    case kL2:         return std::sqrt(squares);
    case kLogSum:     return std::log(total);
    case kLogSumExp:  return std::log(sum(std::exp));
    case kProduct:    break;
  }
  // clang-format on
  return std::reduce(group.begin(), group.end(), 1.0, std::multiplies());
}

void CheckReduce(const Reduce& op, const Tensor& x) {
  SCOPED_TRACE(ToString(op));
  const Tensor expected = FoldNaively(
      x, op.axes, op.keep_dims, x.dtype(),
      [&](const Group& group) { return Definition(op.mode, group); });
  EXPECT_THAT(CheckKernels({kReduceInLayout},
                           {.op = op, .inputs = {x}, .expected = {expected}}),
              ElementsAre("reduce"));
}

std::vector<double> Apply(const Op& op, const std::vector<Tensor>& inputs,
                          int output = 0) {
  return Elements(Must(ApplyHook(op, inputs))[output]);
}

TEST(Reduce, EverySetOfAxes) {
  for (int mask = 1; mask < 16; ++mask) {
    Dims axes;
    for (int axis = 0; axis < 4; ++axis) {
      if ((mask >> axis & 1) != 0) axes.push_back(axis);
    }
    for (const bool keep_dims : {false, true}) {
      CheckReduce({kMean, axes, keep_dims},
                  RandomTensor(DType::kF32, {2, 19, 5, 7}, mask));
      CheckReduce({kSum, axes, keep_dims},
                  RandomTensor(DType::kI32, {2, 3, 1, 4}, mask));
    }
  }
}

TEST(Reduce, EveryMode) {
  std::vector<double> values =
      Elements(RandomTensor(DType::kF32, {3, 21, 18}, 1));
  for (double& value : values) value += 0.9;
  for (size_t mode = 0; mode < std::size(Reduce::kModeNames); ++mode) {
    CheckReduce({static_cast<Reduce::Mode>(mode), {1}},
                F32({3, 21, 18}, values));
  }
}

TEST(Reduce, LongAxesAndManyResults) {
  const Tensor x = RandomTensor(DType::kF32, {1, 300, 270}, 2);
  for (const Dims& axes : {Dims{1}, Dims{2}, Dims{1, 2}}) {
    CheckReduce({kL1, axes}, x);
  }
}

TEST(Reduce, ErrorDoesNotGrowWithTheLength) {
  const int64_t count = 1 << 21;
  const Tensor x = F32({count / 2, 2}, std::vector<double>(count, 0.1));
  EXPECT_NEAR(Apply(Reduce{kMean}, {x})[0], 0.1, 2e-7);
  EXPECT_NEAR(Apply(Reduce{kMean, {0}}, {x})[0], 0.1, 2e-7);
}

TEST(Reduce, SpecialValues) {
  const Tensor x = F32({2, 2}, {NAN, 1, -INFINITY, -INFINITY});
  ForEachIsa([&] {
    EXPECT_THAT(Apply(Reduce{kMax, {1}}, {x}), ElementsAre(IsNan(), -INFINITY));
    EXPECT_THAT(Apply(Reduce{kMin, {0}}, {x}), ElementsAre(IsNan(), -INFINITY));
  });
  EXPECT_THAT(Apply(Reduce{kLogSumExp, {1}}, {x}),
              ElementsAre(IsNan(), -INFINITY));
  EXPECT_THAT(Apply(Reduce{kLogSumExp}, {F32({2}, {1000, 0})}),
              ElementsAre(1000));
}

TEST(Reduce, OfNothing) {
  const Tensor none = MakeTensor(DType::kI8, {0}, {});
  EXPECT_THAT(Apply(Reduce{kMax}, {none}), ElementsAre(-128));
  EXPECT_THAT(Apply(Reduce{kProduct}, {none}), ElementsAre(1));
  EXPECT_THAT(Apply(Reduce{kMean}, {none}), ElementsAre(0));
  EXPECT_THAT(Apply(Reduce{kMean}, {F32({0}, {})}), ElementsAre(IsNan()));
}

TEST(Reduce, KnownAxesBecomeTheParameter) {
  Graph graph;
  GraphBuilder builder(graph);
  Var* x = builder.Input("x", {DType::kF32, Dims{builder.Dim("n"), 3}});
  const Var* y = builder.Apply(Reduce{}, {x, builder.Ints({-1})});
  EXPECT_EQ(ToString(y->producer->op), "Reduce{axes=[-1]}");
  EXPECT_EQ(ToString(y->desc, graph.dim_names()), "f32[n,1]");
  builder.Apply(Reduce{.axes = {2}}, {x});
  EXPECT_TRUE(Fails(builder.status(), "axis 2"));
}

TEST(ArgReduce, FindsTheFirstOrLastOfTies) {
  const Tensor ints = RandomTensor(DType::kI8, {2, 300, 3, 23}, 3);
  for (const Tensor& x : {ints, F32(ints.dims(), Elements(ints))}) {
    for (const int64_t axis : {1, 2}) {
      const Tensor first_max =
          FoldNaively(x, {axis}, true, DType::kI64, [](const Group& g) {
            return std::max_element(g.begin(), g.end()) - g.begin();
          });
      const Tensor last_min =
          FoldNaively(x, {axis}, false, DType::kI64, [](const Group& g) {
            return g.rend() - std::min_element(g.rbegin(), g.rend()) - 1;
          });
      EXPECT_THAT(
          CheckKernels({kArgReduceInLayout},
                       {ArgReduce{.axis = axis}, {x}, {}, {first_max}, 0}),
          ElementsAre("arg_reduce"));
      EXPECT_THAT(
          CheckKernels({kArgReduceInLayout},
                       {ArgReduce{ArgReduce::Mode::kMin, axis, false, true},
                        {x},
                        {},
                        {last_min},
                        0}),
          ElementsAre("arg_reduce"));
    }
  }
}

TEST(ArgReduce, NanWinsAndAnEmptyAxisIsRefused) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const Tensor x = MakeTensor(dtype, {4}, {1, NAN, 9, NAN});
    EXPECT_THAT(Apply(ArgReduce{}, {x}), ElementsAre(1));
    EXPECT_THAT(Apply(ArgReduce{.last_of_ties = true}, {x}), ElementsAre(3));
  }
  EXPECT_TRUE(Fails(ApplyHook(ArgReduce{}, {F32({0, 2}, {})}), "no element"));
}

TEST(TopK, AgreesWithAStableSortOnLongLines) {
  std::vector<double> x = Elements(RandomTensor(DType::kF32, {3000}, 1));
  for (double& value : x) value = std::round(value * 200);  // For ties.
  for (const bool largest : {true, false}) {
    std::vector<double> order(x.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int i) { return largest ? -x[i] : x[i]; });
    for (const int64_t k : {1, 7, 300, 3000}) {
      EXPECT_THAT(
          Apply(TopK{.largest = largest}, {F32({3000}, x), I64({k})}, 1),
          testing::ElementsAreArray(order.data(), k));
    }
  }
}

TEST(TopK, OrdersTiesByIndexAndNanOnTop) {
  const Tensor x = F32({5}, {2, 7, NAN, 7, 2});
  EXPECT_THAT(Apply(TopK{}, {x, I64({4})}, 1), ElementsAre(2, 1, 3, 0));
  EXPECT_THAT(Apply(TopK{.largest = false}, {x, I64({3})}, 1),
              ElementsAre(0, 4, 1));
  EXPECT_THAT(Apply(TopK{.axis = 0}, {F32({2, 2}, {1, 4, 3, 2}), I64({1})}),
              ElementsAre(3, 4));
  EXPECT_TRUE(Fails(ApplyHook(TopK{}, {x, I64({6})}), "not 6"));
  EXPECT_TRUE(Fails(ApplyHook(TopK{}, {x, I64({-1})}), "not -1"));
}

TEST(Cumulative, RunsAlongRowsAndColumnsLongerThanAPiece) {
  const Tensor ones = F32({300, 65}, std::vector<double>(300 * 65, 1));
  const std::vector<double> down =
      Apply(Cumulative{.exclusive = true, .reverse = true}, {ones, I64({0})});
  const std::vector<double> along = Apply(Cumulative{}, {ones, I64({-1})});
  for (int i = 0; i < 300 * 65; ++i) {
    ASSERT_EQ(down[i], 299 - i / 65);
    ASSERT_EQ(along[i], i % 65 + 1);
  }
  EXPECT_THAT(Apply(Cumulative{Cumulative::Mode::kProduct},
                    {I64({-2, 3, -4}), I64({0})}),
              ElementsAre(-2, -6, 24));
  EXPECT_TRUE(Fails(ApplyHook(Cumulative{}, {ones, I64({2})}), "axis 2"));
}

}  // namespace
}  // namespace tarn::test
