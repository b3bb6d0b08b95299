#include <cmath>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"
#include "tools/files/conversion.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/tensor_proto.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

Tensor Counting(DType dtype) {
  std::vector<double> values(24);
  std::iota(values.begin(), values.end(), 0);
  return MakeTensor(dtype, {2, 3, 4}, values);
}

std::string NpyWith(absl::string_view dictionary, absl::string_view elements) {
  return absl::StrCat(
      "\x93NUMPY", std::string{1, 0, static_cast<char>(dictionary.size()), 0},
      dictionary, elements);
}

TEST(Npy, ReadsWhatNumPyWrites) {
  const std::pair<const char*, DType> kFiles[] = {
      {"f32.npy", DType::kF32},
      {"f64_big_endian.npy", DType::kF64},
      {"i16_fortran.npy", DType::kI16},
      {"version2.npy", DType::kF16},
      {"version3.npy", DType::kF16}};
  for (const auto& [name, dtype] : kFiles) {
    EXPECT_TRUE(Close(Must(DecodeNpy(Sample(name))), Counting(dtype), 0))
        << name;
  }
}

TEST(Npy, WritesWhatNumPyWrites) {
  EXPECT_EQ(EncodeNpy(Counting(DType::kF32)), Sample("f32.npy"));
}

TEST(Npy, KeepsEveryTypeAndShape) {
  for (int i = 0; i <= static_cast<int>(DType::kBool); ++i) {
    const auto dtype = static_cast<DType>(i);
    for (const Dims& dims : {Dims{}, Dims{5}, Dims{2, 0, 3}, Dims{2, 3}}) {
      const Tensor tensor = RandomTensor(dtype, dims, i);
      const Tensor read = Must(DecodeNpy(EncodeNpy(tensor)));
      EXPECT_EQ(read.dtype(), dtype == DType::kBF16 ? DType::kF32 : dtype);
      EXPECT_EQ(read.dims(), dims);
      EXPECT_EQ(Elements(read), Elements(tensor));
    }
  }
}

TEST(Npy, ReadsOtherWritersHeaders) {
  const Tensor tensor = Must(DecodeNpy(NpyWith(
      R"({"shape":(2L,),"fortran_order":False,"descr":"b1"})", "\x01\x07")));
  EXPECT_TRUE(Close(tensor, MakeTensor(DType::kBool, {2}, {1, 1}), 0));
}

TEST(Npy, RoundsLongDoubles) {
  if (sizeof(long double) != 16) GTEST_SKIP() << "NumPy has no f16 here";
  const auto decode = [](long double value) {
    std::string bytes(sizeof(value), '\0');
    std::memcpy(bytes.data(), &value, sizeof(value));
    return DecodeNpy(NpyWith(
        "{'descr': '<f16', 'fortran_order': False, 'shape': ()}", bytes));
  };
  EXPECT_EQ(Must(decode(0.1L)).DoubleAt(0), 0.1);
  EXPECT_TRUE(Fails(decode(1e400L), "f64 cannot hold"));
}

TEST(Npy, RefusesWhatIsNoTensor) {
  EXPECT_TRUE(Fails(DecodeNpy(Sample("complex.npy")), "type is \"<c8\""));
  EXPECT_TRUE(Fails(DecodeNpy(Sample("records.npy")), "records"));
  EXPECT_TRUE(Fails(DecodeNpy(Sample("f32.npy") + Sample("f32.npy")),
                    "more than one array"));
  const auto with_shape = [](absl::string_view shape) {
    return DecodeNpy(NpyWith(
        absl::StrCat(
            "{'descr': '<f4', 'fortran_order': False, 'shape': ", shape, "}"),
        ""));
  };
  EXPECT_TRUE(Fails(with_shape("(-1,)"), "not a tuple of sizes"));
  EXPECT_TRUE(Fails(with_shape("(1000000000000,)"),
                    "takes 4000000000000 bytes, but 0"));
  EXPECT_FALSE(with_shape("(4294967296, 4294967296)").ok());
}

TEST(Npy, RefusesEveryCutOffFile) {
  const std::string bytes = Sample("f32.npy");
  for (size_t size = 6; size < bytes.size(); ++size) {
    EXPECT_TRUE(Fails(DecodeNpy(bytes.substr(0, size)), "cut off")) << size;
  }
}

TEST(Npz, ReadsCompressedArraysOneByOne) {
  const std::string bytes = Sample("compressed.npz");
  const NpzReader archive = Must(NpzReader::Open(bytes));
  ASSERT_THAT(archive.names(), ElementsAre("a/b:0=c", "é.npy", "text"));
  EXPECT_TRUE(Close(Must(archive.Read(0)), Counting(DType::kU8), 0));
  EXPECT_TRUE(
      Close(Must(archive.Read(1)), MakeTensor(DType::kBool, {}, {1}), 0));
  EXPECT_TRUE(Fails(archive.Read(2), "array \"text\": the array's type"));
}

TEST(Npz, ReadsZip64) {
  EXPECT_TRUE(
      Close(ArrayIn(SamplePath("zip64.npz"), "x"), Counting(DType::kI64), 0));
}

TEST(Npz, ReadsTheRecordsOfLargeArchives) {
  EXPECT_TRUE(Close(ArrayIn(SamplePath("zip64_directory.npz"), "x"),
                    Counting(DType::kI64), 0));
}

