// Valid models that ONNX's node tests leave out. Expected values are worked out
// from ONNX's text, or are PyTorch's where a test says so.

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/onnx/expect_node.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

Tensor Zeros(DimsView dims) {
  return F32(dims, std::vector<double>(ElementCount(dims)));
}

Tensor Integer(double value) { return MakeTensor(DType::kI64, {}, {value}); }

// ---- Empty tensors, and ranks that are known late ----

onnx::Node Flatten(int64_t axis) {
  return NodeOf("y = Flatten a", {IntAttribute("axis", axis)});
}

TEST(Flatten, TakesEmptyTensors) {
  ExpectNode(13, Flatten(1), {Zeros({0, 8, 2, 3})}, Zeros({0, 48}));
  ExpectNode(13, Flatten(2), {Zeros({2, 8, 0, 3})}, Zeros({16, 0}));
  ExpectNode(13, Flatten(-2), {Zeros({0, 8, 2, 3})}, Zeros({0, 6}));
  ExpectNode(13, Flatten(0), {Zeros({0, 8})}, Zeros({1, 0}));
}

TEST(Flatten, TakesEveryAxisOfEveryRank) {
  ExpectNode(13, Flatten(0), {Zeros({})}, Zeros({1, 1}));
  const Tensor most = Zeros(Dims(kMaxRank, 2));
  ExpectNode(13, Flatten(kMaxRank), {most}, Zeros({most.size(), 1}));
  ExpectNode(13, Flatten(-kMaxRank), {most}, Zeros({1, most.size()}));
}

TEST(Flatten, FollowsASqueezeWithoutAxes) {
  const auto model =
      Load(ModelOf(GraphOf({Input("x", {kOpenDim, 1, 3})},
                           {NodeOf("a = Squeeze x"), Flatten(-1)}, "y")));
  EXPECT_TRUE(Close(Must(Evaluate(model, {F32({1, 1, 3}, {1, 2, 3})}))[0],
                    F32({1, 3}, {1, 2, 3})));
  EXPECT_TRUE(
      Close(Must(Evaluate(model, {Zeros({2, 1, 3})}))[0], Zeros({2, 3})));
}

TEST(Flatten, RefusesAnAxisThatTheInputLacks) {
  for (const int64_t axis : {3, -3}) {
    EXPECT_TRUE(Fails(
        Load(ModelOf(GraphOf({Input("a", {2, 2})}, {Flatten(axis)}, "y"))),
        "axis"));
  }
}

TEST(EmptyTensors, PassThroughWhatIsMadeOfReshapes) {
  const onnx::Attribute block = IntAttribute("blocksize", 2);
  ExpectNode(13, NodeOf("y = DepthToSpace a", {block}), {Zeros({0, 8, 1, 3})},
             Zeros({0, 2, 2, 6}));
  ExpectNode(13, NodeOf("y = SpaceToDepth a", {block}), {Zeros({0, 1, 0, 4})},
             Zeros({0, 4, 0, 2}));
  ExpectNode(13, NodeOf("y = Size a"), {Zeros({0, 3})}, Integer(0));
  ExpectNode(11, NodeOf("y = Softmax a"), {Zeros({0, 2, 3})}, Zeros({0, 2, 3}));
  ExpectNode(15, NodeOf("y = BatchNormalization a b b b b"),
             {Zeros({0, 2, 3}), Zeros({2})}, Zeros({0, 2, 3}));
  ExpectNode(
      18,
      NodeOf("y = GroupNormalization a b b", {IntAttribute("num_groups", 2)}),
      {Zeros({0, 4, 3}), Zeros({2})}, Zeros({0, 4, 3}));
  const onnx::Node attention =
      NodeOf("y = Attention a b b",
             {IntAttribute("q_num_heads", 2), IntAttribute("kv_num_heads", 2)});
  ExpectNode(23, attention, {Zeros({0, 3, 4}), Zeros({0, 3, 4})},
             Zeros({0, 3, 4}));
  ExpectNode(23, attention, {Zeros({1, 0, 4}), Zeros({1, 3, 4})},
             Zeros({1, 0, 4}));
  ExpectNode(23, attention, {Zeros({1, 3, 4}), Zeros({1, 0, 4})},
             Zeros({1, 3, 4}));
  ExpectNode(
      23,
      NodeOf("y = RotaryEmbedding a b b",
             {IntAttribute("num_heads", 2), IntAttribute("interleaved", 1)}),
      {Zeros({0, 3, 8}), Zeros({0, 3, 2})}, Zeros({0, 3, 8}));
  ExpectNode(14, NodeOf("y = RNN a b b"), {Zeros({3, 0, 2}), Zeros({1, 2, 2})},
             Zeros({3, 1, 0, 2}));
}

