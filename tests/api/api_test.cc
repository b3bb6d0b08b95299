// The C++ API, as a user's program meets it.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "api/operators.h"
#include "api/tarn.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

constexpr char kDigits[] = "examples/digits/digits.onnx";

// An 8x8 drawing, enlarged to the model's 16x16.
Tensor Drawing(absl::string_view rows) {
  std::vector<float> pixels;
  for (int y = 0; y < 16; ++y) {
    for (int x = 0; x < 16; ++x) {
      pixels.push_back(rows[y / 2 * 8 + x / 2] == '#' ? 0.9F : 0);
    }
  }
  return Must(Tensor::Of<float>({1, 1, 16, 16}, pixels));
}

// clang-format off
constexpr absl::string_view kZero =
    "...##..."
    "..####.."
    "..#..#.."
    "..#..##."
    "..#..##."
    "..#..##."
    "..####.."
    "...##...";
constexpr absl::string_view kSeven =
    "..#####."
    "..#..##."
    ".....#.."
    "..#####."
    "..####.."
    "...##..."
    "...#...."
    "..##....";
// clang-format on

TEST(Api, LoadsPlansAndRunsAModel) {
  const Model model = Must(LoadModel(kDigits));
  EXPECT_THAT(model.warnings(), testing::IsEmpty());
  const auto plan = Must(model.MakePlan());
  EXPECT_EQ(plan->inputs[0].name, "image");
  EXPECT_EQ(plan->outputs[0].name, "probabilities");

  Session session = Must(Session::Create(plan, {.threads = 2}));
  for (const auto& [rows, digit] : {std::pair(kZero, 0), {kSeven, 7}}) {
    const std::vector<double> p =
        Elements(Must(session.Run({Drawing(rows)}))[0]);
    EXPECT_EQ(std::ranges::max_element(p) - p.begin(), digit);
    EXPECT_NEAR(std::accumulate(p.begin(), p.end(), 0.0), 1, 1e-5);
  }
}

TEST(Api, GivesAnyNamedTensor) {
  const Model whole = Must(LoadModel(kDigits));
  const std::string scores = whole.graph().nodes().back().inputs[0]->name;
  const Model model = Must(LoadModel(kDigits, {{scores, "probabilities"}}));
  Session session = Must(Session::Create(Must(model.MakePlan())));
  const std::vector<Tensor> outputs = Must(session.Run({Drawing(kSeven)}));

  std::vector<double> softmax = Elements(outputs[0]);
  double sum = 0;
  for (double& value : softmax) sum += value = std::exp(value);
  for (double& value : softmax) value /= sum;
  EXPECT_TRUE(Close(outputs[1], F32({1, 10}, softmax)));
  EXPECT_TRUE(Fails(LoadModel(kDigits, {{"absent"}}), "\"absent\""));
}

