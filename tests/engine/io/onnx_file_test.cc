// Files, and the tensors in and beside them.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <random>
#include <string>

#include "engine/io/onnx/importer.h"
#include "ops/builtin_onnx.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using ::testing::ElementsAre;

absl::StatusOr<ImportedOnnx> ImportBytes(const std::string& bytes) {
  return ImportOnnx(Buffer::Borrow(bytes.data(), std::ssize(bytes)),
                    BuiltinOnnxMappings());
}

// The tensor "w", as a model that only gives it sees it.
absl::StatusOr<Tensor> ValueIn(const onnx::Graph& graph) {
  TARN_ASSIGN_OR_RETURN(const Model model, Load(ModelOf(graph)));
  return *model.graph().outputs().front().var->desc.value;
}
absl::StatusOr<Tensor> ValueOf(const onnx::Tensor& w) {
  return ValueIn(GraphOf({}, {}, "w", {w}));
}

onnx::Tensor Empty(DimsView dims, int type = kOnnxF32) {
  onnx::Tensor tensor;
  tensor.set_name("w");
  tensor.set_data_type(type);
  tensor.mutable_dims()->Add(dims.begin(), dims.end());
  return tensor;
}

onnx::Tensor External(const std::string& location, const std::string& offset) {
  onnx::Tensor tensor = Empty({100});
  tensor.set_data_location(1);
  for (const auto& [key, value] :
       {std::pair("location", location), std::pair("offset", offset)}) {
    onnx::Tensor::Entry& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return tensor;
}

std::string SampleFile() {
  const onnx::Graph arm = GraphOf({}, {NodeOf("r = Relu s")}, "r");
  return ModelOf(
             GraphOf({Input("x", {kOpenDim, 70}), Input("c", {}, kOnnxBool)},
                     {NodeOf("s = Add x w"),
                      NodeOf("y = If c", {GraphAttribute("then_branch", arm),
                                          GraphAttribute("else_branch", arm)})},
                     "y",
                     {Initializer("w", RandomTensor(DType::kF32, {70}, 1))}))
      .SerializeAsString();
}

TEST(OnnxFile, SaysWhatAForeignFileIs) {
  using std::string_literals::operator""s;
  const std::pair<std::string, const char*> files[] = {
      {"", "the file is empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:", "Git LFS"},
      {"\n<!DOCTYPE html><html lang=\"en\">", "an HTML page"},
      {"PK\x03\x04\0\0\x08\x08"s, "PyTorch checkpoint"},
      {"\x80\x02\x8a\x0al\xfc\x9c", "PyTorch checkpoint"},
      {"\x1c\0\0\0TFL3\x14\0"s, "TensorFlow Lite"},
      {"\x40\0\0\0\0\0\0\0{\"weight\":"s, "safetensors"},
      {"Entry not found", "it is text"},
      {"\x07\x01\x02\x03", "no model that Tarn can read"},
  };
  for (const auto& [contents, message] : files) {
    EXPECT_TRUE(Fails(ImportBytes(contents), message));
  }
}

TEST(OnnxFile, EveryTruncationIsCalledOne) {
  const std::string whole = SampleFile();
  ASSERT_TRUE(Succeeds(ImportBytes(whole).status()));
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_TRUE(Fails(ImportBytes(whole.substr(0, size)), "cut off")) << size;
  }
}

TEST(OnnxFile, DamageGivesAMessageOrAModel) {
  const std::string whole = SampleFile();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string damaged = whole;
    damaged[random() % whole.size()] = static_cast<char>(random());
    const absl::Status status = ImportBytes(damaged).status();
    EXPECT_TRUE(status.ok() || !status.message().empty());
    refused += status.ok() ? 0 : 1;
  }
  EXPECT_GT(refused, 1000);
}

TEST(OnnxFile, RefusesDeepNesting) {
  onnx::Graph graph = GraphOf({}, {}, "x");
  for (int depth = 0; depth < 25; ++depth) {
    graph =
        GraphOf({}, {NodeOf("y = If c", {GraphAttribute("g", graph)})}, "y");
  }
  EXPECT_TRUE(Fails(Load(ModelOf(graph)), "nested more than 24 deep"));
}