TEST(Softmax, JoinedTheAxesFromANegativeOneBeforeOpset13) {
  ExpectNode(11, NodeOf("y = Softmax a", {IntAttribute("axis", -2)}),
             {F32({1, 2, 2}, {0, 0, 0, std::log(3)})},
             F32({1, 2, 2}, {1. / 6, 1. / 6, 1. / 6, 0.5}));
}

TEST(BatchNormalization, TakesAVectorAsOneChannel) {
  ExpectNode(15,
             NodeOf("y = BatchNormalization a b b b b",
                    {FloatAttribute("epsilon", 0)}),
             {F32({2}, {4, 5}), F32({1}, {4})}, F32({2}, {4, 6}));
}

TEST(Slice, TakesStepsWithoutAxes) {
  ExpectNode(13, NodeOf("y = Slice a b c _ d"),
             {F32({4}, {1, 2, 3, 4}), I64({0}), I64({4}), I64({2})},
             F32({2}, {1, 3}));
}

TEST(QLinearMatMul, TakesAScaleForEachRow) {
  const auto bytes = [](DimsView dims, const std::vector<double>& values) {
    return MakeTensor(DType::kU8, dims, values);
  };
  ExpectNode(21, NodeOf("y = QLinearMatMul a b c a d c d c"),
             {bytes({2, 2}, {1, 2, 3, 4}), F32({2}, {1, 2}), bytes({}, {0}),
              F32({}, {1})},
             bytes({2, 2}, {7, 10, 30, 44}));
}

// ---- Attention ----

// Two queries whose scores are all 0 average the values that they see.
void ExpectAverages(int64_t opset, const onnx::Node& node,
                    const std::vector<double>& values, const Tensor& extra,
                    const std::vector<double>& expected) {
  const Dims keys = {1, 1, std::ssize(values), 1};
  ExpectNode(opset, node, {Zeros({1, 1, 2, 1}), F32(keys, values), extra},
             F32({1, 1, 2, 1}, expected));
}

TEST(Attention, GivesZerosForAFullyMaskedRow) {
  ExpectAverages(23, NodeOf("y = Attention a b b c"), {2, 4},
                 MakeTensor(DType::kBool, {2, 2}, {1, 0, 0, 0}), {2, 0});
}

TEST(Softmax, OfAFullyMaskedRowStaysNan) {
  ExpectNode(13, NodeOf("y = Softmax a"),
             {F32({2, 2}, {0, -INFINITY, -INFINITY, -INFINITY})},
             F32({2, 2}, {1, 0, NAN, NAN}));
}

TEST(Attention, EndsCausalQueriesAtTheLastKeyThatCounts) {
  const onnx::Node node =
      NodeOf("y = Attention a b b _ _ _ c", {IntAttribute("is_causal", 1)});
  ExpectAverages(24, node, {2, 4, 6, 100}, I64({3}), {3, 4});
  ExpectAverages(24, node, {2, 4, 6, 100}, I64({1}), {0, 2});
}

TEST(Attention, AddsAMaskOfAnyNumbers) {
  const double e = std::exp(1);
  for (const DType dtype :
       {DType::kU8, DType::kI32, DType::kI64, DType::kF64}) {
    ExpectAverages(23, NodeOf("y = Attention a b b c"), {2, 4},
                   MakeTensor(dtype, {2, 2}, {1, 0, 0, 0}),
                   {(2 * e + 4) / (e + 1), 3});
  }
}

TEST(Attention, BroadcastAMaskOverTheKeysBeforeOpset24) {
  const onnx::Node node = NodeOf("y = Attention a b b c");
  const Tensor column = MakeTensor(DType::kBool, {2, 1}, {1, 0});
  ExpectAverages(23, node, {2, 4}, column, {3, 0});
  ExpectAverages(24, node, {2, 4}, column, {2, 0});
  ExpectAverages(24, node, {2, 4}, F32({}, {0}), {3, 3});
}

// ---- Resize ----

void ExpectResized(const std::string& mode, const std::string& coordinates,
                   double scale, const std::vector<double>& expected,
                   std::vector<onnx::Attribute> attributes = {}) {
  SCOPED_TRACE(absl::StrCat(mode, " ", coordinates, " ", scale));
  attributes.push_back(StringAttribute("mode", mode));
  attributes.push_back(
      StringAttribute("coordinate_transformation_mode", coordinates));
  ExpectNode(
      19, NodeOf("y = Resize a b c", attributes),
      {F32({7}, {0, 1, 4, 9, 16, 25, 36}), F32({2}, {0, 1}), F32({1}, {scale})},
      F32({std::ssize(expected)}, expected));
}

