#include "ops/transposed_convolution/transposed_convolution.h"

#include <algorithm>
#include <random>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/builtin.h"
#include "ops/transposed_convolution/interleave.h"
#include "tests/ops/composite/composite_check.h"
#include "tests/support/graph_check.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

Tensor Random(DimsView dims, uint64_t seed = 1) {
  return RandomTensor(DType::kF32, dims, seed);
}

Dims Unravel(int64_t index, DimsView dims) {
  Dims position(dims.size());
  for (size_t i = dims.size(); i-- > 0; index /= dims[i]) {
    position[i] = index % dims[i];
  }
  return position;
}

// The definition: every input element adds its filters to the output.
Tensor Scatter(const TransposedConvolution& op, absl::Span<const Tensor> inputs,
               const Dims& dims) {
  const Tensor& x = inputs[0];
  const Tensor& w = inputs[1];
  std::vector<double> y(ElementCount(dims));
  for (int64_t i = 0; op.bias && i < std::ssize(y); ++i) {
    y[i] = inputs[2].DoubleAt(Unravel(i, dims)[1]);
  }
  const int64_t per_channel = w.size() / w.dims()[0];
  for (int64_t i = 0; i < x.size(); ++i) {
    const Dims from = Unravel(i, x.dims());
    const int64_t group = from[1] / (x.dims()[1] / op.groups);
    for (int64_t j = from[1] * per_channel; j < (from[1] + 1) * per_channel;
         ++j) {
      const Dims tap = Unravel(j, w.dims());
      int64_t to = from[0] * dims[1] + group * w.dims()[1] + tap[1];
      bool inside = true;
      for (int a = 0; a + 2 < x.rank(); ++a) {
        const int64_t at = from[2 + a] * op.strides[a] +
                           tap[2 + a] * op.dilations[a] - op.pads[a];
        inside &= at >= 0 && at < dims[2 + a];
        to = to * dims[2 + a] + at;
      }
      if (inside) y[to] += x.DoubleAt(i) * w.DoubleAt(j);
    }
  }
  return F32(dims, y);
}

TEST(TransposedConvolution, AgreesWithTheDefinition) {
  std::mt19937 random(7);
  const auto pick = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  for (int round = 0; round < 200; ++round) {
    const int64_t rank = 1 + round % 3;
    TransposedConvolution op{.pads = Dims(2 * rank),
                             .groups = pick(0, 2) == 0 ? pick(2, 3) : 1,
                             .bias = pick(0, 1) == 1};
    Dims x = {pick(1, 2), op.groups * pick(1, 3)};
    Dims w = {x[1], round % 4 == 0 ? 17 : pick(1, 5)};
    Dims y = {x[0], op.groups * w[1]};
    for (int64_t a = 0; a < rank; ++a) {
      x.push_back(pick(1, 4));
      w.push_back(pick(1, 7 - rank));
      op.strides.push_back(pick(1, 6 - rank));
      op.dilations.push_back(pick(0, 1) == 0 ? 1 : pick(2, 4));
      op.output_padding.push_back(pick(0, op.strides[a] - 1));
      int64_t size = (x.back() - 1) * op.strides[a] + op.output_padding[a] +
                     (w.back() - 1) * op.dilations[a] + 1;
      for (const int64_t end : {a, rank + a}) {
        op.pads[end] = pick(0, std::min<int64_t>(size - 1, 4));
        size -= op.pads[end];
      }
      y.push_back(size);
    }
    std::vector<Tensor> inputs = {Random(x, round), Random(w, round + 1000)};
    if (op.bias) inputs.push_back(Random({y[1]}));
    CheckComposite(op, inputs, 1, {Scatter(op, inputs, y)});
  }
}

// Uncut, the output is [1, 2, 13, 20, 30].
void ExpectCut(TransposedConvolution op, const std::vector<double>& expected) {
  op.strides = {2};
  CheckComposite(op, {F32({1, 1, 2}, {1, 10}), F32({1, 1, 3}, {1, 2, 3})}, 1,
                 {F32({1, 1, std::ssize(expected)}, expected)});
}

