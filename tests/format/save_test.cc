// What goes into a .tarn file comes out of it.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "engine/base/atomic_file.h"
#include "engine/compiler/packed_weights.h"
#include "engine/io/tarn/container.h"
#include "engine/io/tarn/reader.h"
#include "ops/builtin.h"
#include "ops/movement/transpose.h"
#include "tests/format/saved_models.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

constexpr absl::string_view kNetwork = R"(
  input x: f32[batch,24,9,9]
  const w: f32[40,24,1,1]
  const b: f32[40]
  wide = Convolution{bias=true}(x, w, b)
  active = Elemwise{mode=relu}(wide)
  const m: f32[9,100]
  y = MatMul(active, m)
  output y)";

Tensor Batch(int64_t size) {
  return RandomTensor(DType::kF32, {size, 24, 9, 9}, size);
}

std::string InputOf(const Model& model) {
  return ToString(model.graph().inputs()[0]->desc, model.graph().dim_names());
}

std::string Write(const std::string& name, absl::string_view bytes) {
  std::string path = testing::TempDir() + "/" + name;
  EXPECT_TRUE(
      Succeeds(WriteFileAtomically(path, {bytes}, Durability::kCached)));
  return path;
}

TEST(Save, KeepsEveryOperatorWithItsParametersAndNames) {
  const Model model =
      ModelOf(ReadWholeFile("tests/format/version1/every_operator.txt"));
  const std::string bytes = Must(SerializeModel(model));
  const Model loaded = Must(LoadBytes(bytes));
  EXPECT_EQ(ToString(loaded.graph()), ToString(model.graph()));
  EXPECT_EQ(Must(SerializeModel(loaded)), bytes);
}

TEST(Save, GivesTheSameAnswerAndTheSameBytesEveryTime) {
  for (const bool pack : {false, true}) {
    const std::string bytes =
        Must(SerializeModel(ModelOf(kNetwork), {.pack = pack}));
    EXPECT_EQ(Must(SerializeModel(ModelOf(kNetwork), {.pack = pack})), bytes);
    const Model loaded = Must(LoadModel(Write("same.TARN", bytes)));
    EXPECT_EQ(InputOf(loaded), "f32[batch,24,9,9]");
    for (const int64_t size : {1, 3}) {
      EXPECT_TRUE(SameBits(Answer(loaded, {Batch(size)}),
                           Answer(ModelOf(kNetwork), {Batch(size)})));
    }
  }
}

TEST(Save, ClosesBoundDimensionsForGood) {
  const std::string bytes =
      Must(SerializeModel(ModelOf(kNetwork), {.bindings = {{{"batch", 2}}}}));
  const Model loaded = Must(LoadBytes(bytes));
  EXPECT_EQ(InputOf(loaded), "f32[2,24,9,9]");
  EXPECT_TRUE(Fails(loaded.MakePlan({.dims = {{"batch", 3}}}),
                    "no dimension is named \"batch\""));
}

Dims PlannedInput(const std::string& bytes, const Bindings& bindings = {}) {
  return Must(Must(LoadBytes(bytes)).MakePlan(bindings))->inputs[0].dims;
}

TEST(Save, DropsTheBoundOfADimensionThatItCloses) {
  const std::string bounded = Must(SerializeModel(
      ModelOf(kNetwork), {.bindings = {.max_dims = {{"batch", 4}}}}));
  const std::string closed = Must(
      SerializeModel(Must(LoadBytes(bounded)), {.bindings = {{{"batch", 2}}}}));
  EXPECT_THAT(PlannedInput(closed), testing::ElementsAre(2, 24, 9, 9));
}

TEST(Save, DefaultShapesFillOnlyWhatStaysOpen) {
  const std::string open = Must(SerializeModel(
      ModelOf("input x: f32[?,?]\n y = Transpose(x)\n output y"),
      {.metadata = Metadata{.default_shapes = {{"x", {1, 5}}}}}));
  const Bindings four = {.dims = {{"x:0", 4}}};
  const std::string closed =
      Must(SerializeModel(Must(LoadBytes(open)), {.bindings = four}));
  EXPECT_THAT(PlannedInput(open, four), testing::ElementsAre(4, 5));
  EXPECT_THAT(PlannedInput(closed), testing::ElementsAre(4, 5));
}

