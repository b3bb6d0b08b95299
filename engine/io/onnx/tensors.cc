#include "engine/io/onnx/tensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "engine/base/arithmetic.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/inference.h"
#include "engine/io/onnx/node.h"

namespace tarn {
namespace {

static_assert(std::endian::native == std::endian::little,
              "raw data is viewed in place");

constexpr int kExternalLocation = 1;

absl::StatusOr<Dims> ReadDims(DimsView dims) {
  if (std::any_of(dims.begin(), dims.end(), [](int64_t d) { return d < 0; })) {
    return Invalid("its shape has a negative size");
  }
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return Dims(dims.begin(), dims.end());
}

absl::StatusOr<Tensor> NormalizedBools(const Tensor& bytes) {
  TARN_ASSIGN_OR_RETURN(Tensor bools,
                        Tensor::Allocate(DType::kBool, bytes.dims()));
  std::transform(bytes.data<uint8_t>(), bytes.data<uint8_t>() + bytes.size(),
                 bools.mutable_data<bool>(), [](uint8_t b) { return b != 0; });
  return bools;
}

absl::StatusOr<Tensor> FromRawBytes(std::shared_ptr<Buffer> buffer,
                                    int64_t offset,
                                    std::optional<int64_t> length, DType dtype,
                                    DimsView dims) {
  const int64_t needed = ElementCount(dims) * SizeOf(dtype);
  if (length && *length != needed) {
    return Invalid(ToString(dtype, dims), " takes ", needed,
                   " bytes, but it has ", *length);
  }
  TARN_ASSIGN_OR_RETURN(Tensor view,
                        Tensor::Within(std::move(buffer), offset, dtype, dims));
  if (dtype == DType::kBool) return NormalizedBools(view);
  // A small tensor that stayed in the file would keep the pages around it.
  constexpr int64_t kMostCopiedBytes = 16 << 10;
  static_assert(kMostCopiedBytes >= kMaxCarriedElements * sizeof(int64_t));
  if (needed > kMostCopiedBytes) return view;
  return Tensor::Copy(dtype, dims, view.data(), needed);
}

// The field that lists elements of type T one by one.
template <class T>
const auto& ListOf(const onnx::Tensor& proto) {
  if constexpr (std::is_same_v<T, float>) {
    return proto.float_data();
  } else if constexpr (std::is_same_v<T, double>) {
    return proto.double_data();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return proto.int64_data();
  } else if constexpr (std::is_unsigned_v<T> && sizeof(T) >= 4) {
    return proto.uint64_data();
  } else {
    return proto.int32_data();
  }
}

template <class T>
absl::StatusOr<Tensor> FromList(const onnx::Tensor& proto, DimsView dims) {
  const auto& list = ListOf<T>(proto);
  if (list.size() != ElementCount(dims)) {
    return Invalid(ToString(kDTypeOf<T>, dims), " takes ", ElementCount(dims),
                   " elements, but it has ", list.size());
  }
  TARN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(kDTypeOf<T>, dims));
  // A 16-bit float is listed as its bits.
  using Stored = std::conditional_t<std::is_class_v<T>, uint16_t, T>;
  std::transform(list.begin(), list.end(), tensor.mutable_data<Stored>(),
                 [](auto element) { return static_cast<Stored>(element); });
  return tensor;
}

// Where a sparse tensor's elements go in the dense one. The indices are either
// those positions already, or a row of coordinates each.
absl::StatusOr<Dims> DensePositions(const Tensor& indices, int64_t count,
                                    DimsView dims) {
  const Dims flat = {ElementCount(dims)};
  if (indices.dims() == Dims{count}) {
    dims = flat;
  } else if (indices.dims() != Dims{count, std::ssize(dims)}) {
    return Invalid("indices of shape ", ToString(indices.dims()),
                   " do not place ", count, " values in ", ToString(dims));
  }
  TARN_ASSIGN_OR_RETURN(const Dims coordinates, indices.ToInts());
  const int64_t* coordinate = coordinates.data();
  Dims positions(count);
  for (int64_t& position : positions) {
    for (const int64_t size : dims) {
      if (*coordinate < 0 || *coordinate >= size) {
        return Invalid("index ", *coordinate, " is not within ", size);
      }
      position = position * size + *coordinate++;
    }
  }
  return positions;
}

}  // namespace

absl::StatusOr<Tensor> OnnxTensorReader::Read(const onnx::Tensor& proto) {
  TARN_ASSIGN_OR_RETURN(const DType dtype, DTypeFromOnnx(proto.data_type()));
  TARN_ASSIGN_OR_RETURN(const Dims dims, ReadDims(proto.dims()));
  return ReadAs(proto, dtype, dims);
}

