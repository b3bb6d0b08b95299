#include "tools/cli/quantize/layers.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/base/status.h"
#include "ops/convolution/convolution.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/normalization/layer_norm.h"
#include "ops/rewrites/linear/product.h"

namespace tarn {
namespace {

// A smaller table saves next to nothing, and is more likely a list of anchors
// or positions than something learned.
constexpr int64_t kLeastTableElements = 4096;
constexpr int64_t kLeastTableWidth = 16;

bool IsF32Constant(const Var* var) {
  return var->is_constant() && var->desc.dtype == DType::kF32 &&
         var->desc.value->size() > 0;
}

bool AreFinite(absl::Span<const float> values) {
  return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
}

// Empty for null.
std::vector<float> ElementsOf(const Var* constant) {
  std::vector<float> elements(
      constant == nullptr ? 0 : constant->desc.value->size());
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    elements[i] = static_cast<float>(constant->desc.value->DoubleAt(i));
  }
  return elements;
}

std::optional<Layer> AsTable(const Node& node) {
  const auto* gather = node.op.As<Gather>();
  if (gather == nullptr || *gather != Gather{} ||
      !IsF32Constant(node.inputs[0]))
    return std::nullopt;
  const Tensor& table = *node.inputs[0]->desc.value;
  if (table.rank() != 2 || table.size() < kLeastTableElements ||
      table.dims()[1] < kLeastTableWidth) {
    return std::nullopt;
  }
  return Layer{&node, Layer::Form::kTable, {table}};
}

std::optional<Layer> AsProduct(const Node& node, bool has_layer_norm) {
  const std::optional<Product> product = Product::Of(node);
  if (!product || node.inputs[0]->is_constant() ||
      !std::all_of(node.inputs.begin() + 1, node.inputs.end(), IsF32Constant)) {
    return std::nullopt;
  }
  Layer layer{&node,
              Layer::Form::kStatic,
              {.tensor = *node.inputs[1]->desc.value,
               .scale = ElementsOf(product->scale),
               .bias = ElementsOf(product->bias)}};
  const DimsView dims = layer.weights.tensor.dims();
  if (const auto* convolution = node.op.As<Convolution>()) {
    layer.channel_axis = 1;
    layer.weights.groups = convolution->groups;
    layer.weights.taps = ElementCount(dims.subspan(2));
    return layer;
  }
  if (dims.size() != 2) return std::nullopt;
  layer.weights.is_transposed = !node.op.As<MatMul>()->transpose_b;
  // A transformer's activations have outliers that come and go with the input.
  if (has_layer_norm || layer.output()->desc.shape->size() > 2)
    layer.form = Layer::Form::kDynamic;
  return layer;
}

}  // namespace

absl::StatusOr<std::vector<Layer>> FindLayers(const Graph& graph) {
  const bool has_layer_norm = std::ranges::any_of(
      graph.nodes(),
      [](const Node& node) { return node.op.As<LayerNorm>() != nullptr; });
  std::vector<Layer> layers;
  for (const Node& node : graph.nodes()) {
    std::optional<Layer> layer = AsTable(node);
    if (!layer) layer = AsProduct(node, has_layer_norm);
    if (!layer) continue;
    WeightMatrix& weights = layer->weights;
    TARN_ASSIGN_OR_RETURN(weights.tensor, weights.tensor.Aligned());
    if (AreFinite(absl::MakeConstSpan(weights.tensor.data<float>(),
                                      weights.tensor.size())) &&
        AreFinite(weights.scale)) {
      layers.push_back(*std::move(layer));
    }
  }
  return layers;
}

}  // namespace tarn