TEST(Save, LeavesAValueThatDecidesAShapeToThePlan) {
  const Model model = ModelOf(R"(
    input x: f32[6]
    input shape: i64[2]
    y = Reshape(x, shape)
    output y)");
  const std::string bytes = Must(SerializeModel(
      model, {.bindings = {.values = {{"shape", I64({2, 3})}}}, .pack = true}));
  const Tensor x = RandomTensor(DType::kF32, {6}, 1);
  EXPECT_EQ(Answer(Must(LoadBytes(bytes)), {x, I64({3, 2})})[0].dims(),
            (Dims{3, 2}));
}

TEST(Save, KeepsMetadataUnlessGivenOther) {
  const Metadata metadata = {
      .properties = {{"a\xff", std::string("nul\0", 4)}},
      .labels = {"", "cat"},
      .preprocessing = Preprocessing{.mean = {0.5F}, .crop_fraction = 0.9}};
  const std::string first =
      Must(SerializeModel(ModelOf(kNetwork), {.metadata = metadata}));
  const std::string second = Must(SerializeModel(Must(LoadBytes(first))));
  EXPECT_EQ(Must(LoadBytes(second)).metadata(), metadata);
  EXPECT_TRUE(Fails(
      SerializeModel(ModelOf(kNetwork),
                     {.metadata = {{.preprocessing = {{.deviation = {0}}}}}}),
      "the standard deviation cannot be 0"));
}

TEST(Save, MayReplaceTheFileThatTheModelMaps) {
  const std::string path =
      Write("own.tarn", Must(SerializeModel(ModelOf(kNetwork))));
  const Model before = Must(LoadModel(path));
  ASSERT_TRUE(Succeeds(SaveModel(before, path, {.pack = true})));
  EXPECT_TRUE(SameBits(Answer(Must(LoadModel(path)), {Batch(1)}),
                       Answer(before, {Batch(1)})));
}

TEST(Load, ExposesAnyTensor) {
  const std::string bytes = Must(SerializeModel(ModelOf(kNetwork)));
  const Model model = Must(LoadBytes(bytes, {.outputs = {"wide", "active"}}));
  const std::vector<Tensor> outputs = Answer(model, {Batch(1)});
  std::vector<double> clamped = Elements(outputs[0]);
  ASSERT_LT(*std::ranges::min_element(clamped), 0);
  for (double& value : clamped) value = std::max(value, 0.0);
  EXPECT_EQ(Elements(outputs[1]), clamped);
  EXPECT_TRUE(Fails(LoadBytes(bytes, {.outputs = {"none"}}),
                    "no tensor is named \"none\""));
}

TEST(Load, FindsAPackedFileAtAnyOffsetOfAnArchive) {
  const std::string bytes =
      Must(SerializeModel(ModelOf(kNetwork), {.pack = true}));
  const std::vector<Tensor> expected = Answer(ModelOf(kNetwork), {Batch(1)});
  for (const int64_t offset : {0, 1, 4, 64, 4096, 5001}) {
    const std::string path =
        Write("archive", std::string(offset, 'a') + bytes + "tail");
    for (const int64_t size : {std::ssize(bytes), ptrdiff_t{-1}}) {
      const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
      const Model model = Must(LoadModelFromDescriptor(file, offset, size));
      EXPECT_TRUE(Fails(LoadModelFromDescriptor(file, offset, 1 << 30),
                        "bytes from offset"));
      EXPECT_TRUE(Fails(LoadModelFromDescriptor(file, -1, size), "outside"));
      close(file);
      EXPECT_TRUE(SameBits(Answer(model, {Batch(1)}), expected)) << offset;
    }
  }
  EXPECT_TRUE(Fails(LoadModelFromDescriptor(-1, 0, -1), "Bad file descriptor"));
}

