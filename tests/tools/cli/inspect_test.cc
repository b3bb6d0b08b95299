// `tarn inspect` on small models that are written out here.

#include "tools/cli/inspect/inspect.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"
#include "tools/cli/inspect/arena_map.h"
#include "tools/cli/inspect/text.h"
#include "tools/cli/print/table.h"
#include "tools/files/file_io.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr int kOnnxString = 8;
constexpr int kOnnxFloat4 = 23;

absl::StatusOr<std::string> Inspect(const onnx::Model& model,
                                    const InspectOptions& options = {},
                                    const Bindings& bindings = {}) {
  WorkloadOptions workload;
  workload.model_path = WriteFile("model.onnx", model.SerializeAsString());
  workload.bindings = bindings;
  return InspectCommand(workload, options);
}

InspectOptions With(std::initializer_list<bool InspectOptions::*> flags) {
  InspectOptions options;
  for (const auto flag : flags) options.*flag = true;
  return options;
}
const auto kPlan = &InspectOptions::plan;
const auto kHtml = &InspectOptions::html;

Json AsJson(const onnx::Model& model, const Bindings& bindings = {}) {
  return Json::parse(
      Must(Inspect(model, With({&InspectOptions::json}), bindings)));
}

// "TYPE[SHAPE] VERDICT" for each node.
std::vector<std::string> Verdicts(const onnx::Model& model,
                                  const Bindings& bindings = {}) {
  const Json json = AsJson(model, bindings);
  std::vector<std::string> verdicts;
  for (const Json& node : json.at("nodes")) {
    const Json& output = node.at("outputs").at(0);
    verdicts.push_back(absl::StrCat(
        output.at("dtype").get<std::string>(), output.at("shape").dump(), " ",
        node.value("unsupported",
                   node.contains("unchecked") ? "unchecked" : "fine")));
  }
  return verdicts;
}

onnx::Tensor Ones(const std::string& name, const Dims& dims) {
  return Initializer(
      name,
      Must(Tensor::Of<float>(dims, std::vector<float>(ElementCount(dims), 1))));
}

// Two products with one 4x4 matrix.
onnx::Model Products(const Dims& input) {
  return ModelOf(GraphOf({Input("x", input)},
                         {NodeOf("h = MatMul x w"), NodeOf("y = MatMul h w")},
                         "y", {Ones("w", {4, 4})}));
}

onnx::Model UnknownThenProduct(const Dims& input) {
  return ModelOf(GraphOf({Input("x", input)},
                         {NodeOf("u = acme:Warp x", {IntAttribute("level", 3)}),
                          NodeOf("y = MatMul u w")},
                         "y", {Ones("w", {4, 5})}));
}

void Declare(onnx::Model& model, const onnx::ValueInfo& info) {
  *model.mutable_graph()->add_value_info() = info;
}

TEST(Nodes, HaveWeightsAndFlopsAndASharedTensorCountsOnce) {
  const Json json = AsJson(Products({3, 4}));
  for (const Json& node : json.at("nodes")) {
    EXPECT_EQ(node.at("weights"), 4 * 4);
    EXPECT_EQ(node.at("flops"), 2 * 3 * 4 * 4);
  }
  EXPECT_EQ(json.at("weights"), 16);
  EXPECT_EQ(json.at("flops"), 192);
  EXPECT_EQ(json.at("unsupported"), Json::array());
  EXPECT_THAT(Must(Inspect(Products({3, 4}))),
              AllOf(ContainsRegex("h +f32.3,4. +16 +96  MatMul"),
                    ContainsRegex("FLOPs +192\n"), Not(HasSubstr("metadata"))));
}

TEST(Nodes, HaveNoFlopsWhileAShapeIsOpen) {
  const onnx::Model model = Products({kOpenDim, 4});
  EXPECT_EQ(AsJson(model).at("flops"), nullptr);
  EXPECT_EQ(AsJson(model, {.dims = {{"n", 10}}}).at("flops"), 640);
}

