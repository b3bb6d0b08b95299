#include "tools/files/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/arithmetic.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x93NUMPY";

constexpr std::pair<DType, absl::string_view> kTypeCodes[] = {
    {DType::kF16, "f2"}, {DType::kF32, "f4"}, {DType::kF64, "f8"},
    {DType::kI8, "i1"},  {DType::kI16, "i2"}, {DType::kI32, "i4"},
    {DType::kI64, "i8"}, {DType::kU8, "u1"},  {DType::kU16, "u2"},
    {DType::kU32, "u4"}, {DType::kU64, "u8"}, {DType::kBool, "b1"}};

struct Header {
  DType dtype = DType::kF32;
  bool long_double = false;  // Then `dtype` is f64, which it is rounded to.
  bool big_endian = false;
  bool fortran_order = false;
  Dims dims;
};

// Takes everything up to the elements off `bytes`, and returns the dictionary.
absl::StatusOr<absl::string_view> ConsumeDictionary(absl::string_view& bytes) {
  absl::Status cut_off = Invalid("the .npy header is cut off");
  if (!absl::ConsumePrefix(&bytes, kMagic)) {
    return Invalid("it is not in the .npy format");
  }
  if (bytes.empty()) return cut_off;
  const int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3)
    return Unsupported("the .npy format version is ", version,
                       "; Tarn reads 1 to 3");

  const size_t length_bytes = version == 1 ? 2 : 4;
  if (bytes.size() < 2 + length_bytes) return cut_off;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 2, length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (bytes.size() < length) return cut_off;
  const absl::string_view dictionary = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return dictionary;
}

// The rest of the dictionary, from where the value of `key` starts.
absl::StatusOr<absl::string_view> FindValue(absl::string_view dictionary,
                                            absl::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == dictionary.npos) {
    return Invalid("the .npy header has no '", key, "'");
  }
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::Status ParseType(absl::string_view value, Header& header) {
  if (!absl::ConsumePrefix(&value, "'") && !absl::ConsumePrefix(&value, "\"")) {
    return Unsupported("the array holds records; a tensor holds plain numbers");
  }
  const absl::string_view type = value.substr(0, value.find_first_of("'\""));
  header.big_endian = absl::StartsWith(type, ">");
  const absl::string_view wanted =
      type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  // The file does not say whose long double it holds. NumPy takes this
  // machine's.
  header.long_double = wanted == "f16" && sizeof(long double) == 16;
  for (const auto& [dtype, code] : kTypeCodes) {
    if (code != (header.long_double ? "f8" : wanted)) continue;
    header.dtype = dtype;
    return absl::OkStatus();
  }
  return Unsupported("the array's type is ", Quote(type.substr(0, 32)),
                     "; a tensor holds floats, integers or booleans");
}

absl::StatusOr<Dims> ParseShape(absl::string_view value) {
  absl::Status malformed =
      Invalid("the .npy header's shape is not a tuple of sizes");
  if (!absl::ConsumePrefix(&value, "(") || !absl::StrContains(value, ')')) {
    return malformed;
  }
  Dims dims;
  for (absl::string_view size : absl::StrSplit(value.substr(0, value.find(')')),
                                               ',', absl::SkipWhitespace())) {
    // Python 2 wrote long integers as "3L".
    size = absl::StripSuffix(absl::StripAsciiWhitespace(size), "L");
    if (!absl::SimpleAtoi(size, &dims.emplace_back()) || dims.back() < 0) {
      return malformed;
    }
  }
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return dims;
}

absl::StatusOr<Header> ConsumeHeader(absl::string_view& bytes) {
  TARN_ASSIGN_OR_RETURN(const absl::string_view dictionary,
                        ConsumeDictionary(bytes));
  TARN_ASSIGN_OR_RETURN(const absl::string_view type,
                        FindValue(dictionary, "descr"));
  TARN_ASSIGN_OR_RETURN(const absl::string_view order,
                        FindValue(dictionary, "fortran_order"));
  TARN_ASSIGN_OR_RETURN(const absl::string_view shape,
                        FindValue(dictionary, "shape"));
  Header header;
  TARN_RETURN_IF_ERROR(ParseType(type, header));
  TARN_ASSIGN_OR_RETURN(header.dims, ParseShape(shape));
  header.fortran_order = absl::StartsWith(order, "True");
  if (!header.fortran_order && !absl::StartsWith(order, "False")) {
    return Invalid("the .npy header's fortran_order is neither True nor False");
  }
  return header;
}