TEST(OnnxTensors, WeightsAreViewsWhosePagesStayUnread) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t count = 2 * page;  // Eight pages: small tensors are copied.
  const Tensor weights = RandomTensor(DType::kF32, {count}, 1);
  onnx::Tensor listed = Empty({count});
  listed.mutable_float_data()->Add(weights.data<float>(),
                                   weights.data<float>() + count);
  for (const onnx::Tensor& w : {Initializer("w", weights), listed}) {
    const std::string bytes =
        ModelOf(
            GraphOf({Input("x", {count})}, {NodeOf("y = Add x w")}, "y", {w}))
            .SerializeAsString();
    auto* pages =
        static_cast<std::byte*>(mmap(nullptr, 9 * page, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memcpy(pages, bytes.data(), bytes.size());
    ASSERT_EQ(mprotect(pages + page, 7 * page, PROT_NONE), 0);
    const ImportedOnnx imported = Must(ImportOnnx(
        Buffer::Borrow(pages, std::ssize(bytes)), BuiltinOnnxMappings()));
    ASSERT_EQ(mprotect(pages + page, 7 * page, PROT_READ), 0);

    const Tensor& view = *imported.graph.nodes().front().inputs[1]->desc.value;
    EXPECT_EQ(view.buffer()->data(), pages);
    EXPECT_EQ(Elements(view), Elements(weights));
    munmap(pages, 9 * page);
  }
}

TEST(OnnxTensors, SmallOnesAreAligned) {
  for (int shift = 0; shift < 8; ++shift) {
    const Tensor value =
        Must(ValueIn(GraphOf({}, {}, "w",
                             {Initializer(std::string(shift + 1, 'p'), I64({})),
                              Initializer("w", I64({3, -4}))})));
    ASSERT_TRUE(value.is_aligned());
    EXPECT_EQ(value.data<int64_t>()[1], -4);
  }
}

TEST(OnnxTensors, ReadsListsAndNormalizesBools) {
  onnx::Tensor halves = Empty({2}, kOnnxF16);
  halves.add_int32_data(0x3c00);
  halves.add_int32_data(0xc100);
  EXPECT_THAT(Elements(Must(ValueOf(halves))), ElementsAre(1, -2.5));

  onnx::Tensor bools = Empty({100}, kOnnxBool);
  bools.set_raw_data(std::string(100, '\xfe'));
  EXPECT_EQ(Must(ValueOf(bools)).data<uint8_t>()[99], 1);
}

TEST(OnnxTensors, RefusesSizesThatDisagree) {
  onnx::Tensor tensor = Empty({3});
  EXPECT_TRUE(Fails(ValueOf(tensor), "takes 3 elements, but it has 0"));
  tensor.set_raw_data("12345678");
  EXPECT_TRUE(Fails(ValueOf(tensor),
                    "initializer \"w\": f32[3] takes 12 bytes, but it has 8"));
  EXPECT_TRUE(Fails(ValueOf(Empty({kOpenDim})), "negative size"));
  EXPECT_TRUE(Fails(ValueOf(Empty({1}, 23)), "float4e2m1 is not supported"));
}

TEST(OnnxTensors, MakesSparseOnesDense) {
  onnx::Graph graph = GraphOf({}, {}, "w");
  onnx::SparseTensor& sparse = *graph.add_sparse_initializer();
  sparse.add_dims(2);
  sparse.add_dims(3);
  *sparse.mutable_values() = Initializer("w", F32({2}, {7, 8}));
  for (const Tensor& indices :
       {I64({1, 5}), MakeTensor(DType::kI64, {2, 2}, {0, 1, 1, 2})}) {
    *sparse.mutable_indices() = Initializer("", indices);
    EXPECT_THAT(Elements(Must(ValueIn(graph))), ElementsAre(0, 7, 0, 0, 0, 8));
  }
  *sparse.mutable_indices() = Initializer("", I64({1, 6}));
  EXPECT_TRUE(Fails(ValueIn(graph), "index 6 is not within 6"));
}

TEST(OnnxExternalData, FollowsLinksAndMapsEachFileOnce) {
  constexpr int64_t kCount = 8000;  // Small tensors are copied.
  const Tensor data = RandomTensor(DType::kF32, {2 * kCount}, 1);
  const std::string blob =
      WriteFile("blobs/1", std::string(data.data<char>(), data.bytes()));
  std::filesystem::create_symlink(blob, testing::TempDir() + "/linked.data");
  onnx::Tensor first = External("linked.data", "0");
  onnx::Tensor second = External("linked.data", std::to_string(4 * kCount));
  first.set_dims(0, kCount);
  second.set_dims(0, kCount);
  second.set_name("v");
  const Model model =
      Must(Load(ModelOf(GraphOf({}, {}, "w v", {first, second}))));

  const Tensor& w = *model.graph().outputs()[0].var->desc.value;
  const Tensor& v = *model.graph().outputs()[1].var->desc.value;
  EXPECT_EQ(w.buffer(), v.buffer());
  EXPECT_EQ(v.DoubleAt(kCount - 1), data.DoubleAt(2 * kCount - 1));
}

onnx::Tensor WithLength(onnx::Tensor tensor, const std::string& length) {
  onnx::Tensor::Entry& entry = *tensor.add_external_data();
  entry.set_key("length");
  entry.set_value(length);
  return tensor;
}

TEST(OnnxExternalData, ALengthOfZeroIsLeftToTheShape) {
  const Tensor data = RandomTensor(DType::kF32, {200}, 1);
  WriteFile("two.data", std::string(data.data<char>(), data.bytes()));
  for (const char* length : {"0", "", "400"}) {
    const Tensor w =
        Must(ValueOf(WithLength(External("two.data", "400"), length)));
    EXPECT_EQ(w.dims(), Dims{100});
    EXPECT_EQ(w.DoubleAt(0), data.DoubleAt(100));
  }
  EXPECT_TRUE(Fails(ValueOf(WithLength(External("two.data", "0"), "4")),
                    "takes 400 bytes, but it has 4"));
  EXPECT_TRUE(Fails(ValueOf(WithLength(External("two.data", "404"), "0")),
                    "ends at 800"));
}

TEST(OnnxExternalData, AnEmptyTensorNeedsNoBytes) {
  WriteFile("empty.data", "");
  WriteFile("four.data", "1234");
  for (const char* location : {"empty.data", "four.data", "unwritten.data"}) {
    for (const char* offset : {"0", "4", "4096"}) {
      onnx::Tensor tensor = External(location, offset);
      tensor.add_dims(0);
      EXPECT_EQ(Must(ValueOf(tensor)).dims(), (Dims{100, 0}));
      EXPECT_EQ(Must(ValueOf(WithLength(tensor, "0"))).dims(), (Dims{100, 0}));
    }
  }
}

TEST(OnnxExternalData, ASparseTensorMayHaveNoValues) {
  onnx::Graph graph = GraphOf({}, {}, "w");
  onnx::SparseTensor& sparse = *graph.add_sparse_initializer();
  sparse.add_dims(2);
  *sparse.mutable_values() = WithLength(External("unwritten.data", "64"), "0");
  sparse.mutable_values()->set_dims(0, 0);
  EXPECT_THAT(Elements(Must(ValueIn(graph))), ElementsAre(0, 0));
  sparse.add_dims(0);
  EXPECT_EQ(Must(ValueIn(graph)).dims(), (Dims{2, 0}));
}

TEST(OnnxExternalData, RefusesWhatIsNotThere) {
  const std::string path = WriteFile("short.data", std::string(400, '\0'));
  WriteFile("sub/other.data", "");
  EXPECT_TRUE(Succeeds(ValueOf(External("short.data", "0")).status()));
  EXPECT_TRUE(Fails(ValueOf(External(path, "0")), "relative path"));
  EXPECT_TRUE(
      Fails(ValueOf(External("sub/../short.data", "0")), "relative path"));
  EXPECT_TRUE(Fails(ValueOf(External("short.data", "4")), "ends at 400"));
  EXPECT_TRUE(Fails(ValueOf(External("short.data", "-4")), "count of bytes"));
  EXPECT_TRUE(Fails(ValueOf(External("gone.data", "0")),
                    "external data \"gone.data\": cannot open"));
}

}  // namespace
}  // namespace tarn::test
