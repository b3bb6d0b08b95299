// The tensors of an ONNX model while it is imported: which name stands for
// which value, and how operators are applied to values.
//
// Operators compute 16-bit floats in f32. So a value of such a type may have
// two vars, a narrow and a wide one, each made from the other when first asked
// for. A chain of operators asks only for wide ones, and so casts nothing.

#ifndef TARN_ENGINE_IO_ONNX_VALUES_H_
#define TARN_ENGINE_IO_ONNX_VALUES_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/graph/builder.h"
#include "engine/io/onnx/attributes.h"
#include "engine/io/onnx/node.h"
#include "engine/io/onnx/operators.h"
#include "engine/io/onnx/tensors.h"
#include "proto/onnx.pb.h"

namespace tarn {

struct OnnxValue {
  // For all but the type, either var will do.
  Var* any() const { return exact != nullptr ? exact : wide; }

  DType dtype = DType::kF32;  // As the model sees it.
  Var* exact = nullptr;       // Of that type.
  Var* wide = nullptr;        // In f32, if that type is a 16-bit float.

  // An initializer is read when first needed: an unused one may be anything.
  const onnx::Tensor* unread = nullptr;
  const onnx::SparseTensor* unread_sparse = nullptr;

  // Only in a lenient import; see DeclaredTensor. No operator may read it.
  std::string foreign_type = {};
  bool is_unpacked = false;  // From an initializer of 2 or 4 bits.
};

// Null stands for an optional tensor that is left out.
using OnnxValueList = std::vector<OnnxValue*>;

// A sequence is no tensor, but a list of them that ends with the import.
struct OnnxSequence {
  OnnxValueList items = {};
  // Those that follow, of one shape and of any number, along its first axis.
  OnnxValue* stack = nullptr;
  // In a loop's body: `items` follow those of this carried sequence.
  int continues = -1;
};

// The names of one graph or function body.
struct OnnxScope {
  absl::flat_hash_map<absl::string_view, OnnxValue*> names;

  // A branch sees the names around it; a function does not.
  OnnxScope* outer = nullptr;

  // Set in a branch that runs only if this turns out to be `taken_if`.
  OnnxValue* condition = nullptr;
  bool taken_if = false;

  absl::flat_hash_map<absl::string_view, OnnxSequence> sequences = {};
};

class OnnxValues {
 public:
  OnnxValues(GraphBuilder& builder, OnnxTensorReader& tensors,
             const OnnxOperators& operators)
      : builder_(builder), tensors_(tensors), operators_(operators) {}

  struct IntAttribute {
    const char* name;
    int64_t value;
  };

  OnnxValue* Add(Var* var);
  // Adds a value of type `dtype`, which `var` has or is the wide form of.
  OnnxValue* AddAs(DType dtype, Var* var);
  OnnxValue* AddNumber(int64_t number);
  absl::Status DefineInitializers(const onnx::Graph& graph, OnnxScope& scope);
  static absl::Status Define(absl::string_view name, OnnxValue* value,
                             OnnxScope& scope);
  // A tensor of unknown type is a failed precondition.
  absl::StatusOr<OnnxValue*> Lookup(absl::string_view name, OnnxScope& scope);

  absl::StatusOr<OnnxValueList> LookupAll(
      const std::vector<absl::string_view>& names, OnnxScope& scope);
  // Nothing if the name is not a sequence's.
  absl::StatusOr<std::optional<OnnxSequence>> FindSequence(
      absl::string_view name, OnnxScope& scope);

  // Applies an operator that the model implies, but does not spell out: one of
  // kTarnOnnxDomain, or else a standard one.
  absl::StatusOr<OnnxValue*> ApplyImplied(
      const char* op_type, const OnnxValueList& inputs,
      absl::Span<const IntAttribute> attributes = {});

  // Appends the vars to compute with.
  absl::Status AppendWide(const OnnxValueList& values, Vars& vars);

  absl::StatusOr<OnnxValueList> Apply(const OnnxMapping& mapping,
                                      const onnx::Node& node, int64_t opset,
                                      OnnxAttributes attributes,
                                      const OnnxValueList& inputs);

  // The result of the branch that `condition` will turn out to pick.
  absl::StatusOr<OnnxValue*> Choose(OnnxValue* condition, OnnxValue* if_true,
                                    OnnxValue* if_false);

  // The var of the type that the model sees.
  absl::StatusOr<Var*> Exact(OnnxValue& value);

 private:
  // The var to compute with.
  absl::StatusOr<Var*> Wide(OnnxValue& value);

  absl::Status ReadInitializer(absl::string_view name, OnnxValue& value);
  absl::StatusOr<OnnxValue*> Guard(OnnxValue& value, const OnnxScope& branch);
  absl::StatusOr<Var*> Cast(Var* var, DType to);

  absl::StatusOr<Var*> ApplyToVars(const char* op_type, Vars inputs,
                                   absl::Span<const IntAttribute> attributes);

  GraphBuilder& builder_;
  OnnxTensorReader& tensors_;
  const OnnxOperators& operators_;
  std::deque<OnnxValue> values_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_VALUES_H_
