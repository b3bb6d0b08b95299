// The parts of a .tflite file beside its operators, and what can be wrong with
// them.

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <functional>

#include "api/tarn.h"
#include "engine/io/tflite/lists.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"
#include "tests/tflite/cases.h"
#include "tests/tflite/writer.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Builtin = tflite::BuiltinOperator;

constexpr char kColours[] = "tests/tflite/colours.tflite";
constexpr char kPicture[] = "serving_default_picture:0";
constexpr char kScores[] = "StatefulPartitionedCall:0";

std::string ColoursFile() {
  return std::string(Must(Buffer::MapFile(kColours))->chars());
}

absl::Status LoadStatus(const std::string& file,
                        const LoadOptions& options = {}) {
  return LoadModelFromBuffer(AsBytes(file), options).status();
}

// What LiteRT gives, as tools/tflite/sample.py prints it.
void ExpectFindsGreen(const Model& model) {
  std::vector<double> levels(192, -127);
  for (size_t i = 1; i < levels.size(); i += 3) levels[i] = 127;
  Session session = Must(Session::Create(Must(model.MakePlan())));
  EXPECT_THAT(Elements(Must(session.Run(
                  {MakeTensor(DType::kI8, {1, 8, 8, 3}, levels)}))[0]),
              ElementsAre(-101, 73, -101));
}

TEST(TfliteFile, KeepsItsMetadataThroughTarn) {
  const Model model = Must(LoadModel(kColours));
  const Metadata expected = {
      .properties = {{"name", "Colours"},
                     {"signatures", "\"serving_default\""}},
      .labels = {"red", "green", "blue"},
      .preprocessing = Preprocessing{.mean = {0.5}, .deviation = {0.5}},
      .input_quantization = {{kPicture, {1.0F / 127, 0}}},
      .output_quantization = {{kScores, {1.0F / 256, -128}}},
      .default_shapes = {{kPicture, {1, 8, 8, 3}}}};
  EXPECT_EQ(model.metadata(), expected);
  EXPECT_THAT(model.warnings(), testing::IsEmpty());
  ExpectFindsGreen(model);

  const std::string saved = Must(SerializeModel(model, {.pack = true}));
  EXPECT_EQ(Must(LoadModelFromBuffer(AsBytes(saved))).metadata(), expected);
  ExpectFindsGreen(Must(LoadModelFromBuffer(AsBytes(saved))));

  const std::string relabelled = Must(
      SerializeModel(model, {.metadata = Metadata{.labels = {"r", "g", "b"}}}));
  EXPECT_EQ(Must(LoadModelFromBuffer(AsBytes(relabelled)))
                .metadata()
                .output_quantization,
            expected.output_quantization);
}

TEST(TfliteFile, TakesAnotherBatch) {
  const Model model = Must(LoadModel(kColours));
  const auto plan =
      Must(model.MakePlan({.shapes = {{kPicture, {5, 8, 8, 3}}}}));
  EXPECT_EQ(plan->outputs[0].dims, (Dims{5, 3}));
  EXPECT_TRUE(
      Fails(model.MakePlan({.shapes = {{kPicture, {1, 9, 8, 3}}}}), kPicture));
}

TEST(TfliteFile, LoadsFromAnyOffsetOfAnArchive) {
  const std::string file = ColoursFile();
  const std::string path = testing::TempDir() + "assets";
  for (const int64_t offset : {1, 4, 4098}) {
    std::ofstream(path) << std::string(offset, 'x') << file << "more";
    const int descriptor = open(path.c_str(), O_RDONLY);
    const Model model =
        Must(LoadModelFromDescriptor(descriptor, offset, std::ssize(file)));
    close(descriptor);
    EXPECT_EQ(model.metadata().labels.size(), 3);
    ExpectFindsGreen(model);
  }
}

TEST(TfliteFile, RunsWithoutItsLabelFile) {
  const std::string file = PackTflite(*UnpackTflite(ColoursFile()));
  const Model model = Must(LoadModelFromBuffer(AsBytes(file)));
  EXPECT_THAT(
      model.warnings(),
      ElementsAre(
          "the label file \"labels.txt\" is ignored: the model lacks it"));
  ExpectFindsGreen(model);
}

TEST(TfliteFile, IsNotReplacedBySaving) {
  const std::string path = testing::TempDir() + "own.tflite";
  std::ofstream(path) << ColoursFile();
  EXPECT_TRUE(Fails(SaveModel(Must(LoadModel(path)), path),
                    "would replace the model's .tflite file"));
}

