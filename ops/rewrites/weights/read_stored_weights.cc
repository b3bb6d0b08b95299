#include "ops/convolution/convolution.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/block_matmul.h"
#include "ops/matmul/narrow/embedding.h"
#include "ops/rewrites/weights/rewrites.h"
#include "ops/rewrites/weights/stored_weights.h"

namespace tarn {
namespace {

// A smaller constant costs little to fold, and may need no packing.
constexpr int64_t kFewestStoredWeights = 4096;
// Narrow panels are padded to whole tiles.
constexpr int64_t kFewestNarrowColumns = 16;

bool IsWorthKeeping(const Var* weights) {
  return !weights->is_constant() && weights->desc.is_static() &&
         ElementCount(*weights->desc.shape) >= kFewestStoredWeights;
}

Vars MultiplyStored(const Node& node, MatMul op, GraphBuilder& builder) {
  const auto stored = StoredWeights::Of(node.inputs[1], op.transpose_b);
  if (!stored || (*node.inputs[1]->desc.shape)[op.transpose_b ? 0 : 1] <
                     kFewestNarrowColumns)
    return {};
  Vars inputs = node.inputs;
  inputs[1] = stored->weights;
  inputs.insert(inputs.end(), stored->parameters.begin(),
                stored->parameters.end());
  if (stored->format.has_blocks())
    return {builder.Apply(
        BlockMatMul{stored->format, op.epilogue, op.may_round_input}, inputs)};
  op.transpose_b = stored->format.transposed;
  return {builder.Apply(op, inputs)};
}

Vars ReadStoredWeights(const Node& node, Rewriter& builder) {
  if (const auto* op = node.op.As<MatMul>())
    return IsWorthKeeping(node.inputs[1]) ? MultiplyStored(node, *op, builder)
                                          : Vars{};
  if (node.op.As<Convolution>() != nullptr && IsWorthKeeping(node.inputs[1])) {
    Vars inputs = node.inputs;
    inputs[1] = HalvesOf(inputs[1]);
    return inputs[1] == nullptr ? Vars{} : Vars{builder.Apply(node.op, inputs)};
  }
  const auto* gather = node.op.As<Gather>();
  if (gather == nullptr || *gather != Gather{} ||
      !IsWorthKeeping(node.inputs[0]))
    return {};
  const auto stored = StoredWeights::Of(node.inputs[0], /*transposed=*/true);
  if (!stored) return {};
  Vars inputs = {node.inputs[1], stored->weights};
  inputs.insert(inputs.end(), stored->parameters.begin(),
                stored->parameters.end());
  return {builder.Apply(Embedding{stored->format}, inputs)};
}

}  // namespace

constexpr Rewrite kReadStoredWeights = {"read_stored_weights",
                                        Stage::kKeepNarrow, ReadStoredWeights};

}  // namespace tarn
