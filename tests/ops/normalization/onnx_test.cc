// The older opsets and the rarer forms, which ONNX's own node tests leave out.

#include <cmath>
#include <vector>

#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// Runs one node that makes y from x and the constants.
absl::StatusOr<std::vector<Tensor>> RunNode(
    int64_t opset, const onnx::Node& node, const Tensor& x,
    const std::vector<onnx::Tensor>& constants = {}) {
  Dims declared = x.dims();
  declared[0] = kOpenDim;
  return Evaluate(
      Load(ModelOf(GraphOf({Input("x", declared)}, {node}, "y", constants),
                   opset)),
      {x});
}

TEST(OnnxSoftmax, JoinedTheTrailingAxesBeforeOpset13) {
  const Tensor x = F32({1, 2, 2}, {0, 0, 0, std::log(3)});
  const onnx::Node node = NodeOf("y = Softmax x", {IntAttribute("axis", 1)});
  EXPECT_TRUE(Close(Must(RunNode(11, node, x))[0],
                    F32({1, 2, 2}, {1. / 6, 1. / 6, 1. / 6, 0.5})));
  EXPECT_TRUE(Close(Must(RunNode(13, node, x))[0],
                    F32({1, 2, 2}, {0.5, 0.25, 0.5, 0.75})));
  EXPECT_TRUE(Close(Must(RunNode(11, NodeOf("y = Hardmax x"), x))[0],
                    F32({1, 2, 2}, {0, 0, 0, 1})));
}

TEST(OnnxGroupNormalization, ScaledWholeGroupsBeforeOpset21) {
  const onnx::Node node =
      NodeOf("y = GroupNormalization x scale bias",
             {IntAttribute("num_groups", 2), FloatAttribute("epsilon", 0)});
  EXPECT_TRUE(Close(Must(RunNode(18, node, F32({1, 4, 1}, {1, 3, 20, 10}),
                                 {Initializer("scale", F32({2}, {2, 3})),
                                  Initializer("bias", F32({2}, {0, 10}))}))[0],
                    F32({1, 4, 1}, {-2, 2, 13, 7})));
}

TEST(OnnxBatchNormalization, HasParametersForEachElementIfNotSpatial) {
  const Tensor x = F32({1, 1, 2}, {10, 10});
  const onnx::Tensor p = Initializer("p", F32({1, 2}, {1, 4}));
  const char* text = "y = BatchNormalization x p p p p";
  EXPECT_TRUE(Close(
      Must(RunNode(7, NodeOf(text, {IntAttribute("spatial", 0)}), x, {p}))[0],
      F32({1, 1, 2}, {10, 16})));
  EXPECT_TRUE(Fails(RunNode(15, NodeOf(text), x, {p}), "must have shape [1]"));
}

TEST(OnnxLayerNormalization, TakesAScaleThatBroadcastsOtherwise) {
  const onnx::Node node =
      NodeOf("y = LayerNormalization x scale", {FloatAttribute("epsilon", 0)});
  EXPECT_TRUE(
      Close(Must(RunNode(17, node, F32({2, 2}, {1, 3, 9, 5}),
                         {Initializer("scale", F32({2, 1}, {2, 5}))}))[0],
            F32({2, 2}, {-2, 2, 5, -5})));
}

// PyTorch spells the weight standardization of NFNets and BiT this way.
TEST(OnnxBatchNormalization, TrainsBeforeOpset14IfAskedForStatistics) {
  const Tensor x = F32({1, 2, 2}, {1, 5, 10, 30});
  const onnx::Tensor p = Initializer("p", F32({2}, {1, 4}));
  onnx::Node node = NodeOf("y = BatchNormalization x p p p p",
                           {FloatAttribute("epsilon", 0)});
  for (const char* name : {"mean", "variance", "own_mean", "own_variance"}) {
    node.add_output(name);
  }
  for (const int opset : {7, 13}) {
    EXPECT_TRUE(Close(Must(RunNode(opset, node, x, {p}))[0],
                      F32({1, 2, 2}, {0, 2, 0, 8})));
  }
  EXPECT_TRUE(Fails(RunNode(14, node, x, {p}), "only in training_mode"));
}

}  // namespace
}  // namespace tarn::test
