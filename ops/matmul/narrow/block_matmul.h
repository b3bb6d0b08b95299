// BlockMatMul(a, weights, epilogue inputs..., scales, zero points): a MatMul of
// f32 by one matrix of integers that are quantized in blocks.

#ifndef TARN_OPS_MATMUL_NARROW_BLOCK_MATMUL_H_
#define TARN_OPS_MATMUL_NARROW_BLOCK_MATMUL_H_

#include "engine/graph/op.h"
#include "ops/matmul/epilogue.h"
#include "ops/matmul/narrow/stored_matrix.h"

namespace tarn {

struct BlockMatMul {
  static constexpr absl::string_view kName = "BlockMatMul";

  void Fields(FieldVisitor& visit);
  bool operator==(const BlockMatMul&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  MatrixFormat format = {};
  Epilogue epilogue = {};
  bool may_round_input = false;  // As in MatMul.
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_BLOCK_MATMUL_H_