TEST(Resize, AlignsCornersWithTheRoundedLength) {
  ExpectResized("linear", "tf_crop_and_resize", 0.5, {0, 9, 36});
  ExpectResized("linear", "tf_crop_and_resize", 0.2, {9});
  ExpectResized("nearest", "align_corners", 0.5, {0, 9, 36});
  // PyTorch's.
  ExpectResized("linear", "align_corners", 0.5, {0, 9, 36});
  ExpectResized("linear", "align_corners", 0.2, {0});
  ExpectResized("cubic", "align_corners", 0.6, {0, 4, 16, 36});
}

// PyTorch's.
TEST(Resize, PlacesHalfPixelsByTheScale) {
  ExpectResized("linear", "half_pixel", 0.5, {0.5, 6.5, 20.5});
  ExpectResized(
      "linear", "half_pixel", 0.5, {1, 7, 21},
      {IntAttribute("antialias", 1), IntAttribute("exclude_outside", 1)});
}

// PyTorch's.
TEST(Resize, CopiesIfTheShapeStaysUnlessItIsCubic) {
  const std::vector<double> same = {0, 1, 4, 9, 16, 25, 36};
  ExpectResized("linear", "half_pixel", 1.1, same);
  ExpectResized("nearest", "asymmetric", 1.1, same,
                {StringAttribute("nearest_mode", "floor")});
  ExpectResized("cubic", "half_pixel", 1.1, same,
                {IntAttribute("antialias", 1)});
  ExpectResized(
      "cubic", "half_pixel", 1.1,
      {-0.03106, 0.6562, 2.91106, 6.88646, 12.61993, 20.125, 30.34332});
}

TEST(Resize, CropsAnyTypeByNearest) {
  const auto expect = [](DType dtype, float outside, double stored) {
    ExpectNode(
        19,
        NodeOf("y = Resize a b _ c",
               {StringAttribute("coordinate_transformation_mode",
                                "tf_crop_and_resize"),
                FloatAttribute("extrapolation_value", outside)}),
        {MakeTensor(dtype, {3}, {10, 20, 30}), F32({2}, {0.5, 1.5}), I64({3})},
        MakeTensor(dtype, {3}, {20, 30, stored}));
  };
  for (const DType dtype :
       {DType::kU8, DType::kI16, DType::kI32, DType::kI64, DType::kF64}) {
    expect(dtype, 7, 7);
  }
  expect(DType::kU8, 300, 255);
}

// ---- Signals ----

TEST(Dft, InvertsAComplexSpectrum) {
  ExpectNode(20, NodeOf("y = DFT a", {IntAttribute("inverse", 1)}),
             {F32({1, 4, 2}, {10, 4, -2, 2, -2, 0, -2, -2})},
             F32({1, 4, 2}, {1, 1, 2, 1, 3, 1, 4, 1}));
}

TEST(Stft, TakesASignalOfRank2) {
  ExpectNode(17, NodeOf("y = STFT a b _ b"),
             {F32({1, 4}, {1, 2, 3, 5}), Integer(2)},
             F32({1, 2, 2, 2}, {3, 0, -1, 0, 8, 0, -2, 0}));
}

TEST(Stft, TakesTheWholeSignalAsAFrameByDefault) {
  ExpectNode(17, NodeOf("y = STFT a b"),
             {F32({1, 4, 1}, {1, 2, 3, 4}), Integer(1)},
             F32({1, 1, 3, 2}, {10, 0, -2, 2, -2, 0}));
}

// ---- Rare attributes and types ----

TEST(Celu, TakesAnAlphaOfEitherSign) {
  for (const float alpha : {-2.0F, 41.0F}) {
    const onnx::Node node =
        NodeOf("y = Celu a", {FloatAttribute("alpha", alpha)});
    for (const double x : {-2.0, -1e-6, 0.0, 41.0, 1e30}) {
      ExpectNode(12, node, {F32({1}, {x})},
                 F32({1}, {x > 0 ? x : alpha * std::expm1(x / alpha)}));
    }
  }
}

TEST(Gemm, ScalesIntegers) {
  ExpectNode(13,
             NodeOf("y = Gemm a a a", {FloatAttribute("alpha", 0.5),
                                       FloatAttribute("beta", 1.5)}),
             {MakeTensor(DType::kI32, {1, 1}, {3})},
             MakeTensor(DType::kI32, {1, 1}, {9}));
}

TEST(Einsum, WrapsNarrowIntegersAround) {
  ExpectNode(12, NodeOf("y = Einsum a a", {StringAttribute("equation", "i,i")}),
             {MakeTensor(DType::kU8, {2}, {20, 3})},
             MakeTensor(DType::kU8, {}, {409 - 256}));
}

TEST(LayerNormalization, TakesDoubles) {
  ExpectNode(
      17, NodeOf("y = LayerNormalization a a", {FloatAttribute("epsilon", 0)}),
      {MakeTensor(DType::kF64, {2}, {2, 6})},
      MakeTensor(DType::kF64, {2}, {-2, 6}));
}

}  // namespace
}  // namespace tarn::test
