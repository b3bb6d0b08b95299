// Embedding(indices, table[, scales, zero points]): the rows of a table that
// the indices pick, as f32. An index out of range fails the run.

#ifndef TARN_OPS_MATMUL_NARROW_EMBEDDING_H_
#define TARN_OPS_MATMUL_NARROW_EMBEDDING_H_

#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/op.h"
#include "ops/matmul/narrow/stored_matrix.h"

namespace tarn {

struct Embedding {
  static constexpr absl::string_view kName = "Embedding";

  void Fields(FieldVisitor& visit);
  bool operator==(const Embedding&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  MatrixFormat format = {.transposed = true};
  // The table is also a product's weights, as a decoder's often is.
  bool is_tied = false;
};

// Reads the rows where the model has them.
extern const KernelCandidate kStoredRows;
// Reads a tied table from the product's packed weights, so that it lives once.
extern const KernelCandidate kPackedColumns;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_EMBEDDING_H_
