#include "ops/composite/onnx_microsoft.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// The outer node as the inner operator's mapping sees it. The outer one still
// keeps account of the attributes, and so refuses those that nobody reads.
class InnerNode final : public OnnxNode {
 public:
  InnerNode(OnnxNode& outer, const InnerOperator& inner, VarsView inputs)
      : outer_(outer), inner_(inner), inputs_(inputs) {}

  absl::string_view op_type() const override { return inner_.op_type; }
  int64_t opset() const override { return inner_.opset; }
  GraphBuilder& builder() override { return outer_.builder(); }
  VarsView inputs() const override { return inputs_; }
  int output_count() const override { return outer_.output_count(); }
  bool HasOutput(int index) const override { return outer_.HasOutput(index); }

  bool Has(absl::string_view name) override {
    return outer_.Has(Prefixed(name));
  }
  int64_t Int(absl::string_view name, int64_t fallback) override {
    return outer_.Int(Prefixed(name), fallback);
  }
  float Float(absl::string_view name, float fallback) override {
    return outer_.Float(Prefixed(name), fallback);
  }
  std::string String(absl::string_view name,
                     absl::string_view fallback) override {
    return outer_.String(Prefixed(name), fallback);
  }
  Dims Ints(absl::string_view name) override {
    return outer_.Ints(Prefixed(name));
  }
  std::vector<float> Floats(absl::string_view name) override {
    return outer_.Floats(Prefixed(name));
  }
  std::vector<std::string> Strings(absl::string_view name) override {
    return outer_.Strings(Prefixed(name));
  }
  std::optional<Tensor> TensorValue(absl::string_view name) override {
    return outer_.TensorValue(Prefixed(name));
  }

 private:
  int ChoiceIndex(absl::string_view name, int fallback,
                  absl::Span<const char* const> spellings) override {
    return outer_.Choice(Prefixed(name), fallback, spellings);
  }

  std::string Prefixed(absl::string_view name) const {
    return absl::StrCat(inner_.attribute_prefix, name);
  }

  OnnxNode& outer_;
  const InnerOperator& inner_;
  VarsView inputs_;
};

}  // namespace

absl::StatusOr<Vars> ImportInner(OnnxNode& outer, const InnerOperator& inner,
                                 VarsView inputs) {
  TARN_RETURN_IF_ERROR(outer.builder().status());
  for (const OnnxMapping& mapping : inner.family) {
    if (mapping.op_type != inner.op_type) continue;
    InnerNode node(outer, inner, inputs);
    return mapping.import(node);
  }
  return Unsupported("it needs the operator ", inner.op_type);
}

absl::Status RequireInput(const OnnxNode& node, int index,
                          absl::string_view name) {
  if (node.input(index) != nullptr) return absl::OkStatus();
  return Invalid("input ", index, ", ", name, ", is missing");
}

}  // namespace tarn