#if defined(__x86_64__)
// Unchecked, wiped forms change the answer only where they are used.
TEST(Pack, IsUsedOnlyForItsInstructionSetAndRevision) {
  std::string bytes = Must(SerializeModel(ModelOf(kNetwork), {.pack = true}));
  const format::Model graph = GraphOfFile(bytes);
  const size_t data = Must(OpenTarnContainer(bytes)).data.data() - bytes.data();
  for (const format::PackedSet::Form& form : graph.packed(0).forms()) {
    const format::Blob& blob = graph.blobs(static_cast<int>(form.blob()));
    bytes.replace(data + blob.offset(), blob.size(), blob.size(), '\0');
  }
  const auto is_right = [&](const std::string& file) {
    const Model model =
        Must(LoadModel(Write("wiped.tarn", file), {.verify_weights = false}));
    return SameBits(Answer(model, {Batch(1)}),
                    Answer(ModelOf(kNetwork), {Batch(1)}));
  };
  EXPECT_FALSE(is_right(bytes));
  EXPECT_TRUE(is_right(Edited(bytes, [](format::Model& model) {
    model.mutable_packed(0)->set_instruction_set("rvv");
  })));
  EXPECT_TRUE(is_right(Edited(bytes, [](format::Model& model) {
    model.mutable_packed(0)->set_revision(1000);
  })));
}
#endif

// With the smallest second level, the 3x3 convolution takes another kernel.
constexpr absl::string_view kFloatsAndBytes = R"(
  input x: f32[1,64,10,10]
  input rows: u8[5,48]
  const w: f32[64,64,3,3]
  const v: f32[24,64,1,1]
  wide = Convolution{pads=[1,1,1,1]}(x, w)
  y = Convolution(wide, v)
  const zero: u8[] = [3]
  const signed_zero: i8[] = [0]
  const columns: i8[48,21]
  sums = IntegerMatMul(rows, columns, zero, signed_zero)
  output y
  output sums)";

constexpr Target kPhone = {Isa::kNeon, {}, DotProduct::kSdot, HalfMath::kF16};
constexpr Target kNewerPhone = {
    Isa::kNeon, {}, DotProduct::kSmmla, HalfMath::kF16};

std::string PackedFor(std::vector<Target> targets,
                      Precision precision = Precision::kF32) {
  return Must(SerializeModel(ModelOf(kFloatsAndBytes),
                             {.bindings = {.precision = precision},
                              .pack = true,
                              .targets = std::move(targets)}));
}

// How many forms a `device` that opens the file has to pack itself.
int MissingForms(const std::string& file, const Target& device,
                 Precision precision = Precision::kF32) {
  const auto stored =
      Must(ReadTarnFile(Buffer::Borrow(file.data(), std::ssize(file)),
                        BuiltinCatalog(),
                        {.instruction_set = Name(device.isa)}))
          .extras.packed_weights;
  PackedWeights needed;
  EXPECT_TRUE(Succeeds(
      Must(LoadBytes(file)).Pack({.precision = precision}, device, needed)));
  int missing = 0;
  for (const auto& [key, bytes] : needed.forms()) {
    const Tensor* found = stored == nullptr ? nullptr : stored->Find(key);
    if (found == nullptr) {
      ++missing;
    } else {
      EXPECT_TRUE(Identical(*found, bytes));
    }
  }
  return missing;
}

TEST(PackForTargets, SuitsThemWhateverTheirCaches) {
  for (const Precision precision : {Precision::kF32, Precision::kHalf}) {
    const std::string file = PackedFor({kPhone}, precision);
    for (const int64_t kib : {128, 192, 256, 384, 512, 768, 1024, 1280, 2048}) {
      Target device = kPhone;
      device.caches = {kib < 512 ? 32 << 10 : 64 << 10, kib << 10};
      EXPECT_EQ(MissingForms(file, device, precision), 0)
          << Name(precision) << " with " << kib << " KiB";
    }
  }
}

