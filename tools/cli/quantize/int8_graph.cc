#include "tools/cli/quantize/int8_graph.h"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/eager.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/linear/product.h"
#include "tools/cli/quantize/graph_copy.h"

namespace tarn {
namespace {

class Int8Writer {
 public:
  Int8Writer(const CalibratedGraph& source, const LayerSet& int8)
      : source_(source), copy_(source.graph), builder_(copy_.builder()) {
    for (size_t i = 0; i < source.layers.size(); ++i) {
      if (int8[i]) layer_of_[source.layers[i].node] = i;
    }
  }

  absl::StatusOr<Graph> Write(absl::Span<const ByteGroup> groups) && {
    for (const ByteGroup& group : groups) {
      const auto [scale, zero_point] = source_.calibration.ScaleOf(group);
      const Parameters parameters = {builder_.Scalar(DType::kF32, scale),
                                     builder_.Scalar(DType::kU8, zero_point)};
      for (const Var* var : group.members) parameters_[var] = parameters;
      for (const auto& [node, operand] : group.exact_uses)
        exact_uses_.emplace(node, operand);
    }
    for (const Var* input : source_.graph.inputs()) Finish(input);
    for (const Node& node : source_.graph.nodes()) {
      builder_.SetOrigin(node.origin);
      const Vars inputs = InputsOf(node);
      if (const auto layer = layer_of_.find(&node); layer != layer_of_.end()) {
        TARN_ASSIGN_OR_RETURN(copy_[node.outputs[0]],
                              WriteLayer(layer->second, inputs));
      } else {
        TARN_RETURN_IF_ERROR(copy_.Copy(node, inputs));
      }
      for (const Var* output : node.outputs) Finish(output);
    }
    for (const auto& [name, var] : source_.graph.outputs()) {
      const auto exact = unrounded_.find(var);
      builder_.Output(name,
                      exact == unrounded_.end() ? copy_[var] : exact->second);
    }
    return std::move(copy_).Finish();
  }

 private:
  struct Parameters {
    Var* scale;
    Var* zero_point;
  };

  Vars InputsOf(const Node& node) {
    Vars inputs = copy_.InputsOf(node);
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const auto exact = unrounded_.find(node.inputs[i]);
      if (exact != unrounded_.end() && exact_uses_.contains({&node, i}))
        inputs[i] = exact->second;
    }
    return inputs;
  }

  // Names a new var, and rounds it for all its readers if it is to be in bytes.
  void Finish(const Var* var) {
    Var*& twin = copy_[var];
    if (twin->name.empty()) twin->name = var->name;
    const auto found = parameters_.find(var);
    if (found == parameters_.end()) return;
    const auto [scale, zero_point] = found->second;
    unrounded_[var] = twin;
    Var* bytes = builder_.Apply(Quantize{}, {twin, scale, zero_point});
    twin = builder_.Apply(Dequantize{}, {bytes, scale, zero_point});
  }

  // Null for none.
  Var* Vector(const std::vector<float>& values) {
    if (values.empty()) return nullptr;
    return builder_.Constant(Tensor::Of<float>({std::ssize(values)}, values));
  }

  // One constant for all the layers that share `values`.
  Var* Values(const Tensor& values, bool transposed = false) {
    Var*& constant = values_[{values.data(), transposed}];
    if (constant != nullptr) return constant;
    if (!transposed) return constant = builder_.Constant(values);
    const auto turned = ApplyHook(Transpose{{1, 0}}, {values});
    if (!turned.ok()) return builder_.Constant(turned.status());
    return constant = builder_.Constant(turned->front());
  }

  absl::StatusOr<Var*> WriteLayer(size_t index, VarsView inputs) {
    const Layer& layer = source_.layers[index];
    const Int8Weights& weights = source_.calibration.layers[index].weights;
    if (layer.form == Layer::Form::kTable)
      return WriteTable(layer, weights, inputs[1]);
    if (layer.form == Layer::Form::kDynamic)
      return WriteDynamic(layer, weights, inputs[0]);

    return WriteStatic(layer, weights, inputs[0]);
  }

  Var* WriteStatic(const Layer& layer, const Int8Weights& weights, Var* input) {
    Var* values = builder_.Apply(
        Dequantize{.axis = layer.weights.is_transposed ? 1 : 0},
        {Values(weights.values), Vector(weights.scales), ZeroPoints(layer)});
    const Product product{.node = layer.node,
                          .channel_axis = layer.channel_axis,
                          .factors = {input, values},
                          .bias = Vector(weights.bias)};
    return product.Build(builder_);
  }

  Var* ZeroPoints(const Layer& layer) {
    const std::vector<int8_t> zeros(layer.weights.rows());
    return builder_.Constant(Tensor::Of<int8_t>({std::ssize(zeros)}, zeros));
  }

  absl::StatusOr<Var*> WriteDynamic(const Layer& layer,
                                    const Int8Weights& weights, Var* floats) {
    Vars& input = dynamic_inputs_[layer.input()];
    if (input.empty()) {
      if (!weights.input_factors.empty())
        floats = Formula(builder_, floats) * Vector(weights.input_factors);
      TARN_ASSIGN_OR_RETURN(input,
                            builder_.ApplyAll(DynamicQuantize{}, {floats}));
    }
    Var* values = Values(weights.values, !layer.weights.is_transposed);
    const Formula sums(
        builder_, builder_.Apply(IntegerMatMul{}, {input[0], values, input[2],
                                                   ZeroPoints(layer)}));
    Var* scales = Formula(builder_, input[1]) * Vector(weights.scales);
    Formula result = sums.To(DType::kF32) * scales;
    if (!weights.bias.empty()) result = result + Vector(weights.bias);
    return static_cast<Var*>(result);
  }

  Var* WriteTable(const Layer& layer, const Int8Weights& weights,
                  Var* indices) {
    Var* scales = builder_.Constant(
        Tensor::Of<float>({layer.weights.rows(), 1}, weights.scales));
    const Formula rows(
        builder_, builder_.Apply(Gather{}, {Values(weights.values), indices}));
    // Apart, so that the order of the nodes does not depend on the compiler.
    Var* row_scales = builder_.Apply(Gather{}, {scales, indices});
    return rows.To(DType::kF32) * row_scales;
  }

  const CalibratedGraph& source_;
  GraphCopy copy_;
  GraphBuilder& builder_;
  std::map<const Node*, size_t> layer_of_;  // The int8 ones.
  std::map<std::pair<const void*, bool>, Var*> values_;
  std::set<std::pair<const Node*, int>> exact_uses_;
  // These are by the source's vars.
  std::map<const Var*, Parameters> parameters_;
  std::map<const Var*, Var*> unrounded_;
  std::map<const Var*, Vars> dynamic_inputs_;
};

}  // namespace

absl::StatusOr<Graph> MakeInt8Graph(const CalibratedGraph& source,
                                    const LayerSet& int8,
                                    absl::Span<const ByteGroup> groups) {
  return Int8Writer(source, int8).Write(groups);
}

}  // namespace tarn