TEST(TfliteFile, UnpacksConstantsOfTwoAndFourBits) {
  const auto unpacked = [](tflite::TensorType type) {
    TfliteWriter w;
    const int32_t weights = w.Constant(F32({4}, {0, 0, 0, 0}));
    tflite::TensorT& tensor = *w.subgraph().tensors[weights];
    tensor.type = type;
    w.model().buffers[tensor.buffer]->data = {0b1110'0100, 0b0111'1000};
    w.Add(Builtin::CAST, {weights}, {w.Output("y")});
    const std::string file = w.File();
    const Model model = Must(LoadModelFromBuffer(AsBytes(file)));
    return Elements(
        Must(Must(Session::Create(Must(model.MakePlan()))).Run({}))[0]);
  };
  EXPECT_THAT(unpacked(tflite::TensorType::INT2), ElementsAre(0, 1, -2, -1));
  EXPECT_THAT(unpacked(tflite::TensorType::INT4), ElementsAre(4, -2, -8, 7));
  EXPECT_THAT(unpacked(tflite::TensorType::UINT4), ElementsAre(4, 14, 8, 7));
}

TEST(TfliteFile, RefusesTensorsThatItWouldMisread) {
  const auto status = [](const std::function<void(tflite::TensorT&)>& change) {
    TfliteWriter w;
    const int32_t inner = w.Inner("inner");
    change(*w.subgraph().tensors[inner]);
    if (!w.subgraph().tensors[inner]->is_variable) {
      w.Add(Builtin::CAST, {w.Input("x", {2})}, {inner});
    }
    w.Add(Builtin::CAST, {inner}, {w.Output("y")});
    w.Add(Builtin::CAST, {inner}, {w.Output("z")});
    return LoadStatus(w.File());
  };
  EXPECT_TRUE(Fails(status([](auto& t) { t.type = tflite::TensorType::INT4; }),
                    "computed int4"));
  EXPECT_TRUE(Fails(status([](auto& t) { t.is_variable = true; }),
                    "has a second reader"));
}

TEST(TfliteFile, HasSignatures) {
  TfliteWriter w;
  for (const auto& [key, code] :
       {std::pair("abs", Builtin::ABS), {"neg", Builtin::NEG}}) {
    if (code == Builtin::NEG) w.StartSubgraph();
    w.Add(code, {w.Input("in:0", {2})}, {w.Output("out:0")});
    auto& signature = *w.model().signature_defs.emplace_back(
        std::make_unique<tflite::SignatureDefT>());
    signature.signature_key = key;
    signature.subgraph_index = w.model().subgraphs.size() - 1;
    const auto port = [](const char* name, int32_t tensor) {
      return std::make_unique<tflite::TensorMapT>(tflite::TensorMapT{
          .name = name, .tensor_index = static_cast<uint32_t>(tensor)});
    };
    signature.inputs.push_back(port("x", w.subgraph().inputs[0]));
    signature.outputs.push_back(port("y", w.subgraph().outputs[0]));
  }
  const std::string file = w.File();
  const auto run = [&](const Model& model) {
    return Elements(Must(Must(Session::Create(Must(model.MakePlan())))
                             .Run({F32({2}, {-1, 2})}))[0]);
  };
  const Model first = Must(LoadModelFromBuffer(AsBytes(file)));
  EXPECT_EQ(first.graph().inputs()[0]->name, "in:0");
  EXPECT_THAT(run(first), ElementsAre(1, 2));
  EXPECT_THAT(first.warnings(), ElementsAre(HasSubstr("\"abs\", \"neg\"")));

  const Model second =
      Must(LoadModelFromBuffer(AsBytes(file), {.signature = "neg"}));
  EXPECT_EQ(second.graph().inputs()[0]->name, "x");
  EXPECT_EQ(second.graph().outputs()[0].name, "y");
  EXPECT_THAT(run(second), ElementsAre(1, -2));

  EXPECT_TRUE(Fails(LoadStatus(file, {.signature = "sin"}),
                    "no signature \"sin\"; it has \"abs\", \"neg\""));
  EXPECT_TRUE(
      Fails(LoadStatus(Must(SerializeModel(first)), {.signature = "neg"}),
            "only a .tflite file has signatures"));
}

TEST(TfliteFile, ListsEveryObstacleAtOnce) {
  TfliteWriter w;
  const int32_t x = w.Input("x", {2});
  const int32_t a = w.Inner("a");
  const int32_t b = w.Inner("b");
  const int32_t c = w.Inner("c");
  const int32_t d = w.Inner("d");
  w.Add(Builtin::ABS, {x}, {a});
  w.AddCustom("Landmarks2TransformMatrix", {a}, {b});
  w.Add(Builtin::WHILE, {b}, {c});
  w.Add(static_cast<Builtin>(999), {c}, {d});
  w.AddCustom("ADD", {d, d}, {w.Output("y")});
  w.Add(Builtin::SVDF, {x}, {w.Inner("unused")});
  const std::string file = w.File();

  const absl::Status status = LoadStatus(file);
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_THAT(
      status.message(),
      testing::AllOf(HasSubstr("node \"b\" (Landmarks2TransformMatrix)"),
                     HasSubstr("3 more obstacles"), HasSubstr("WHILE (1 node"),
                     HasSubstr("builtin 999"), HasSubstr("custom ADD")));
  EXPECT_TRUE(Succeeds(LoadStatus(file, {.outputs = {"a"}})));
}