TEST(TransposedConvolution, DerivesItsPads) {
  ExpectCut({.padding = Padding::kValid}, {1, 2, 13, 20, 30});
  ExpectCut({.padding = Padding::kSameUpper}, {1, 2, 13, 20});
  ExpectCut({.padding = Padding::kSameLower}, {2, 13, 20, 30});
  ExpectCut({.pads = {0, 1}, .padding = Padding::kSameUpper}, {1, 2, 13, 20});
  ExpectCut({.output_sizes = {2}}, {13, 20});
  ExpectCut({.padding = Padding::kSameUpper, .output_sizes = {2}}, {2, 13});
  ExpectCut({.pads = {1, 1}, .output_sizes = {6}}, {1, 2, 13, 20, 30, 0});
}

TEST(TransposedConvolution, SpreadsANanNoFurtherThanItsWindow) {
  CheckComposite(TransposedConvolution{.strides = {2}},
                 {F32({1, 1, 2}, {NAN, 10}), F32({1, 1, 3}, {1, 2, 3})}, 1,
                 {F32({1, 1, 5}, {NAN, NAN, NAN, 20, 30})});
  CheckComposite(TransposedConvolution{.strides = {2}},
                 {F32({1, 1, 2}, {NAN, 10}), F32({1, 1, 1}, {2})}, 1,
                 {F32({1, 1, 3}, {NAN, 0, 20})});
}

TEST(TransposedConvolution, RefusesWhatMakesNoSense) {
  const auto run = [](const TransposedConvolution& op, DimsView w) {
    return ApplyHook(op, {Random({1, 4, 3, 3}), Random(w)});
  };
  EXPECT_TRUE(Fails(run({}, {3, 2, 2, 2}), "has 4 channels"));
  EXPECT_TRUE(Fails(run({.groups = 3}, {4, 2, 2, 2}), "into 3 groups"));
  EXPECT_TRUE(Fails(run({.strides = {0}}, {4, 2, 2, 2}), "at least 1"));
  EXPECT_TRUE(Fails(run({.dilations = {INT64_MAX}}, {4, 2, 2, 2}), "at most"));
  EXPECT_TRUE(Fails(run({.pads = {2}}, {4, 2, 2, 2}), "leave nothing"));
  EXPECT_TRUE(
      Fails(run({.pads = {1}, .padding = Padding::kValid}, {4, 2, 2, 2}),
            "contradict"));
}

std::vector<absl::string_view> StepsOf(absl::string_view text) {
  const Graph graph = Must(ParseGraph(text, BuiltinCatalog()));
  std::vector<absl::string_view> names;
  for (const Node& node : graph.nodes()) {
    if (node.op.name() == "Convolution" || node.op.name() == "Interleave") {
      names.push_back(node.op.name());
    }
  }
  return names;
}

TEST(TransposedConvolution, PhasesShareConvolutionsWhileSizesAreOpen) {
  EXPECT_THAT(StepsOf(R"(
      input x: f32[?,4,?,?]
      const w: f32[4,3,2,2]
      y = TransposedConvolution{strides=[2]}(x, w)
      output y)"),
              ElementsAre("Convolution", "Interleave"));
  EXPECT_THAT(StepsOf(R"(
      input x: f32[1,4,?]
      const w: f32[4,32,16]
      y = TransposedConvolution{strides=[8], pads=[4]}(x, w)
      output y)"),
              ElementsAre("Convolution", "Convolution", "Interleave"));
}

TEST(TransposedConvolution, FewChannelsShareOneConvolution) {
  EXPECT_THAT(StepsOf(R"(
      input x: f32[1,4,?,?]
      const w: f32[4,3,4,4]
      y = TransposedConvolution{strides=[2], pads=[1]}(x, w)
      output y)"),
              ElementsAre("Convolution", "Interleave"));
}

TEST(Interleave, CopiesFromAnyLayout) {
  const Interleave op{.strides = {2}, .crops = {1}};
  const Tensor x = F32({1, 4, 2}, {1, 3, 5, 7, 2, 4, 6, 8});
  EXPECT_THAT(CheckKernels({kInterleaveCopy},
                           {.op = op,
                            .inputs = {x},
                            .expected = {F32({1, 2, 3}, {1, 2, 3, 5, 6, 7})}}),
              ElementsAre("interleave"));
  EXPECT_THAT(
      CheckKernels({kInterleaveCopy},
                   {.op = Interleave{.strides = {2, 3}, .crops = {1, 2}},
                    .inputs = {Random({2, 6 * 19, 3, 4})}}),
      ElementsAre("interleave"));
}

}  // namespace
}  // namespace tarn::test