TEST(PackForTargets, SuitsEachOfSeveralAndNoOther) {
  const std::string file = PackedFor({kPhone, {Isa::kAvx2}, kNewerPhone});
  EXPECT_EQ(MissingForms(file, kPhone), 0);
  EXPECT_EQ(MissingForms(file, kNewerPhone), 0);
  EXPECT_EQ(MissingForms(file, {Isa::kAvx2}), 0);
  EXPECT_EQ(MissingForms(file, {Isa::kNeon}), 1) << "that of the bytes";
  EXPECT_GE(MissingForms(file, {Isa::kAvx512}), 3);
}

TEST(PackForTargets, StoresWhatTheyShareOnce) {
  const size_t for_one = PackedFor({kPhone}).size();
  EXPECT_EQ(PackedFor({kPhone, kPhone}).size(), for_one);
  // Only the 48x21 bytes are packed twice.
  EXPECT_LT(PackedFor({kPhone, kNewerPhone}).size(), for_one + 2000);
}

TEST(PackForTargets, GivesTheSameAnswerOnAnyMachine) {
  const Model model = ModelOf(kFloatsAndBytes);
  const std::vector<Tensor> inputs = RandomInputs(model.graph());
  const std::vector<Tensor> expected = Answer(model, inputs);
  for (const Precision precision : {Precision::kF32, Precision::kHalf}) {
    const std::string file = PackedFor({kPhone, {Isa::kSse4}}, precision);
    const std::vector<Tensor> outputs =
        Answer(Must(LoadModel(Write("other.tarn", file))), inputs);
    EXPECT_TRUE(SameBits(outputs, expected));
  }
}

TEST(Pack, SaysWhatToBindIfItsGuessFails) {
  const Model model = ModelOf(R"(
    input x: f32[n,features]
    const w: f32[30,30]
    y = MatMul(x, w)
    output y)");
  EXPECT_TRUE(Fails(SerializeModel(model, {.pack = true}),
                    "input \"x\" (f32[n,features]) do not work; bind"));
  EXPECT_TRUE(Succeeds(
      SerializeModel(model, {.bindings = {{{"features", 30}}}, .pack = true})
          .status()));
}

TEST(Fp16Weights, HalveTheFileAndRoundEachWeightOnce) {
  const Model model = ModelOf(R"(
    input x: f32[1,1]
    const w: f32[200,200]
    y = Elemwise{mode=mul}(x, w)
    output y)");
  const std::string bytes = Must(SerializeModel(model, {.fp16_weights = true}));
  EXPECT_LT(bytes.size(), 200 * 200 * 2 + 1000);
  std::vector<double> rounded = Elements(Answer(model, {F32({1, 1}, {1})})[0]);
  for (double& weight : rounded) {
    // Eleven significant bits, and none below 2^-24.
    const double unit = std::ldexp(1.0, std::max(std::ilogb(weight), -14) - 10);
    weight = std::nearbyint(weight / unit) * unit;
  }
  EXPECT_EQ(Elements(Answer(Must(LoadBytes(bytes)), {F32({1, 1}, {1})})[0]),
            rounded);
}

TEST(Fp16Weights, LeaveWhatF16WouldSpoil) {
  for (const double value : {-3e38, 1e-6, 2049.0}) {
    Graph graph;
    GraphBuilder builder(graph);
    Var* table = builder.Constant(F32({10, 10}, std::vector(100, value)));
    builder.Output("y", builder.Apply(Transpose{}, {table}));
    const Model model = Must(BuildModel(std::move(graph)));
    EXPECT_EQ(Must(SerializeModel(model, {.fp16_weights = true})),
              Must(SerializeModel(model)));
  }
}

TEST(Fp16Weights, PackToTheSameAnswer) {
  const Model model = ModelOf(kNetwork);
  const std::string plain = Must(SerializeModel(model, {.fp16_weights = true}));
  const std::string packed =
      Must(SerializeModel(model, {.pack = true, .fp16_weights = true}));
  EXPECT_TRUE(SameBits(Answer(Must(LoadBytes(packed)), {Batch(1)}),
                       Answer(Must(LoadBytes(plain)), {Batch(1)})));
}

}  // namespace
}  // namespace tarn::test
