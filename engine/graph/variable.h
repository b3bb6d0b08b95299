// State that a model itself declares, as .tflite's variables are. It stands in
// the graph as these two markers, so the model's inputs and outputs stay its
// own. For planning they become inputs and outputs, which a session feeds back.

#ifndef TARN_ENGINE_GRAPH_VARIABLE_H_
#define TARN_ENGINE_GRAPH_VARIABLE_H_

#include "engine/graph/builder.h"

namespace tarn {

// (initial value) gives what the last run kept, or else that constant. The
// node's name is the variable's.
struct Variable {
  static constexpr absl::string_view kName = "Variable";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Variable&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

// (x, variable, value) gives x, and keeps `value` for the next run. x is one of
// the graph's outputs, so that `value` is not dead code.
struct KeepVariable {
  static constexpr absl::string_view kName = "KeepVariable";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const KeepVariable&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_VARIABLE_H_
