// Chain(x, operands of the first stage..., of the second...): image operators
// that each read the one before, run as one step. Its kernel takes a few rows
// at a time through all the stages, so the wide tensors between them, such as
// an inverted residual's, never leave the cache and take no room in the arena.
//
// Only the planner makes chains. They are not part of the API.

#ifndef TARN_OPS_CHAIN_CHAIN_H_
#define TARN_OPS_CHAIN_CHAIN_H_

#include <vector>

#include "engine/graph/op.h"

namespace tarn {

struct Chain {
  static constexpr absl::string_view kName = "Chain";

  struct Stage {
    bool operator==(const Stage&) const = default;

    Op op;  // Has one output, and needs no scratch.
    // Its inputs after the first are these of the chain's.
    int first_operand;
    int operand_count;
    DType dtype;  // Of its output.
    Dims dims;
  };

  void Fields(FieldVisitor& visit);
  bool operator==(const Chain&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // Adds a stage, given what inference answered for it.
  void Append(const Op& op, int operand_count, const TensorDesc& output);

  std::vector<Stage> stages = {};
};

}  // namespace tarn

#endif  // TARN_OPS_CHAIN_CHAIN_H_