absl::StatusOr<Tensor> OnnxTensorReader::ReadPacked(const onnx::Tensor& proto,
                                                    int64_t bits) {
  TARN_ASSIGN_OR_RETURN(const Dims dims, ReadDims(proto.dims()));
  return ReadAs(proto, DType::kU8, {CeilDiv(ElementCount(dims) * bits, 8)});
}

absl::StatusOr<Tensor> OnnxTensorReader::ReadAs(const onnx::Tensor& proto,
                                                DType dtype, DimsView dims) {
  if (proto.has_segment()) return Unsupported("segments are not supported");
  if (proto.data_location() == kExternalLocation) {
    return ReadExternal(proto, dtype, dims);
  }
  if (proto.has_mapped_offset()) {
    return FromRawBytes(file_, proto.mapped_offset(), proto.mapped_length(),
                        dtype, dims);
  }
  return VisitDType(dtype,
                    [&]<class T>(T) { return FromList<T>(proto, dims); });
}

absl::StatusOr<Tensor> OnnxTensorReader::Read(const onnx::SparseTensor& proto) {
  TARN_ASSIGN_OR_RETURN(const Dims dims, ReadDims(proto.dims()));
  TARN_ASSIGN_OR_RETURN(const Tensor values, Read(proto.values()));
  Dims positions;
  if (values.size() > 0) {
    TARN_ASSIGN_OR_RETURN(const Tensor indices, Read(proto.indices()));
    TARN_ASSIGN_OR_RETURN(positions,
                          DensePositions(indices, values.size(), dims));
  }
  const int64_t width = SizeOf(values.dtype());
  if (ElementCount(dims) * width > dense_budget_) {
    return PastLimit("max_folded_bytes", "the sparse tensor ",
                     ToString(values.dtype(), dims), " would take more than ",
                     dense_budget_, " bytes");
  }
  dense_budget_ -= ElementCount(dims) * width;
  TARN_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(values.dtype(), dims));
  std::memset(dense.mutable_data(), 0, dense.bytes());
  for (int64_t i = 0; i < values.size(); ++i) {
    std::memcpy(dense.mutable_data() + positions[i] * width,
                values.data() + i * width, width);
  }
  return dense;
}

absl::StatusOr<Tensor> OnnxTensorReader::ReadExternal(const onnx::Tensor& proto,
                                                      DType dtype,
                                                      DimsView dims) {
  std::string location;
  int64_t offset = 0;
  std::optional<int64_t> length;
  for (const onnx::Tensor::Entry& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    if (entry.value().empty()) continue;
    int64_t& number = entry.key() == "offset" ? offset : length.emplace();
    if (!absl::SimpleAtoi(entry.value(), &number) || number < 0) {
      return Invalid("the ", entry.key(), " of its external data is ",
                     Quote(entry.value()), ", not a count of bytes");
    }
  }
  // Writers put 0 for a length that they leave to the shape.
  if (length == 0) length.reset();
  // They need not make a file for a tensor without elements, or reach its
  // offset in one.
  if (ElementCount(dims) == 0 && !length) return Tensor::Allocate(dtype, dims);
  const auto read = [&]() -> absl::StatusOr<Tensor> {
    TARN_ASSIGN_OR_RETURN(auto file, MapExternal(location));
    return FromRawBytes(std::move(file), offset, length, dtype, dims);
  };
  absl::StatusOr<Tensor> tensor = read();
  if (tensor.ok()) return tensor;
  return WithContext(tensor.status(), "external data " + Quote(location));
}

// Judges the location as it is written. Links are followed, since download
// caches keep every file of a model behind one.
absl::StatusOr<std::shared_ptr<Buffer>> OnnxTensorReader::MapExternal(
    const std::string& location) {
  std::shared_ptr<Buffer>& file = external_files_[location];
  if (file != nullptr) return file;

  bool is_beside = !location.empty() && location.front() != '/' &&
                   !absl::StrContains(location, '\0');
  for (const absl::string_view part : absl::StrSplit(location, '/')) {
    is_beside &= part != "..";
  }
  if (!is_beside) {
    return Invalid("the location must be a relative path without \"..\"");
  }
  if (folder_.empty()) {
    return Invalid("the model has no folder in which to look for it");
  }
  TARN_ASSIGN_OR_RETURN(file, Buffer::MapFile(folder_ + "/" + location));
  return file;
}

}  // namespace tarn
