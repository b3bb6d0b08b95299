#include "engine/io/onnx/file.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "engine/io/foreign_file.h"

namespace tarn {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

// What the first pass does with a field of wire type kBytes.
enum class Role : uint8_t {
  kCopied,
  kDropped,
  kElements,
  // Messages that may hold tensors.
  kModel,
  kFunction,
  kGraph,
  kNode,
  kAttribute,
  kSparseTensor,
  kTensor,
};

struct Rule {
  Role message;
  uint64_t field;
  Role role;
};

constexpr Rule kRules[] = {
    {Role::kNode, onnx::Node::kAttributeFieldNumber, Role::kAttribute},
    // Documentation and metadata: in PyTorch's files, most of a node.
    {Role::kNode, 6, Role::kDropped},
    {Role::kNode, 9, Role::kDropped},
    {Role::kGraph, onnx::Graph::kNodeFieldNumber, Role::kNode},
    {Role::kGraph, onnx::Graph::kInitializerFieldNumber, Role::kTensor},
    {Role::kGraph, onnx::Graph::kSparseInitializerFieldNumber,
     Role::kSparseTensor},
    {Role::kAttribute, onnx::Attribute::kTFieldNumber, Role::kTensor},
    {Role::kAttribute, onnx::Attribute::kGFieldNumber, Role::kGraph},
    {Role::kAttribute, onnx::Attribute::kSparseTensorFieldNumber,
     Role::kSparseTensor},
    {Role::kTensor, onnx::Tensor::kRawDataFieldNumber, Role::kElements},
    // Packed floats are laid out just as raw data is.
    {Role::kTensor, onnx::Tensor::kFloatDataFieldNumber, Role::kElements},
    {Role::kTensor, onnx::Tensor::kDoubleDataFieldNumber, Role::kElements},
    {Role::kSparseTensor, onnx::SparseTensor::kValuesFieldNumber,
     Role::kTensor},
    {Role::kSparseTensor, onnx::SparseTensor::kIndicesFieldNumber,
     Role::kTensor},
    {Role::kModel, onnx::Model::kGraphFieldNumber, Role::kGraph},
    {Role::kModel, onnx::Model::kFunctionsFieldNumber, Role::kFunction},
    {Role::kModel, 20, Role::kDropped},  // Graphs for training.
    {Role::kFunction, onnx::Function::kNodeFieldNumber, Role::kNode},
    {Role::kFunction, onnx::Function::kAttributeProtoFieldNumber,
     Role::kAttribute},
};

Role RoleOf(Role message, uint64_t field) {
  for (const Rule& rule : kRules) {
    if (rule.message == message && rule.field == field) return rule.role;
  }
  return Role::kCopied;
}

std::optional<uint64_t> TakeVarint(absl::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// How many bytes of a field are left once its tag and any varint are taken.
std::optional<uint64_t> TakePayloadSize(uint64_t tag, absl::string_view& rest) {
  switch (tag & 7) {
    case kVarint:
      return TakeVarint(rest) ? std::optional<uint64_t>(0) : std::nullopt;
    case kFixed64:
      return 8;
    case kBytes:
      return TakeVarint(rest);
    case kFixed32:
      return 4;
    default:
      return std::nullopt;
  }
}

class Slimmer {
 public:
  Slimmer(absl::string_view file, const Limits& limits)
      : file_(file),
        max_nesting_(
            std::clamp<int64_t>(limits.max_graph_nesting, 0, INT16_MAX)) {}

  absl::Status Parse(Role role, google::protobuf::MessageLite& message) {
    TARN_RETURN_IF_ERROR(AppendMessage(role, file_, /*graphs_around=*/0));
    if (slim_.size() > INT32_MAX) {
      return Unsupported("the graph takes over 2 GB without its weights");
    }
    google::protobuf::io::CodedInputStream stream(
        reinterpret_cast<const uint8_t*>(slim_.data()),
        static_cast<int>(slim_.size()));
    // A graph lies in an attribute, in a node, in a graph.
    stream.SetRecursionLimit(static_cast<int>(3 * max_nesting_) + kOtherLevels);
    if (!message.ParseFromCodedStream(&stream) ||
        !stream.ConsumedEntireMessage()) {
      return Invalid("the file is damaged: it breaks protobuf's wire format");
    }
    return absl::OkStatus();
  }

 private:
  // Protobuf accepts a padded length, so one can be filled in afterwards.
  static constexpr int kLengthBytes = 5;
  static constexpr int kOtherLevels = 28;

  absl::Status AppendMessage(Role message, absl::string_view rest,
                             int graphs_around) {
    if (message == Role::kGraph && graphs_around++ > max_nesting_) {
      return PastLimit("max_graph_nesting", "graphs are nested more than ",
                       max_nesting_, " deep");
    }
    while (!rest.empty()) {
      const char* start = rest.data();
      const uint64_t tag = TakeVarint(rest).value_or(0);
      const uint64_t field = tag >> 3;
      const std::optional<uint64_t> size = TakePayloadSize(tag, rest);
      if (field == 0 || !size || *size > rest.size()) {
        return Broken(message, start, rest, size.value_or(0));
      }
      const absl::string_view payload = rest.substr(0, *size);
      rest.remove_prefix(*size);
      if (field >= onnx::Tensor::kMappedOffsetFieldNumber) continue;

      const Role role =
          (tag & 7) == kBytes ? RoleOf(message, field) : Role::kCopied;
      if (role == Role::kCopied) {
        slim_.append(start, rest.data() - start);
      } else if (role == Role::kElements) {
        AppendExtent(payload);
      } else if (role != Role::kDropped) {
        AppendVarint(tag);
        const size_t length_at = slim_.size();
        slim_.append(kLengthBytes, '\0');
        TARN_RETURN_IF_ERROR(AppendMessage(role, payload, graphs_around));
        FillInLength(length_at);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Broken(Role message, const char* start, absl::string_view rest,
                      uint64_t size) const {
    if (message == Role::kModel && size > rest.size()) {
      return Invalid("the file is cut off: it has ", file_.size(),
                     " bytes, and at least ", size - rest.size(),
                     " more are missing");
    }
    return Invalid("the file is damaged or cut off at byte ",
                   start - file_.data());
  }

  void AppendVarint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      slim_.push_back(static_cast<char>(value | 0x80));
    }
    slim_.push_back(static_cast<char>(value));
  }

  void AppendExtent(absl::string_view elements) {
    if (elements.empty()) return;
    AppendVarint(onnx::Tensor::kMappedOffsetFieldNumber << 3 | kVarint);
    AppendVarint(elements.data() - file_.data());
    AppendVarint(onnx::Tensor::kMappedLengthFieldNumber << 3 | kVarint);
    AppendVarint(elements.size());
  }

  void FillInLength(size_t at) {
    uint64_t length = slim_.size() - at - kLengthBytes;
    for (int i = 0; i < kLengthBytes; ++i, length >>= 7) {
      const int more = i + 1 < kLengthBytes ? 0x80 : 0;
      slim_[at + i] = static_cast<char>((length & 0x7f) | more);
    }
  }

  absl::string_view file_;
  int64_t max_nesting_;
  std::string slim_;
};

}  // namespace

absl::Status ParseOnnx(const Buffer& file, onnx::Model& model,
                       const Limits& limits) {
  const absl::string_view contents = file.chars();
  if (contents.empty()) return Invalid("the file is empty");
  absl::Status status = Slimmer(contents, limits).Parse(Role::kModel, model);
  if (status.ok() && model.has_graph()) return status;

  if (const auto description = DescribeForeignFile(contents)) {
    return Invalid("this is no model that Tarn can read: it is ", *description);
  }
  // Every writer puts the IR version first.
  if (contents.front() != (onnx::Model::kIrVersionFieldNumber << 3 | kVarint) &&
      !absl::IsUnimplemented(status) && !absl::IsResourceExhausted(status)) {
    return Invalid("this is no model that Tarn can read");
  }
  TARN_RETURN_IF_ERROR(status);
  return Invalid("the file holds no graph: it is cut off, or not a model");
}

absl::Status ParseOnnx(const Buffer& file, onnx::Tensor& tensor) {
  return Slimmer(file.chars(), Limits()).Parse(Role::kTensor, tensor);
}

}  // namespace tarn
