#include "tools/cli/quantize/float_graph.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/base/status.h"
#include "engine/compiler/bindings.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/rewrite.h"
#include "ops/builtin.h"
#include "ops/convolution/geometry.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

// A Dequantize of anything but weights may be just how a model takes pixels.
bool HasQuantizedWeights(const Node& node) {
  if (node.op.As<IntegerMatMul>() != nullptr ||
      node.op.As<IntegerConvolution>() != nullptr)
    return true;
  if (node.op.As<Dequantize>() == nullptr) return false;
  const Var* weights = node.inputs[0];
  if (ProducedBy<Quantize>(weights) != nullptr)
    weights = weights->producer->inputs[0];
  return weights->is_constant();
}

// Brings the batch norm and the activation of a transposed convolution to its
// phases. A plan does that only once shapes are static, but ranks are enough.
Vars HoistIntoRankedPhases(const Node& node, Rewriter& builder) {
  const auto has_rank = [](const Var* var) {
    return var->desc.shape.has_value();
  };
  if (!std::ranges::all_of(node.inputs, has_rank) ||
      !std::ranges::all_of(node.outputs, has_rank))
    return {};
  return kHoistIntoPhases.apply(node, builder);
}

// The rest of the quantizer knows one order of a filter's axes.
Vars PutFilterChannelsFirst(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Convolution>();
  if (op == nullptr || !op->channels_last_weights) return {};
  const std::optional<Dims>& shape = node.inputs[1]->desc.shape;
  if (!shape) return {};
  Convolution usual = *op;
  usual.channels_last_weights = false;
  Vars inputs = node.inputs;
  inputs[1] = builder.Apply(
      Transpose{FilterShape(*op, FirstAxes(std::ssize(*shape)))}, {inputs[1]});
  return {builder.Apply(usual, inputs)};
}

absl::Status UnfuseEpilogues(Graph& graph) {
  GraphBuilder builder(graph);
  for (const Node& node : graph.nodes()) {
    std::optional<Product> product = Product::Of(node);
    if (!product || (product->residual == nullptr && !product->activates()))
      continue;
    Var* residual = std::exchange(product->residual, nullptr);
    Var* slopes = std::exchange(product->slopes, nullptr);
    const Activation activation = std::exchange(product->activation, {});
    builder.InsertBefore(node);
    Formula result(builder, product->Build(builder));
    if (residual != nullptr) result = result + residual;
    if (slopes != nullptr) {
      Dims column(node.outputs[0]->desc.shape->size(), 1);
      column[product->channel_axis] = -1;
      result =
          result.With(Elemwise::Mode::kPRelu,
                      builder.Apply(Reshape{}, {slopes, builder.Ints(column)}));
    }
    if (activation.kind != Activation::Kind::kNone)
      result = result.Then(ToElemwise(activation));
    TARN_RETURN_IF_ERROR(builder.status());
    graph.ReplaceUses(node.outputs[0], result);
  }
  graph.RemoveDeadCode();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Graph> MakeFloatGraph(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (HasQuantizedWeights(node)) {
      return Invalid("the model is already quantized, as ",
                     Describe(node.origin),
                     " shows; start from the float model");
    }
  }
  TARN_ASSIGN_OR_RETURN(BoundGraph copy,
                        Bind(graph, {}, GraphBuilder::Folding::kFoldConstants));
  Catalog catalog = BuiltinCatalog();
  catalog.Add(
      Rewrite{kHoistIntoPhases.name, Stage::kSimplify, HoistIntoRankedPhases});
  catalog.Add(Rewrite{"put_filter_channels_first", Stage::kSimplify,
                      PutFilterChannelsFirst});
  TARN_RETURN_IF_ERROR(
      ApplyRewrites(catalog, Target::Host(), Stage::kSimplify, copy.graph));
  TARN_RETURN_IF_ERROR(UnfuseEpilogues(copy.graph));
  return std::move(copy.graph);
}

}  // namespace tarn
