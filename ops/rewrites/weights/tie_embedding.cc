#include <algorithm>

#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/block_matmul.h"
#include "ops/matmul/narrow/embedding.h"
#include "ops/rewrites/weights/rewrites.h"

namespace tarn {
namespace {

// Whether a product will pack `table` just as an Embedding in `format` would.
bool IsPackedByProduct(const Var* table, const MatrixFormat& format) {
  return table->is_constant() &&
         std::ranges::any_of(table->uses, [&](const Use& use) {
           if (use.operand != 1) return false;
           if (const auto* blocks = use.node->op.As<BlockMatMul>())
             return blocks->format == format;
           const auto* op = use.node->op.As<MatMul>();
           return op != nullptr && op->transpose_b == format.transposed &&
                  table->desc.shape->size() == 2 &&
                  (IsHalf(table->desc.dtype) ||
                   (table->desc.dtype == DType::kF32 && !op->epilogue.scale));
         });
}

Vars TieEmbedding(const Node& node, Rewriter& builder) {
  if (const auto* op = node.op.As<Embedding>()) {
    if (op->is_tied || !IsPackedByProduct(node.inputs[1], op->format))
      return {};
    return {
        builder.Apply(Embedding{op->format, /*is_tied=*/true}, node.inputs)};
  }
  const auto* gather = node.op.As<Gather>();
  const Embedding tied = {.is_tied = true};
  if (gather == nullptr || *gather != Gather{} ||
      !IsPackedByProduct(node.inputs[0], tied.format))
    return {};
  const Formula rows(builder,
                     builder.Apply(tied, {node.inputs[1], node.inputs[0]}));
  return {rows.To(node.inputs[0]->desc.dtype)};
}

}  // namespace

constexpr Rewrite kTieEmbedding = {"tie_embedding", Stage::kCombine,
                                   TieEmbedding,
                                   /*takes_open_sizes=*/true};

}  // namespace tarn
