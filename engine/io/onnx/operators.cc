#include "engine/io/onnx/operators.h"

#include <optional>
#include <vector>

#include "engine/base/status.h"
#include "engine/io/onnx/sequences.h"

namespace tarn {
namespace {

absl::StatusOr<Tensor> ConstantValue(OnnxNode& node) {
  for (const char* name : {"value", "sparse_value"}) {
    if (std::optional<Tensor> value = node.TensorValue(name)) return *value;
  }
  if (node.Has("value_float")) {
    return Tensor::Of<float>({}, {node.Float("value_float", 0)});
  }
  if (node.Has("value_int")) {
    return Tensor::Of<int64_t>({}, {node.Int("value_int", 0)});
  }
  if (node.Has("value_floats")) {
    const std::vector<float> values = node.Floats("value_floats");
    return Tensor::Of<float>({std::ssize(values)}, values);
  }
  if (node.Has("value_ints")) {
    const Dims values = node.Ints("value_ints");
    return Tensor::Of<int64_t>({std::ssize(values)}, values);
  }
  return Unsupported("it has no numeric value");
}

absl::StatusOr<Vars> ImportConstant(OnnxNode& node) {
  return Vars{node.builder().Constant(ConstantValue(node))};
}

constexpr OnnxMapping kConstant = {"Constant", 0, 0, ImportConstant};

}  // namespace

absl::string_view DomainOf(const std::string& domain) {
  return domain == "ai.onnx" ? absl::string_view() : domain;
}

bool IsStandard(const onnx::Node& node, absl::string_view op_type) {
  return node.op_type() == op_type && DomainOf(node.domain()).empty();
}

std::string QualifiedName(const onnx::Node& node) {
  if (DomainOf(node.domain()).empty()) return node.op_type();
  return absl::StrCat(node.domain(), ".", node.op_type());
}

OnnxOperators::OnnxOperators(const onnx::Model& model,
                             absl::Span<const OnnxMapping> mappings) {
  mappings_.reserve(mappings.size() + 1);
  mappings_[{kConstant.domain, kConstant.op_type}] = &kConstant;
  for (const OnnxMapping& mapping : mappings) {
    mappings_.try_emplace({mapping.domain, mapping.op_type}, &mapping);
  }
  for (const onnx::Function& function : model.functions()) {
    functions_[{DomainOf(function.domain()), function.name(),
                function.overload()}] = &function;
  }
}

bool OnnxOperators::Knows(const onnx::Node& node) const {
  return IsStandard(node, "If") || IsStandard(node, "Loop") ||
         IsStandard(node, "Scan") || IsStandard(node, "SequenceMap") ||
         IsSequenceOperator(node) || FindFunction(node) != nullptr ||
         FindMapping(node) != nullptr;
}

const onnx::Function* OnnxOperators::FindFunction(
    const onnx::Node& node) const {
  if (functions_.empty()) return nullptr;
  const auto entry = functions_.find(
      FunctionKey{DomainOf(node.domain()), node.op_type(), node.overload()});
  return entry == functions_.end() ? nullptr : entry->second;
}

const OnnxMapping* OnnxOperators::FindMapping(const onnx::Node& node) const {
  if (node.domain() == kTarnOnnxDomain) return nullptr;
  return FindMapping(DomainOf(node.domain()), node.op_type());
}

const OnnxMapping* OnnxOperators::FindMapping(absl::string_view domain,
                                              absl::string_view op_type) const {
  const auto entry = mappings_.find(MappingKey(domain, op_type));
  return entry == mappings_.end() ? nullptr : entry->second;
}

}  // namespace tarn
