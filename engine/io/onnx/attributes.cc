#include "engine/io/onnx/attributes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

using Type = OnnxAttributeType;

constexpr const char* kTypeNames[] = {"",
                                      "a float",
                                      "an integer",
                                      "a string",
                                      "a tensor",
                                      "",
                                      "a list of floats",
                                      "a list of integers",
                                      "a list of strings"};

// The oldest files do not state an attribute's type.
bool IsOfType(const onnx::Attribute& attribute, Type type) {
  // clang-format off
  switch (type) {
    case Type::kTensor:  return attribute.has_t() || attribute.has_sparse_tensor();
    case Type::kFloat:   if (attribute.has_f()) return true; break;
    case Type::kInt:     if (attribute.has_i()) return true; break;
    case Type::kString:  if (attribute.has_s()) return true; break;
    case Type::kFloats:  if (attribute.floats_size() > 0) return true; break;
    case Type::kInts:    if (attribute.ints_size() > 0) return true; break;
    case Type::kStrings: if (attribute.strings_size() > 0) return true; break;
  }
  // clang-format on
  return attribute.type() == static_cast<int>(type);
}

// Hints to a runtime and notes of a tool, which change no result.
bool IsIgnorable(absl::string_view name) {
  return name == "consumed_inputs" || absl::StartsWith(name, "__");
}

}  // namespace

const onnx::Attribute* FindAttribute(const OnnxAttributes& attributes,
                                     absl::string_view name) {
  const auto found = std::ranges::find(attributes, name, &OnnxAttribute::name);
  return found == attributes.end() ? nullptr : found->value;
}

OnnxAttributes ResolveAttributes(const onnx::Node& node,
                                 const OnnxAttributes& of_call) {
  OnnxAttributes attributes;
  attributes.reserve(node.attribute_size());
  for (const onnx::Attribute& attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty()) {
      attributes.push_back({attribute.name(), &attribute});
      continue;
    }
    for (const OnnxAttribute& passed : of_call) {
      if (passed.name != attribute.ref_attr_name()) continue;
      attributes.push_back({attribute.name(), passed.value});
      break;
    }
  }
  return attributes;
}

absl::StatusOr<Vars> ParsedOnnxNode::Import(const OnnxMapping& mapping) {
  while (!parts_.inputs.empty() && parts_.inputs.back() == nullptr) {
    parts_.inputs.pop_back();
  }
  TARN_RETURN_IF_ERROR(CheckInputs(mapping));
  absl::StatusOr<Vars> outputs = mapping.import(*this);
  // A misread attribute is the cause of whatever went wrong after it.
  TARN_RETURN_IF_ERROR(status_);
  TARN_RETURN_IF_ERROR(parts_.builder.status());
  TARN_RETURN_IF_ERROR(outputs.status());
  for (const OnnxAttribute& attribute : parts_.attributes) {
    if (attribute.was_read || IsIgnorable(attribute.name)) continue;
    return Unsupported("attribute ", Quote(attribute.name),
                       " is not supported at opset ", opset());
  }
  return outputs;
}

absl::Status ParsedOnnxNode::CheckInputs(const OnnxMapping& mapping) const {
  if (std::ssize(inputs()) > mapping.max_inputs) {
    return Invalid("it has ", inputs().size(), " inputs, but takes at most ",
                   mapping.max_inputs);
  }
  for (int i = 0; i < mapping.min_inputs; ++i) {
    if (input(i) != nullptr) continue;
    return Invalid("it needs ", mapping.min_inputs, " inputs, but input ", i,
                   " is missing");
  }
  return absl::OkStatus();
}

bool ParsedOnnxNode::HasOutput(int index) const {
  return index < output_count() && !parts_.proto.output(index).empty();
}

const onnx::Attribute* ParsedOnnxNode::Find(absl::string_view name) {
  const onnx::Attribute* found = nullptr;
  for (OnnxAttribute& attribute : parts_.attributes) {
    if (attribute.name != name) continue;
    if (found != nullptr) {
      status_.Update(Invalid("attribute ", Quote(name), " is given twice"));
    }
    attribute.was_read = true;
    found = attribute.value;
  }
  return found;
}

const onnx::Attribute* ParsedOnnxNode::Find(absl::string_view name, Type type) {
  const onnx::Attribute* found = Find(name);
  if (found == nullptr || IsOfType(*found, type)) return found;
  status_.Update(Invalid("attribute ", Quote(name), " must be ",
                         kTypeNames[static_cast<int>(type)]));
  return nullptr;
}

bool ParsedOnnxNode::Has(absl::string_view name) {
  return Find(name) != nullptr;
}

int64_t ParsedOnnxNode::Int(absl::string_view name, int64_t fallback) {
  const onnx::Attribute* found = Find(name, Type::kInt);
  return found == nullptr ? fallback : found->i();
}

float ParsedOnnxNode::Float(absl::string_view name, float fallback) {
  const onnx::Attribute* found = Find(name, Type::kFloat);
  return found == nullptr ? fallback : found->f();
}

std::string ParsedOnnxNode::String(absl::string_view name,
                                   absl::string_view fallback) {
  const onnx::Attribute* found = Find(name, Type::kString);
  return found == nullptr ? std::string(fallback) : found->s();
}

Dims ParsedOnnxNode::Ints(absl::string_view name) {
  const onnx::Attribute* found = Find(name, Type::kInts);
  if (found == nullptr) return {};
  return {found->ints().begin(), found->ints().end()};
}

std::vector<float> ParsedOnnxNode::Floats(absl::string_view name) {
  const onnx::Attribute* found = Find(name, Type::kFloats);
  if (found == nullptr) return {};
  return {found->floats().begin(), found->floats().end()};
}

std::vector<std::string> ParsedOnnxNode::Strings(absl::string_view name) {
  const onnx::Attribute* found = Find(name, Type::kStrings);
  if (found == nullptr) return {};
  return {found->strings().begin(), found->strings().end()};
}

std::optional<Tensor> ParsedOnnxNode::TensorValue(absl::string_view name) {
  const onnx::Attribute* found = Find(name, Type::kTensor);
  if (found == nullptr) return std::nullopt;
  absl::StatusOr<Tensor> tensor =
      found->has_t() ? parts_.tensors.Read(found->t())
                     : parts_.tensors.Read(found->sparse_tensor());
  if (tensor.ok()) return *std::move(tensor);
  status_.Update(WithContext(tensor.status(), "attribute " + Quote(name)));
  return std::nullopt;
}

int ParsedOnnxNode::ChoiceIndex(absl::string_view name, int fallback,
                                absl::Span<const char* const> spellings) {
  const onnx::Attribute* found = Find(name, Type::kString);
  if (found == nullptr) return fallback;
  for (int i = 0; i < std::ssize(spellings); ++i) {
    if (found->s() == spellings[i]) return i;
  }
  status_.Update(Unsupported("attribute ", Quote(name), " is ",
                             Quote(found->s()), ", but must be one of ",
                             absl::StrJoin(spellings, ", ")));
  return fallback;
}

}  // namespace tarn
