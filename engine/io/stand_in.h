// What a lenient import puts in the graph for a node that it cannot import, so
// that the rest can still be shown. Such a graph is for reading: it cannot run.

#ifndef TARN_ENGINE_IO_STAND_IN_H_
#define TARN_ENGINE_IO_STAND_IN_H_

#include <optional>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/op.h"

namespace tarn {

// In place of the name of a type that the file does not declare.
inline constexpr char kUnknownType[] = "?";

struct DeclaredTensor {
  bool operator==(const DeclaredTensor&) const = default;

  DType dtype = DType::kF32;
  // If set, `dtype` means nothing: "string", "sequence" or kUnknownType.
  std::string foreign_type = {};
  std::optional<Dims> shape = std::nullopt;
};

struct StandIn {
  static constexpr absl::string_view kName = "StandIn";

  bool operator==(const StandIn&) const = default;
  void Fields(FieldVisitor&) {}

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs) const {
    Inferred inferred;
    for (const DeclaredTensor& output : outputs) {
      inferred.outputs.push_back({output.dtype, output.shape});
    }
    return inferred;
  }

  absl::Status ApplyOnPhysicalTensor(const RunArgs&) const {
    return Unsupported(reason);
  }

  // With its domain. Empty for an initializer of a foreign type.
  std::string op_type = {};
  std::string attributes = {};  // "axis=1, mode="wrap"", already escaped.
  // Empty if too little is known of the node's inputs to judge it.
  std::string reason = {};
  std::vector<DeclaredTensor> outputs = {};
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_STAND_IN_H_