TEST(Api, ErrorsOfLoadingStartWithThePath) {
  EXPECT_TRUE(Fails(LoadModel("no\nfile"), "no\\x0afile: cannot open"));
  EXPECT_TRUE(Fails(LoadModel("examples"), "examples: it is a folder"));
  EXPECT_TRUE(Fails(LoadModel("examples/digits/seven.png"), "seven.png: "));

  std::ifstream file(kDigits, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::string path = testing::TempDir() + "cut.onnx";
  for (size_t size = 0; size < bytes.size(); size += bytes.size() / 20 + 1) {
    std::ofstream(path, std::ios::binary) << bytes.substr(0, size);
    EXPECT_TRUE(Fails(LoadModel(path), path + ": ")) << size;
  }
}

TEST(Api, BuildsAGraphAndPlansItForEachBatch) {
  Graph graph;
  GraphBuilder builder(graph);
  Var* x = builder.Input("x", {DType::kF32, Dims{builder.Dim("batch"), 2}});
  Var* w = builder.Constant(Tensor::Of<float>({2, 2}, {1, -1, 2, 1}));
  Var* product = builder.Apply(MatMul{}, {x, w});
  builder.Output("y",
                 builder.Apply(Elemwise{Elemwise::Mode::kRelu}, {product}));
  ASSERT_TRUE(Succeeds(builder.status()));
  const Model model = Must(BuildModel(std::move(graph)));
  EXPECT_THAT(ToString(model.graph()), testing::HasSubstr("y: f32[batch,2]"));
  EXPECT_TRUE(Fails(model.MakePlan(), "input \"x\" is f32[batch,2]"));

  const float rows[] = {3, 1, 1, 4};
  for (const int64_t batch : {1, 2}) {
    Session session = Must(
        Session::Create(Must(model.MakePlan({.dims = {{"batch", batch}}}))));
    float y[] = {-1, -1, -1, -1};
    EXPECT_TRUE(
        Succeeds(session.Run({TensorView::Plain(DType::kF32, {batch, 2}, rows)},
                             {TensorView::Plain(DType::kF32, {batch, 2}, y)})));
    EXPECT_THAT(
        y, batch == 1 ? ElementsAre(5, 0, -1, -1) : ElementsAre(5, 0, 9, 3));
  }
}

TEST(Api, CallsOneOperatorEagerly) {
  const Elemwise subtract{Elemwise::Mode::kSub};
  const Tensor a = F32({2, 1}, {10, 20});
  const Tensor b = F32({3}, {1, 2, 3});
  EXPECT_TRUE(Close(Must(ApplyEagerly(subtract, {a, b}))[0],
                    F32({2, 3}, {9, 8, 7, 19, 18, 17}), 0));
  EXPECT_EQ(Must(ApplyEagerly(subtract, {a, Tensor()}))[0].dims(),
            Dims({2, 0}));
  EXPECT_TRUE(Fails(ApplyEagerly(subtract, {a}), "must be 2, not 1"));
}

TEST(Api, PoolsEagerlyInEveryWay) {
  const Tensor x = F32({1, 1, 2, 4}, {1, 5, 2, 0, 3, 4, 8, 6});
  const std::vector<Tensor> maxima = Must(ApplyEagerly(
      Pooling{.window = {2}, .indices = PoolIndices::kPlane}, {x}));
  EXPECT_THAT(Elements(maxima[0]), ElementsAre(5, 8));
  EXPECT_THAT(Elements(maxima[1]), ElementsAre(1, 6));
  const Pooling mean = {.mode = Pooling::Mode::kAverage, .window = {2}};
  EXPECT_THAT(Elements(Must(ApplyEagerly(mean, {x}))[0]), ElementsAre(3.25, 4));
  EXPECT_THAT(Elements(Must(ApplyEagerly(PoolingBackward{mean},
                                         {x, F32({1, 1, 1, 2}, {4, 8})}))[0]),
              ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
}

TEST(Api, CallsEachPublicOperatorEagerly) {
  const auto call = [](const Op& op, const std::vector<Tensor>& inputs) {
    return Elements(Must(ApplyEagerly(op, inputs))[0]);
  };
  const Tensor x = F32({2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(call(MatMul{}, {x, x}), ElementsAre(7, 10, 15, 22));
  EXPECT_THAT(
      call(Convolution{}, {F32({1, 1, 3}, {1, 2, 3}), F32({1, 1, 2}, {1, 10})}),
      ElementsAre(21, 32));
  EXPECT_THAT(call(Cast{DType::kI32}, {x}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(call(Reduce{.axes = {0}}, {x}), ElementsAre(4, 6));
  EXPECT_THAT(call(Softmax{}, {F32({2}, {3, 3})}), ElementsAre(0.5, 0.5));
  EXPECT_THAT(call(Transpose{}, {x}), ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(call(Reshape{}, {x, MakeTensor(DType::kI64, {1}, {4})}),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(call(Concat{1}, {x, x}), ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
}

TEST(Api, NamesTheInstructionSet) {
  EXPECT_THAT(InstructionSet(),
              testing::AnyOf("avx512", "avx2", "sse4", "neon"));
}

}  // namespace
}  // namespace tarn::test
