// Writes the files that the model fuzzers start from:
//
//   write_seeds NODE_CASES FOLDER    # fills FOLDER/onnx, tarn and tflite
//
// ONNX's node tests and the recorded .tflite cases bring every mapping, and the
// frozen .tarn files every operator and packer. Random graphs bring what only
// longer graphs reach: rewrites, chains and shared storage.

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/tarn.h"
#include "ops/builtin.h"
#include "proto/onnx.pb.h"
#include "tests/onnx/suite.h"
#include "tests/plans/motifs.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"
#include "tests/tflite/cases.h"

namespace tarn::test {
namespace {

constexpr size_t kMaxSeedBytes = 32 << 10;
constexpr int kRandomGraphs = 400;

// Its tensors are larger than a cache, so its layers run as a chain.
constexpr absl::string_view kWideLayers = R"(
  input x: f32[1,2,160,128]
  const w1: f32[32,2,1,1]
  const w2: f32[32,1,3,3]
  const scale: f32[32,1,1]
  const w3: f32[2,32,1,1]
  wide = Convolution(x, w1)
  filtered = Convolution{pads=[1], groups=32}(wide, w2)
  bent = Elemwise{mode=prelu}(filtered, scale)
  pooled = Pooling{window=[3], strides=[1], pads=[1]}(bent)
  y = Convolution(pooled, w3)
  output y)";

void Write(const std::filesystem::path& path, const std::string& bytes) {
  if (bytes.size() > kMaxSeedBytes) return;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

void WriteTarn(const std::filesystem::path& path, const Model& model,
               const SaveOptions& options = {}) {
  const absl::StatusOr<std::string> file = SerializeModel(model, options);
  if (file.ok()) Write(path, *file);
}

void WriteBoth(const std::filesystem::path& folder, const std::string& name,
               const std::string& file) {
  Write(folder / "onnx" / name, file);
  const absl::StatusOr<Model> model = LoadModelFromBuffer(
      {reinterpret_cast<const std::byte*>(file.data()), file.size()});
  if (model.ok()) WriteTarn(folder / "tarn" / name, *model);
}

// As in a real model, whose weights, axes and sizes are constants.
std::string WithOneInput(const NodeCase& test) {
  onnx::Model model;
  model.ParseFromString(test.model);
  onnx::Graph& graph = *model.mutable_graph();
  for (int i = graph.input_size() - 1; i > 0; --i) {
    if (!test.inputs.contains(i)) break;  // A sequence or an optional.
    onnx::Tensor& constant = *graph.add_initializer();
    constant.ParseFromString(test.inputs.at(i));
    constant.set_name(graph.input(i).name());
    graph.mutable_input()->RemoveLast();
  }
  return model.SerializeAsString();
}

// One node as a model, in which a mutation cannot miss it. The operands that
// are constants stay so, or all become inputs.
Graph Alone(const Node& node, bool keeps_constants) {
  Graph graph;
  GraphBuilder builder(graph);
  Vars operands;
  for (const Var* operand : node.inputs) {
    operands.push_back(
        keeps_constants && operand->is_constant()
            ? builder.Constant(*operand->desc.value)
            : builder.Input(absl::StrCat("x", operands.size()), operand->desc));
  }
  for (Var* result : Must(builder.ApplyAll(node.op, operands))) {
    builder.Output(absl::StrCat("y", result->id), result);
  }
  return graph;
}

void WriteEachNode(const std::filesystem::path& folder,
                   const std::filesystem::path& file) {
  const Model model = Must(LoadModel(file));
  int count = 0;
  for (const Node& node : model.graph().nodes()) {
    for (const bool keeps_constants : {true, false}) {
      WriteTarn(folder / absl::StrCat(file.stem().string(), "_", count++),
                Must(BuildModel(Alone(node, keeps_constants))));
    }
  }
}

void WriteSeeds(const std::string& cases, const std::filesystem::path& folder) {
  for (const auto& [name, test] : Must(ReadNodeCases(cases))) {
    // Hundreds of long graphs that are much alike would take all the time.
    if (absl::StrContains(name, "_expanded") && test.model.size() > 2000) {
      continue;
    }
    WriteBoth(folder, name, test.model);
    if (test.inputs.size() > 1) {
      WriteBoth(folder, name + "_constants", WithOneInput(test));
    }
  }
  for (const TfliteCase& test : ReadTfliteCases(kRecordedCases)) {
    Write(folder / "tflite" / test.name, test.model);
    WriteTarn(folder / "tarn" / test.name,
              Must(LoadModelFromBuffer(AsBytes(test.model))));
  }
  WriteEachNode(folder / "tarn", "tests/format/version1/every_operator.tarn");
  WriteEachNode(folder / "tarn", "tests/format/packed/avx2.tarn");
  // Each copy gets another instruction set, and other limits.
  const Model wide =
      Must(BuildModel(Must(ParseGraph(kWideLayers, BuiltinCatalog()))));
  for (int copy = 0; copy < 20; ++copy) {
    const std::string name = absl::StrCat("chain_", copy);
    WriteTarn(folder / "tarn" / name, wide,
              {.metadata = Metadata{.labels = {name}}});
  }
  for (int seed = 0; seed < kRandomGraphs; ++seed) {
    WriteTarn(folder / "tarn" / absl::StrCat("random_", seed),
              Must(BuildModel(RandomTrial(seed).graph)),
              {.pack = seed % 4 == 0, .fp16_weights = seed % 7 == 0});
  }
}

}  // namespace
}  // namespace tarn::test

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: write_seeds NODE_CASES FOLDER\n", stderr);
    return 2;
  }
  tarn::test::WriteSeeds(argv[1], argv[2]);
}