TEST(Metadata, IsShown) {
  onnx::Model model = Products({3, 4});
  auto& property = *model.add_metadata_props();
  property.set_key("licence");
  property.set_value("MIT\n");
  EXPECT_THAT(Must(Inspect(model)), HasSubstr("licence  MIT\\x0a\n"));
  EXPECT_EQ(AsJson(model).at("metadata").at("properties").at("licence"),
            "MIT\n");
  EXPECT_THAT(
      DescribeMetadata({.labels = {"cat", "dog"},
                        .preprocessing = Preprocessing::ImageNet()}),
      ElementsAre(ElementsAre("labels", "2"),
                  ElementsAre("preprocessing",
                              HasSubstr("std 0.229,0.224,0.225; crop 0.875"))));
}

TEST(Unsupported, IsMarkedInEveryFormatAndRefusedAPlan) {
  const onnx::Model model = UnknownThenProduct({3, 4});
  EXPECT_THAT(Must(Inspect(model)),
              AllOf(HasSubstr("acme.Warp{level=3}\n    ^ unsupported: "),
                    HasSubstr("cannot run\n  acme.Warp"),
                    HasSubstr("1 later node could not be checked")));
  EXPECT_THAT(Must(Inspect(model, With({&InspectOptions::dot}))),
              AllOf(ContainsRegex("n1 .color=red.*unsupported"),
                    HasSubstr("n1 -> n2")));
  EXPECT_EQ(AsJson(model).at("unsupported").at(0).at("op"), "acme.Warp");
  EXPECT_TRUE(Fails(Inspect(model, With({kPlan})),
                    "(acme.Warp): the operator is not supported"));
}

TEST(Unsupported, LaterNodesGoByWhatIsDeclared) {
  onnx::Model model = UnknownThenProduct({kOpenDim, 4});
  EXPECT_THAT(
      Verdicts(model),
      ElementsAre("?null the operator is not supported", "?null unchecked"));
  Declare(model, Input("u", {kOpenDim, 4}));
  EXPECT_EQ(Verdicts(model).back(), R"(f32["n",5] fine)");
  EXPECT_EQ(Verdicts(model, {.dims = {{"n", 7}}}).back(), "f32[7,5] fine");
  EXPECT_EQ(Verdicts(model, {.shapes = {{"x", {2, 4}}}}).back(),
            "f32[2,5] fine");
  EXPECT_TRUE(Fails(Inspect(model, {}, {.dims = {{"m", 7}}}), "no dimension"));
}

TEST(Unsupported, AttributesAndFailedInferenceDoNotHideEachOther) {
  const onnx::Model model =
      ModelOf(GraphOf({Input("x", {3, 4})},
                      {NodeOf("a = Relu x", {IntAttribute("leak", 1)}),
                       NodeOf("b = MatMul x x"), NodeOf("c = Neg x"),
                       NodeOf("e = Transpose c")},
                      "a b e"));
  EXPECT_THAT(Verdicts(model),
              ElementsAre(HasSubstr("attribute \"leak\""), HasSubstr("[3,4]"),
                          "f32[3,4] fine", "f32[4,3] fine"));
}

TEST(Unsupported, TypesGoByTheirNames) {
  onnx::Tensor nibbles = Ones("q", {4, 2});
  nibbles.set_data_type(kOnnxFloat4);
  const onnx::Model model = ModelOf(GraphOf(
      {Input("text", {2}, kOnnxString)},
      {NodeOf("a = Identity text"), NodeOf("b = DequantizeLinear q scale")},
      "a b", {nibbles, Ones("scale", {})}));
  EXPECT_THAT(Verdicts(model), ElementsAre(HasSubstr("type string"),
                                           HasSubstr("type float4e2m1")));
  const Json json = AsJson(model);
  EXPECT_EQ(json.at("inputs").at(0).at("dtype"), "string");
  EXPECT_EQ(json.at("weights"), 8);
}

