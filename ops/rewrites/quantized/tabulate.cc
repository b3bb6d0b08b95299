#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/eager.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/quantization/byte_functions.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// Far more than any activation is spelled with.
constexpr int kMaxTabulatedSteps = 64;

absl::StatusOr<Tensor> EveryByte(DType dtype) {
  std::array<uint8_t, Lookup::kEntries> bits;
  std::iota(bits.begin(), bits.end(), 0);
  return Tensor::Copy(dtype, {Lookup::kEntries}, bits.data(), bits.size());
}

absl::StatusOr<Tensor> Evaluate(const Op& op,
                                const std::vector<Tensor>& inputs) {
  TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                        ApplyHook(op, inputs));
  return outputs.front();
}

// Vector loops differ in the last bit from one processor to another. A table
// must not, so floats are computed in f64, and rounded once.
absl::StatusOr<Tensor> EvaluateExactly(const Elemwise& op,
                                       std::vector<Tensor> inputs,
                                       DType result) {
  for (Tensor& input : inputs) {
    if (input.dtype() != DType::kF32) continue;
    TARN_ASSIGN_OR_RETURN(input, Evaluate(Cast{DType::kF64}, {input}));
  }
  TARN_ASSIGN_OR_RETURN(const Tensor wide, Evaluate(op, inputs));
  return Evaluate(Cast{result}, {wide});
}

// Follows an elementwise formula back to the one tensor of bytes that it reads.
class Tabulator {
 public:
  Var* source() const { return source_; }

  // Whether each element of `var` is a function of the matching one of
  // source().
  bool Traces(Var* var) {
    if (--steps_left_ < 0) return false;
    if (var->desc.value) return HasOneElement(var);
    if (IsLeaf(var)) {
      if (source_ == nullptr) source_ = var;
      return source_ == var;
    }
    if (Conversion::Dequantizing(var) || ProducedBy<Lookup>(var) != nullptr) {
      return Traces(var->producer->inputs[0]);
    }
    if (ProducedBy<Elemwise>(var) == nullptr &&
        ProducedBy<Cast>(var) == nullptr) {
      return false;
    }
    return std::ranges::all_of(var->producer->inputs,
                               [this](Var* input) { return Traces(input); });
  }

  // What a var that it has traced holds for each byte.
  static absl::StatusOr<Tensor> Values(const Var* var) {
    if (var->desc.value) {
      return HasOneElement(var) ? var->desc.value->Reshaped({})
                                : *var->desc.value;
    }
    return IsLeaf(var) ? EveryByte(var->desc.dtype) : Results(*var->producer);
  }

  static absl::StatusOr<Tensor> Results(const Node& node) {
    std::vector<Tensor> inputs;
    for (const Var* input : node.inputs) {
      TARN_ASSIGN_OR_RETURN(inputs.emplace_back(), Values(input));
    }
    const auto* op = node.op.As<Elemwise>();
    if (op == nullptr) return Evaluate(node.op, inputs);
    return EvaluateExactly(*op, inputs, node.outputs[0]->desc.dtype);
  }

 private:
  static bool IsLeaf(const Var* var) {
    return IsByte(var->desc.dtype) && (ProducedBy<Lookup>(var) == nullptr ||
                                       !var->producer->inputs[1]->desc.value);
  }

  Var* source_ = nullptr;
  int steps_left_ = kMaxTabulatedSteps;
};

Vars Tabulate(const Node& node, Rewriter& builder) {
  Tabulator tabulator;
  if (!Conversion::OfQuantize(node) || !tabulator.Traces(node.inputs[0])) {
    return {};
  }
  // A constant of a higher rank would add axes.
  Var* x = tabulator.source();
  const std::optional<Dims>& shape = node.outputs[0]->desc.shape;
  if (x == nullptr || !x->desc.shape || !shape ||
      x->desc.shape->size() != shape->size()) {
    return {};
  }
  const absl::StatusOr<Tensor> table = Tabulator::Results(node);
  const absl::StatusOr<Tensor> same = EveryByte(x->desc.dtype);
  if (!table.ok() || !same.ok()) return {};
  if (table->dtype() == same->dtype() &&
      std::memcmp(table->data(), same->data(), Lookup::kEntries) == 0) {
    return {x};
  }
  return {builder.Apply(Lookup{}, {x, builder.Constant(table)})};
}

}  // namespace

constexpr Rewrite kTabulate = {"tabulate", Stage::kKeepNarrow, Tabulate};

}  // namespace tarn
