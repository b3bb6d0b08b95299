#include "ops/window/window.h"

#include <string>
#include <vector>

#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

TEST(WindowGeometry, PyTorchsSameDropsAnOddPadThatIsNotNeeded) {
  const WindowAxes axes = Must(ResolveWindow(
      {.window = {4}, .strides = {3}, .padding = Padding::kSameTorch}, {7, 8}));
  EXPECT_THAT((Dims{axes[0].pad_begin, axes[0].pad_end, axes[1].pad_begin,
                    axes[1].pad_end}),
              testing::ElementsAre(1, 2, 1, 1));
}

// What a node with an empty auto_pad makes of x = [1,2,3] and w = [1,10].
std::vector<double> WithEmptyAutoPad(const std::string& text) {
  const onnx::Node node = NodeOf(text, {StringAttribute("auto_pad", ""),
                                        IntsAttribute("kernel_shape", {2})});
  const onnx::Model model =
      ModelOf(GraphOf({Input("x", {1, 1, 3})}, {node}, "y",
                      {Initializer("w", F32({1, 1, 2}, {1, 10}))}));
  return Elements(
      Must(Evaluate(Load(model), {F32({1, 1, 3}, {1, 2, 3})})).front());
}

TEST(OnnxWindow, AnEmptyAutoPadIsNotSet) {
  EXPECT_THAT(WithEmptyAutoPad("y = MaxPool x"), testing::ElementsAre(2, 3));
  EXPECT_THAT(WithEmptyAutoPad("y = Conv x w"), testing::ElementsAre(21, 32));
  EXPECT_THAT(WithEmptyAutoPad("y = ConvTranspose x w"),
              testing::ElementsAre(1, 12, 23, 30));
}

}  // namespace
}  // namespace tarn::test