TEST(Unsupported, KeepsWhatOnlyASubgraphReads) {
  const onnx::Graph body = GraphOf({}, {NodeOf("z = Abs outer")}, "z");
  const onnx::Model model = ModelOf(
      GraphOf({Input("x", {2})},
              {NodeOf("outer = Neg x"),
               NodeOf("y = acme:Repeat", {GraphAttribute("body", body)})},
              "y"));
  EXPECT_THAT(Verdicts(model),
              ElementsAre("f32[2] fine", HasSubstr("not supported")));
}

TEST(Unsupported, DamageIsStillAnError) {
  onnx::Model cut_weights = UnknownThenProduct({3, 4});
  cut_weights.mutable_graph()->mutable_initializer(0)->set_raw_data("abc");
  EXPECT_TRUE(Fails(Inspect(cut_weights), "initializer \"w\""));
  onnx::Model loose_end = UnknownThenProduct({3, 4});
  loose_end.mutable_graph()->mutable_node(0)->set_input(0, "nothing");
  EXPECT_TRUE(Fails(Inspect(loose_end), "\"nothing\""));
  onnx::Model no_opset = Products({3, 4});
  no_opset.clear_opset_import();
  EXPECT_TRUE(Fails(Inspect(no_opset), "no opset"));
}

TEST(Plan, SaysWhyAStepIsSlowWithoutBeingAsked) {
  constexpr int kOnnxF64 = 11;
  const onnx::Model model = ModelOf(
      GraphOf({Input("x", {4, 4}, kOnnxF64)}, {NodeOf("y = MatMul x x")}, "y"));
  EXPECT_THAT(Must(Inspect(model, With({kPlan}))),
              ContainsRegex("plain[^\n]*\n +. slow.*f32"));
  EXPECT_THAT(Must(Inspect(Products({3, 4}), With({kPlan}))),
              Not(HasSubstr("slow")));
}

TEST(Html, KeepsNamesText) {
  onnx::Model model = Products({3, 4});
  const std::string name =
      "</script><!--<img src=x>'\"&\x01\xff@page.js@\u00e9";
  model.mutable_graph()->mutable_node(0)->set_name(name);
  model.mutable_graph()->mutable_input(0)->set_name(name);
  model.mutable_graph()->mutable_node(0)->set_input(0, name);
  model.add_metadata_props()->set_key(name);
  const std::string page = Must(Inspect(model, With({kPlan, kHtml})));

  // A browser ends the element at the first "</script".
  const std::vector<std::string> parts =
      absl::StrSplit(page, R"(type="application/json">)");
  ASSERT_EQ(parts.size(), 2);
  const std::string text = parts[1].substr(0, parts[1].find("</script"));
  EXPECT_THAT(text, Not(HasSubstr("<")));
  const Json data = Json::parse(text);
  const std::string shown =
      "</script><!--<img src=x>'\\\"&\\x01\\xff@page.js@\u00e9";
  EXPECT_EQ(data.at("steps").at(0).at("node"), shown);
  EXPECT_EQ(data.at("inputs").at(0).at(0), shown);
  EXPECT_EQ(data.at("metadata").at(0).at(0), shown);
  for (const char* banned : {"<img", "innerHTML", "://", "href", "url("}) {
    EXPECT_THAT(page, Not(HasSubstr(banned)));
  }
}

TEST(Output, GoesToAFile) {
  InspectOptions options;
  options.output_path = WriteFile("report.txt", "old");
  EXPECT_EQ(Must(Inspect(Products({3, 4}), options)), "");
  EXPECT_EQ(Must(FileBytes::Read(options.output_path)).bytes(),
            Must(Inspect(Products({3, 4}))));
}

Placement InArena(int64_t offset, Dims dims, Dims strides) {
  return {
      .offset = offset, .dims = std::move(dims), .strides = std::move(strides)};
}

void AddStep(Plan& plan, std::vector<Placement> inputs,
             std::vector<Placement> outputs) {
  plan.steps.emplace_back().inputs = std::move(inputs);
  plan.steps.back().outputs = std::move(outputs);
}

