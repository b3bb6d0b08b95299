#include "tools/cli/quantize/byte_tensors.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/pooling.h"
#include "ops/reduction/reduce.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"
#include "ops/transposed_convolution/interleave.h"

namespace tarn {
namespace {

enum class OnBytes : uint8_t {
  kCannot,
  kMoves,     // Its results are elements of its inputs, under the same scale.
  kComputes,  // Its result has a scale of its own.
};

template <class... Ops>
bool IsOneOf(const Op& op) {
  return ((op.As<Ops>() != nullptr) || ...);
}

template <class Pool>
OnBytes PoolOnBytes(const Pool& pool, bool averages) {
  if (averages) return OnBytes::kComputes;
  return pool.mode == Pool::Mode::kMax && pool.indices == PoolIndices::kNone
             ? OnBytes::kMoves
             : OnBytes::kCannot;
}

bool IsAddOrMul(const Node& node) {
  const auto* op = node.op.As<Elemwise>();
  return op != nullptr &&
         (op->Is(Elemwise::Mode::kAdd) || op->Is(Elemwise::Mode::kMul));
}

OnBytes HowOnBytes(const Node& node) {
  const Op& op = node.op;
  if (node.outputs[0]->desc.dtype != DType::kF32) return OnBytes::kCannot;
  if (IsOneOf<Concat, Interleave, Pad, Regroup, Reshape, Slice, Split, Squeeze,
              Transpose, Unsqueeze>(op)) {
    return OnBytes::kMoves;
  }
  if (const auto* resize = op.As<Resize>()) {
    return resize->interpolation == Interpolation::kNearest ? OnBytes::kMoves
                                                            : OnBytes::kCannot;
  }
  if (const auto* pool = op.As<Pooling>()) {
    return PoolOnBytes(*pool,
                       pool->mode == Pooling::Mode::kAverage ||
                           pool->mode == Pooling::Mode::kAverageExcludePad);
  }
  if (const auto* pool = op.As<AdaptivePooling>()) {
    return PoolOnBytes(*pool, pool->mode == AdaptivePooling::Mode::kAverage);
  }
  const auto* reduce = op.As<Reduce>();
  const bool is_mean = reduce != nullptr && reduce->mode == Reduce::Mode::kMean;
  const bool is_table = IsOneOf<Elemwise>(op) && node.inputs.size() == 1;
  return is_mean || is_table || IsAddOrMul(node) ? OnBytes::kComputes
                                                 : OnBytes::kCannot;
}

// The inputs of a node that runs on bytes, without parameters such as a shape.
VarsView DataInputs(const Node& node) {
  return VarsView(node.inputs)
      .first(IsOneOf<Concat, Elemwise>(node.op) ? node.inputs.size() : 1);
}

class BytePlacer {
 public:
  BytePlacer(const Graph& graph, const std::vector<bool>& barred)
      : graph_(graph),
        barred_(barred),
        offered_(graph.var_count()),
        in_bytes_(graph.var_count()),
        from_layer_(graph.var_count()),
        leaders_(graph.var_count()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  void AddStaticLayer(const Layer& layer) {
    offered_[layer.input()->id] = in_bytes_[layer.input()->id] = true;
    from_layer_[layer.output()->id] = true;
  }

  std::vector<ByteGroup> Place() && {
    for (const Node& node : graph_.nodes()) Offer(node);
    for (const Node& node : std::views::reverse(graph_.nodes())) Demand(node);

    std::map<int, ByteGroup> by_leader;
    for (const Var& var : graph_.vars()) {
      if (!in_bytes_[var.id] || FusesWithClamp(var)) continue;
      ByteGroup& group = by_leader[LeaderOf(var.id)];
      group.members.push_back(&var);
      if (IsEnd(var)) group.ends.push_back(&var);
      if (IsMadeInBytes(var)) continue;
      for (const Use& use : var.uses) {
        if (!WorksOnBytes(*use.node)) group.exact_uses.push_back(use);
      }
    }
    std::vector<ByteGroup> groups;
    groups.reserve(by_leader.size());
    for (auto& [leader, group] : by_leader) groups.push_back(std::move(group));
    return groups;
  }

 private:
  bool CanRunOnBytes(const Node& node) const {
    return HowOnBytes(node) != OnBytes::kCannot &&
           std::ranges::all_of(DataInputs(node), [&](const Var* input) {
             return offered_[input->id];
           });
  }

  // Only once Demand has seen the node's readers.
  bool RunsOnBytes(const Node& node) const {
    return CanRunOnBytes(node) &&
           std::ranges::any_of(node.outputs, [&](const Var* output) {
             return in_bytes_[output->id];
           });
  }

  bool WorksOnBytes(const Node& node) const {
    return from_layer_[node.outputs[0]->id] || RunsOnBytes(node);
  }

  bool IsMadeInBytes(const Var& var) const {
    return var.producer != nullptr && WorksOnBytes(*var.producer) &&
           !var.is_output();
  }

  void Offer(const Node& node) {
    if (!from_layer_[node.outputs[0]->id] && !CanRunOnBytes(node)) return;
    for (const Var* output : node.outputs) {
      if (barred_.empty() || !barred_[output->id]) offered_[output->id] = true;
    }
  }

  void Demand(const Node& node) {
    if (!RunsOnBytes(node)) return;
    for (const Var* input : DataInputs(node)) in_bytes_[input->id] = true;
    if (HowOnBytes(node) != OnBytes::kMoves) return;
    const int leader = LeaderOf(node.inputs[0]->id);
    for (const Var* input : DataInputs(node))
      leaders_[LeaderOf(input->id)] = leader;
    for (const Var* output : node.outputs) {
      if (in_bytes_[output->id]) leaders_[LeaderOf(output->id)] = leader;
    }
  }

  // A product or a sum clamps its result before it rounds.
  bool FusesWithClamp(const Var& var) const {
    return ClampedResult(&var) != nullptr && var.producer != nullptr &&
           (from_layer_[var.id] || IsAddOrMul(*var.producer));
  }

  bool IsEnd(const Var& var) const {
    return std::ranges::any_of(var.uses, [&](const Use& use) {
      const Node& reader = *use.node;
      if (IsOneOf<Shape>(reader.op)) return false;
      return HowOnBytes(reader) != OnBytes::kMoves || !RunsOnBytes(reader) ||
             std::ranges::any_of(reader.outputs, [&](const Var* output) {
               return output->is_output() ||
                      (output->is_used() && !in_bytes_[output->id]);
             });
    });
  }

  int LeaderOf(int id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  const Graph& graph_;
  const std::vector<bool>& barred_;
  // These are by var id.
  std::vector<bool> offered_;  // It could be had in bytes at no extra cost.
  std::vector<bool> in_bytes_;
  std::vector<bool> from_layer_;
  std::vector<int> leaders_;  // The groups, as a disjoint-set forest.
};

std::optional<Activation> SoleActivationOf(const Var* var) {
  if (!var->has_one_use()) return std::nullopt;
  const auto* op = var->uses[0].node->op.As<Elemwise>();
  return op == nullptr ? std::nullopt : ToActivation(*op);
}

}  // namespace

std::vector<ByteGroup> FindByteTensors(const Graph& graph,
                                       absl::Span<const Layer> layers,
                                       const LayerSet& int8,
                                       const std::vector<bool>& barred) {
  BytePlacer placer(graph, barred);
  for (size_t i = 0; i < layers.size(); ++i) {
    if (int8[i] && layers[i].form == Layer::Form::kStatic)
      placer.AddStaticLayer(layers[i]);
  }
  return std::move(placer).Place();
}

const Var* ClampedResult(const Var* var) {
  const std::optional<Activation> activation = SoleActivationOf(var);
  if (!activation || activation->kind != Activation::Kind::kClamp)
    return nullptr;
  return var->uses[0].node->outputs[0];
}

// The smooth ones are within 0.001 of flat past these ends.
ValueRange TellingRange(const Var* var) {
  using Kind = Activation::Kind;
  const auto [kind, alpha, beta] = SoleActivationOf(var).value_or(Activation());
  switch (kind) {
    case Kind::kClamp:
      return {alpha, beta};
    case Kind::kHardSigmoid:
      if (alpha <= 0) break;
      return {-beta / alpha, (1 - beta) / alpha};
    case Kind::kHardSwish:
      return {.low = -3};
    case Kind::kSigmoid:
      return {-7, 7};
    case Kind::kSilu:
      return {.low = -9.2};
    case Kind::kGelu:
    case Kind::kGeluTanh:
      return {.low = -3.5};
    case Kind::kTanh:
      return {-4, 4};
    case Kind::kNone:
    case Kind::kLeakyRelu:
      break;
  }
  return {};
}

}  // namespace tarn
