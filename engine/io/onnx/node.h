// What an operator family sees of ONNX: one node, without protobuf, and a table
// of functions that turn nodes into Tarn's operators.

#ifndef TARN_ENGINE_IO_ONNX_NODE_H_
#define TARN_ENGINE_IO_ONNX_NODE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/graph/builder.h"

namespace tarn {

class OnnxNode {
 public:
  virtual ~OnnxNode() = default;

  virtual absl::string_view op_type() const = 0;
  // The version of the node's domain that the model imports.
  virtual int64_t opset() const = 0;

  // Keeps nodes, and carries small values (Var::desc.value).
  virtual GraphBuilder& builder() = 0;

  // An optional input that is left out is null; trailing ones are not listed.
  virtual VarsView inputs() const = 0;
  Var* input(int index) const {
    return index < std::ssize(inputs()) ? inputs()[index] : nullptr;
  }

  virtual int output_count() const = 0;
  // Whether the node names this optional output.
  virtual bool HasOutput(int index) const = 0;

  // Attributes. One of the wrong type reads as absent, and fails the import. So
  // does one that the mapping never asks for, as it might change the result.
  virtual bool Has(absl::string_view name) = 0;
  virtual int64_t Int(absl::string_view name, int64_t fallback) = 0;
  virtual float Float(absl::string_view name, float fallback) = 0;
  virtual std::string String(absl::string_view name,
                             absl::string_view fallback) = 0;
  virtual Dims Ints(absl::string_view name) = 0;
  virtual std::vector<float> Floats(absl::string_view name) = 0;
  virtual std::vector<std::string> Strings(absl::string_view name) = 0;
  virtual std::optional<Tensor> TensorValue(absl::string_view name) = 0;

  // The value of `Enum` that a string attribute names, given the spellings of
  // the values in order. Any other string fails the import.
  template <class Enum>
  Enum Choice(absl::string_view name, Enum fallback,
              absl::Span<const char* const> spellings) {
    return static_cast<Enum>(
        ChoiceIndex(name, static_cast<int>(fallback), spellings));
  }

 private:
  virtual int ChoiceIndex(absl::string_view name, int fallback,
                          absl::Span<const char* const> spellings) = 0;
};

// The type for a TensorProto.DataType number, or an error that names it.
absl::StatusOr<DType> DTypeFromOnnx(int64_t data_type);

struct PackedIntegers {
  int64_t bits;
  bool is_signed;
};

// For ONNX's types of 2 and 4 bits, which only an initializer can have.
std::optional<PackedIntegers> PackedOnnxType(int64_t data_type);

// The name for a number that DTypeFromOnnx calls unsupported: "int4".
std::string ForeignOnnxTypeName(int64_t data_type);

// The domain of the operators that the importer itself asks for.
inline constexpr absl::string_view kTarnOnnxDomain = "tarn";

struct OnnxMapping {
  absl::string_view op_type;
  // The importer checks the count, and that the first `min_inputs` are present.
  int min_inputs;
  int max_inputs;
  // Gives the node's outputs in order; one that the node does not name may be
  // null or left off the end. The importer checks the builder's status, and
  // adds the node's name to any error.
  absl::StatusOr<Vars> (*import)(OnnxNode& node);
  absl::string_view domain = "";
  // Unless set, f16 and bf16 inputs arrive widened to f32, and f32 results are
  // narrowed again only where the narrow type can be seen.
  bool takes_half = false;
  // What is not supported, for the list of operators in the manual.
  absl::string_view limits = "";
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_NODE_H_