TEST(ArenaMap, JoinsInterleavedPartsAndSplitsWorkInPlace) {
  const Placement left = InArena(0, {4, 2}, {8, 1});
  const Placement right = InArena(8, {4, 6}, {8, 1});
  const Placement whole = InArena(0, {4, 8}, {8, 1});
  Plan plan;
  AddStep(plan, {}, {left});
  AddStep(plan, {}, {right});
  AddStep(plan, {whole}, {whole});
  AddStep(plan, {right}, {});
  AddStep(plan, {}, {left});
  const std::vector<ArenaBlock> blocks = MapArena(plan);
  ASSERT_EQ(blocks.size(), 3);
  EXPECT_EQ(blocks[0].end, 128);
  EXPECT_THAT(blocks[0].writers, ElementsAre(0, 1));
  EXPECT_THAT(blocks[0].readers, ElementsAre(2));
  EXPECT_TRUE(blocks[0].ends_in_place && blocks[1].starts_in_place);
  EXPECT_THAT(blocks[1].readers, ElementsAre(3));
  EXPECT_FALSE(blocks[1].ends_in_place || blocks[2].starts_in_place);
}

// Convolutions, sums and Concats of earlier tensors, all of which are needed.
onnx::Model RandomNetwork(std::mt19937& random) {
  std::vector<onnx::Node> nodes = {NodeOf("t0 = Conv x w16")};
  constexpr int kLayers = 12;
  for (int i = 1; i <= kLayers; ++i) {
    const std::string operands = absl::StrCat(" t", i - 1, " t", random() % i);
    const bool joins = random() % 2 == 0;
    nodes.push_back(joins ? NodeOf(absl::StrCat("m", i, " = Concat", operands),
                                   {IntAttribute("axis", 1)})
                          : NodeOf(absl::StrCat("m", i, " = Mul", operands)));
    nodes.push_back(
        NodeOf(absl::StrCat("t", i, " = Conv m", i, joins ? " w32" : " w16")));
  }
  return ModelOf(
      GraphOf({Input("x", {1, 16, 5, 5})}, nodes, absl::StrCat("t", kLayers),
              {Ones("w16", {16, 16, 1, 1}), Ones("w32", {16, 32, 1, 1})}));
}

TEST(ArenaMap, AgreesWithThePlannerOnRandomNetworks) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto plan = Must(Must(Load(RandomNetwork(random))).MakePlan());
    std::vector<ArenaBlock> blocks = MapArena(*plan);
    std::ranges::sort(blocks, {}, &ArenaBlock::begin);
    int64_t peak = 0;
    for (int step = 0; step < std::ssize(plan->steps); ++step) {
      int64_t top = 0, alive = 0;
      for (const ArenaBlock& block : blocks) {
        EXPECT_FALSE(block.readers.empty());
        if (step < block.first_step() ||
            step > block.last_step() - (block.ends_in_place ? 1 : 0))
          continue;
        EXPECT_GE(block.begin, top);
        top = block.end;
        alive += block.end - block.begin;
      }
      EXPECT_LE(top, plan->tensor_bytes);
      peak = std::max(peak, alive);
    }
    EXPECT_EQ(peak, plan->live_bytes);
  }
}

TEST(Table, AlignsByCharacters) {
  Table table("lr");
  table.AddRow({"\u00e9t\u00e9", "1"});
  table.AddNote("a long note");
  table.AddRow({"fall", "22"});
  EXPECT_EQ(table.Render(),
            "  \u00e9t\u00e9    1\n    a long note\n  fall  22\n");
}

TEST(Table, CountsHaveThreeDigits) {
  EXPECT_EQ(FormatCount(999), "999");
  EXPECT_EQ(FormatCount(25'557'032), "25.6 M");
  EXPECT_EQ(FormatCount(999'999), "1.00 M");
  EXPECT_EQ(FormatCount(INT64_MAX), "9.22 E");
}

}  // namespace
}  // namespace tarn::test