TEST(TfliteFile, NamesPortsApart) {
  TfliteWriter w;
  w.Add(Builtin::ADD, {w.Input("x", {1}), w.Input("x", {1})}, {w.Output("")});
  const std::string file = w.File();
  const Model model = Must(LoadModelFromBuffer(AsBytes(file)));
  EXPECT_EQ(model.graph().inputs()[1]->name, "x_1");
  EXPECT_THAT(model.graph().outputs()[0].name, testing::StartsWith("tensor_"));
}

TEST(TfliteFile, SaysWhatIsDamaged) {
  using Damage = std::function<void(tflite::ModelT&, tflite::SubGraphT&)>;
  // Tensors 0 to 2 are the first convolution's operands.
  const std::pair<const char*, Damage> kDamages[] = {
      {"schema version 2", [](auto& m, auto&) { m.version = 2; }},
      {"names operator code 7, but has 3",
       [](auto&, auto& g) { g.operators[0]->opcode_index = 7; }},
      {"names tensor 99",
       [](auto&, auto& g) { g.operators[1]->inputs[0] = 99; }},
      {"names buffer 50", [](auto&, auto& g) { g.tensors[1]->buffer = 50; }},
      {"int8[3,2,2,3] takes 36 bytes, but its buffer has 35",
       [](auto& m, auto& g) {
         m.buffers[g.tensors[1]->buffer]->data.pop_back();
       }},
      {"8 bytes at offset 100000 do not fit",
       [](auto& m, auto& g) {
         m.buffers[g.tensors[1]->buffer]->offset = 100000;
         m.buffers[g.tensors[1]->buffer]->size = 8;
       }},
      {"is read before anything has made it",
       [](auto&, auto& g) { std::swap(g.operators[0], g.operators[1]); }},
      {"the zero point 300 does not fit in i8",
       [](auto&, auto& g) { g.tensors[0]->quantization->zero_point = {300}; }},
      {"its 2 scales do not fit axis 0",
       [](auto&, auto& g) { g.tensors[1]->quantization->scale = {1, 1}; }},
      {"it cannot have 1 inputs",
       [](auto&, auto& g) { g.operators[0]->inputs.resize(1); }},
      {"input 1 is left out",
       [](auto&, auto& g) { g.operators[0]->inputs[1] = -1; }},
      {"strides",
       [](auto&, auto& g) { g.operators[0]->builtin_options.Reset(); }},
      {"string is not supported",
       [](auto&, auto& g) { g.tensors[0]->type = tflite::TensorType::STRING; }},
  };
  const std::string sound = ColoursFile();
  for (const auto& [message, damage] : kDamages) {
    const std::unique_ptr<tflite::ModelT> model = UnpackTflite(sound);
    damage(*model, *model->subgraphs[0]);
    EXPECT_TRUE(Fails(LoadStatus(PackTflite(*model)), message));
  }
  EXPECT_TRUE(Fails(LoadStatus(sound.substr(0, 500)), "damaged or cut short"));
}

TEST(TfliteFile, ReadsLongsThatAreAlignedOnlyAsTheVerifierAsks) {
  alignas(8) const uint32_t words[] = {1, 7, 1};  // A length, and one element.
  EXPECT_THAT(tflite::ToInts(
                  reinterpret_cast<const flatbuffers::Vector<int64_t>*>(words)),
              ElementsAre((int64_t{1} << 32) + 7));
}

TEST(TfliteFile, StopsAtTheLimits) {
  TfliteWriter endless;
  endless
      .Add(Builtin::STABLEHLO_COMPOSITE, {endless.Input("x", {1})},
           {endless.Output("y")})
      .builtin_options_2.Set(tflite::CompositeOptionsT{});
  EXPECT_TRUE(Fails(LoadStatus(endless.File()), "max_call_depth"));

  TfliteWriter vast;
  const int32_t state = vast.Inner("state");
  vast.subgraph().tensors[state]->is_variable = true;
  vast.subgraph().tensors[state]->shape = {1 << 20, 1 << 20};
  vast.Add(Builtin::ABS, {state}, {vast.Output("y")});
  EXPECT_TRUE(Fails(LoadStatus(vast.File()), "max_folded_bytes"));
}

}  // namespace
}  // namespace tarn::test