// In Fortran order the first axis is the innermost.
void CopyFromFortranOrder(absl::string_view from, Tensor& tensor) {
  const int64_t width = SizeOf(tensor.dtype());
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    int64_t rest = i;
    int64_t position = 0;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
      const int64_t size = tensor.dims()[axis];
      position = position * size + rest % size;
      rest /= size;
    }
    from.copy(tensor.mutable_data<char>() + i * width, width, position * width);
  }
}

// Returns the elements as f64, in this machine's byte order.
absl::StatusOr<std::string> RoundLongDoubles(absl::string_view bytes,
                                             bool big_endian) {
  std::string rounded;
  for (size_t i = 0; i < bytes.size(); i += sizeof(long double)) {
    std::array<char, sizeof(long double)> element;
    bytes.copy(element.data(), element.size(), i);
    if (big_endian) std::ranges::reverse(element);
    long double wide = 0;
    std::memcpy(&wide, element.data(), element.size());
    const auto value = static_cast<double>(wide);
    if (std::isfinite(wide) && !std::isfinite(value)) {
      return Invalid("the array holds a long double that f64 cannot hold");
    }
    rounded.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  return rounded;
}

std::string EncodeHeader(DType dtype, DimsView dims) {
  const auto* type = std::ranges::find(
      kTypeCodes, dtype, &std::pair<DType, absl::string_view>::first);
  std::string dictionary = absl::StrCat(
      "{'descr': '", SizeOf(dtype) == 1 ? "|" : "<", type->second,
      "', 'fortran_order': False, 'shape': (", absl::StrJoin(dims, ", "),
      dims.size() == 1 ? "," : "", "), }");
  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr int64_t kPreambleBytes = kMagic.size() + 4;
  const int64_t length =
      RoundUp(kPreambleBytes + std::ssize(dictionary) + 1, 64) - kPreambleBytes;
  dictionary.resize(length - 1, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(length),
                                          static_cast<char>(length >> 8)};
  return absl::StrCat(kMagic, version_and_length, dictionary, "\n");
}

}  // namespace

bool IsNpy(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

absl::StatusOr<Tensor> DecodeNpy(absl::string_view bytes) {
  TARN_ASSIGN_OR_RETURN(Header header, ConsumeHeader(bytes));
  std::string rounded;
  if (header.long_double) {
    if (bytes.size() % sizeof(long double) != 0) {
      return Invalid("the file is cut off within an element");
    }
    TARN_ASSIGN_OR_RETURN(rounded, RoundLongDoubles(bytes, header.big_endian));
    bytes = rounded;
    header.big_endian = false;
  }
  const int64_t width = SizeOf(header.dtype);
  const int64_t needed = ElementCount(header.dims) * width;
  if (std::ssize(bytes) != needed) {
    return Invalid(std::ssize(bytes) < needed
                       ? "the file is cut off: "
                       : "the file holds more than one array: ",
                   ToString(header.dtype, header.dims), " takes ", needed,
                   " bytes, but ", bytes.size(), " follow the header");
  }

  TARN_ASSIGN_OR_RETURN(Tensor tensor,
                        Tensor::Allocate(header.dtype, header.dims));
  char* data = tensor.mutable_data<char>();
  if (header.fortran_order) {
    CopyFromFortranOrder(bytes, tensor);
  } else {
    bytes.copy(data, bytes.size());
  }
  if (header.big_endian) {
    for (int64_t i = 0; i < needed; i += width) {
      std::reverse(data + i, data + i + width);
    }
  }
  if (header.dtype == DType::kBool) {
    for (int64_t i = 0; i < needed; ++i) data[i] = data[i] != 0;
  }
  return tensor;
}

NpyPieces EncodeNpyInPieces(const Tensor& tensor) {
  if (tensor.dtype() != DType::kBF16) {
    return {EncodeHeader(tensor.dtype(), tensor.dims()),
            absl::string_view(tensor.data<char>(), tensor.bytes())};
  }
  std::string bytes = EncodeHeader(DType::kF32, tensor.dims());
  for (const float value :
       absl::MakeSpan(tensor.data<BFloat16>(), tensor.size())) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  return {std::move(bytes)};
}

std::string EncodeNpy(const Tensor& tensor) {
  const auto [head, tail] = EncodeNpyInPieces(tensor);
  return absl::StrCat(head, tail);
}

}  // namespace tarn
