#include <optional>

#include "ops/elementwise/fused_elemwise.h"
#include "ops/movement/int_list.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/softmax.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// The operator, without its codings, if it can run a few elements at a time.
std::optional<WithConversions> InPieces(const Node& node) {
  if (node.op.As<FusedElemwise>() != nullptr) return WithConversions{node.op};
  if (const auto* op = node.op.As<Elemwise>()) {
    if (!FusedElemwise::CanBeStep(*op)) return std::nullopt;
    return WithConversions{FusedElemwise::Of(*op)};
  }
  const auto* softmax = node.op.As<Softmax>();
  const auto* norm = node.op.As<LayerNorm>();
  if (softmax == nullptr && norm == nullptr) return std::nullopt;
  const DimsView dims = *node.inputs[0]->desc.shape;
  const int64_t rank = std::ssize(dims);
  const int first =
      FromFront(norm != nullptr ? norm->first_axis : softmax->axis, rank);
  const int last =
      FromFront(norm != nullptr ? norm->last_axis : softmax->axis, rank);
  const int64_t length = ElementCount(dims.subspan(first));
  if (last != rank - 1 || dims[first] < 2 || length == 0) return std::nullopt;
  return WithConversions{node.op, length};
}

Vars AbsorbConversions(const Node& node, Rewriter& builder) {
  const auto y = Conversion::OfQuantize(node);
  if (!y || y->input()->producer == nullptr || !y->input()->has_one_use()) {
    return {};
  }
  const Node& floats = *y->input()->producer;
  std::optional<WithConversions> op = InPieces(floats);
  if (!op) return {};
  op->output = y->coding;
  Vars inputs;
  for (Var* input : floats.inputs) {
    const auto x = op->line_length == 0 || inputs.empty()
                       ? Conversion::Dequantizing(input)
                       : std::nullopt;
    inputs.push_back(x ? x->input() : input);
    op->codings.push_back(x ? std::optional(x->coding) : std::nullopt);
  }
  builder.SetOrigin(floats.origin);
  return {builder.Apply(*op, inputs)};
}

}  // namespace

constexpr Rewrite kAbsorbConversions = {"absorb_conversions", Stage::kCombine,
                                        AbsorbConversions};

}  // namespace tarn