TEST(Npz, SurvivesAnyChangeToZip64Records) {
  const std::string good = Sample("zip64_directory.npz");
  for (size_t i = 0; i < good.size(); ++i) {
    EXPECT_FALSE(NpzReader::Open(good.substr(0, i)).ok()) << i;
    for (const char byte : {'\0', '\x7f', '\xff'}) {
      std::string bytes = good;
      bytes[i] = byte;
      const absl::StatusOr<NpzReader> archive = NpzReader::Open(bytes);
      if (!archive.ok() || archive->names().size() != 2) continue;
      const absl::StatusOr<Tensor> tensor = archive->Read(1);
      EXPECT_TRUE(!tensor.ok() || Close(*tensor, Counting(DType::kI64), 0))
          << i;
    }
  }
}

TEST(Npz, KeepsOpaqueNames) {
  std::vector<NamedTensor> tensors;
  for (const char* name :
       {"/a/../b", "x:0", "k=v", "folder/", "名前", "y.npy", ""}) {
    tensors.push_back({name, RandomTensor(DType::kF32, {3}, tensors.size())});
  }
  const std::string bytes = Must(EncodeNpz(tensors));
  const NpzReader archive = Must(NpzReader::Open(bytes));
  ASSERT_EQ(archive.names().size(), tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    EXPECT_EQ(archive.names()[i], tensors[i].name);
    EXPECT_TRUE(Close(Must(archive.Read(i)), tensors[i].tensor, 0));
  }
}

TEST(Npz, NeverMisreadsADamagedFile) {
  const std::string good = Sample("zip64.npz");
  EXPECT_TRUE(
      Fails(NpzReader::Open(good.substr(0, good.size() / 2)), "cut off"));
  for (size_t i = 0; i < good.size(); ++i) {
    std::string bytes = good;
    bytes[i] ^= 0x10;
    const absl::StatusOr<NpzReader> archive = NpzReader::Open(bytes);
    if (!archive.ok() || archive->names().empty()) continue;
    const absl::StatusOr<Tensor> tensor = archive->Read(0);
    EXPECT_TRUE(!tensor.ok() || Close(*tensor, Counting(DType::kI64), 0)) << i;
  }
}

TEST(Npz, RefusesToInflatePastTheLimit) {
  const std::string bytes = Sample("compressed.npz");
  EXPECT_TRUE(Fails(NpzReader::Open(bytes, {.max_inflated_bytes = 200}),
                    "(the limit max_inflated_bytes)"));
  EXPECT_TRUE(
      NpzReader::Open(Sample("zip64.npz"), {.max_inflated_bytes = 0}).ok());
}

TEST(Npz, NamesAnArchiveOfSomethingElse) {
  EXPECT_TRUE(Fails(NpzReader::Open(Sample("checkpoint.foreign")),
                    "a PyTorch checkpoint; save the tensors with numpy.savez"));
}

TEST(Npz, MayBeEmpty) {
  const std::string bytes = Must(EncodeNpz({}));
  EXPECT_THAT(Must(NpzReader::Open(bytes)).names(), ElementsAre());
}

TEST(TensorProto, ReadsWhatOnnxWrites) {
  const NamedTensor raw = Must(DecodeTensorProto(Sample("raw.pb")));
  EXPECT_EQ(raw.name, "x");
  EXPECT_TRUE(Close(raw.tensor, Counting(DType::kF32), 0));
  EXPECT_TRUE(Close(Must(DecodeTensorProto(Sample("scalar.pb"))).tensor,
                    MakeTensor(DType::kI64, {}, {-7}), 0));
}

TEST(TensorProto, IsToldFromOtherFiles) {
  EXPECT_TRUE(IsTensorProto(Sample("raw.pb")));
  EXPECT_TRUE(IsTensorProto(Sample("scalar.pb")));
  for (const char* name :
       {"negate.onnx", "f32.npy", "rgb.png", "gif.foreign"}) {
    EXPECT_FALSE(IsTensorProto(Sample(name))) << name;
  }
}

TEST(TensorProto, RefusesEveryCutOffFile) {
  const std::string bytes = Sample("raw.pb");
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeTensorProto(bytes.substr(0, size)).ok()) << size;
  }
}

TEST(Convert, TakesAnyFloatWidth) {
  constexpr DType kFloats[] = {DType::kF16, DType::kBF16, DType::kF32,
                               DType::kF64};
  const std::vector<double> values = {-1.5, 256, INFINITY, NAN};
  for (const DType from : kFloats) {
    for (const DType to : kFloats) {
      EXPECT_TRUE(Close(Must(Convert(MakeTensor(from, {4}, values), to)),
                        MakeTensor(to, {4}, values), 0));
    }
  }
  EXPECT_TRUE(Fails(Convert(F32({1}, {70000}), DType::kF16),
                    "70000, which f16 cannot hold"));
}

TEST(Convert, KeepsValues) {
  EXPECT_TRUE(
      Close(Must(Convert(MakeTensor(DType::kF64, {3}, {0.1, INFINITY, NAN}),
                         DType::kF32)),
            F32({3}, {0.1, INFINITY, NAN}), 0));
  EXPECT_TRUE(Close(Must(Convert(I64({-128, 127}), DType::kI8)),
                    MakeTensor(DType::kI8, {2}, {-128, 127}), 0));
}

TEST(Convert, RefusesToChangeValues) {
  EXPECT_TRUE(Fails(Convert(I64({0, 128}), DType::kI8),
                    "element 1 is 128, which i8 cannot hold"));
  EXPECT_TRUE(Fails(Convert(I64({-1}), DType::kU64), "element 0 is -1"));
  EXPECT_TRUE(Fails(Convert(MakeTensor(DType::kF64, {1}, {1e39}), DType::kF32),
                    "1e+39"));
  EXPECT_TRUE(
      Fails(Convert(I64({1}), DType::kF32), "i64 is not converted to f32"));
  EXPECT_TRUE(Fails(Convert(F32({1}, {1}), DType::kI32),
                    "f32 is not converted to i32"));
}

}  // namespace
}  // namespace tarn::test
