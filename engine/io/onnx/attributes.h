// OnnxNode on top of the parsed messages. It keeps account of the attributes,
// so that none is misread or ignored in silence.

#ifndef TARN_ENGINE_IO_ONNX_ATTRIBUTES_H_
#define TARN_ENGINE_IO_ONNX_ATTRIBUTES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "engine/io/onnx/node.h"
#include "engine/io/onnx/tensors.h"
#include "proto/onnx.pb.h"

namespace tarn {

// The numbers are ONNX's.
enum class OnnxAttributeType : uint8_t {
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
};

// Within a function, the value may be an attribute of the call.
struct OnnxAttribute {
  absl::string_view name;
  const onnx::Attribute* value;
  bool was_read = false;
};
using OnnxAttributes = std::vector<OnnxAttribute>;

// The attributes of `node`, with references resolved against those of the
// function call that it is part of. One to an absent attribute is left out.
OnnxAttributes ResolveAttributes(const onnx::Node& node,
                                 const OnnxAttributes& of_call);

// Null if there is none.
const onnx::Attribute* FindAttribute(const OnnxAttributes& attributes,
                                     absl::string_view name);

class ParsedOnnxNode final : public OnnxNode {
 public:
  struct Parts {
    const onnx::Node& proto;
    int64_t opset;
    Vars inputs;
    OnnxAttributes attributes;
    GraphBuilder& builder;
    OnnxTensorReader& tensors;
  };

  explicit ParsedOnnxNode(Parts parts) : parts_(std::move(parts)) {}

  // Checks the inputs, calls the mapping, and checks what it left behind.
  absl::StatusOr<Vars> Import(const OnnxMapping& mapping);

  absl::string_view op_type() const override { return parts_.proto.op_type(); }
  int64_t opset() const override { return parts_.opset; }
  GraphBuilder& builder() override { return parts_.builder; }
  VarsView inputs() const override { return parts_.inputs; }
  int output_count() const override { return parts_.proto.output_size(); }
  bool HasOutput(int index) const override;

  bool Has(absl::string_view name) override;
  int64_t Int(absl::string_view name, int64_t fallback) override;
  float Float(absl::string_view name, float fallback) override;
  std::string String(absl::string_view name,
                     absl::string_view fallback) override;
  Dims Ints(absl::string_view name) override;
  std::vector<float> Floats(absl::string_view name) override;
  std::vector<std::string> Strings(absl::string_view name) override;
  std::optional<Tensor> TensorValue(absl::string_view name) override;

 private:
  int ChoiceIndex(absl::string_view name, int fallback,
                  absl::Span<const char* const> spellings) override;

  const onnx::Attribute* Find(absl::string_view name);
  const onnx::Attribute* Find(absl::string_view name, OnnxAttributeType type);
  absl::Status CheckInputs(const OnnxMapping& mapping) const;

  Parts parts_;
  absl::Status status_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_ATTRIBUTES_H_
