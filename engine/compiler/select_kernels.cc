#include "engine/compiler/select_kernels.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "engine/compiler/arrange_flow.h"
#include "engine/compiler/contender.h"
#include "engine/compiler/hook_kernel.h"
#include "engine/compiler/plain_operand.h"

namespace tarn {
namespace {

// Estimates further apart than this factor are believed without a trial.
constexpr double kCloseCall = 3;

// Whether a trial would see what the match costs in a plan. A view runs
// nothing, and most of a Concat vanishes later.
bool CanBeTimed(const KernelMatch& match) {
  return match.view_offsets.empty() &&
         match.concat_axis == OperandLayout::kNoAxis;
}

// A trial cannot see what another layout would cost the node's readers.
bool LookAlikeToReaders(const Node& node, const KernelMatch& a,
                        const KernelMatch& b) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Var* output = node.outputs[i];
    if (!output->uses.empty() &&
        !SameLayout(*output->desc.shape, a.outputs[i].strides,
                    b.outputs[i].strides)) {
      return false;
    }
  }
  return true;
}

// The cheapest contender, then those that are worth timing against it.
std::vector<const Contender*> Finalists(
    const Node& node, const Contender& cheapest,
    absl::Span<const Contender> contenders) {
  std::vector<const Contender*> finalists = {&cheapest};
  if (!CanBeTimed(cheapest.match)) return finalists;
  for (const Contender& rival : contenders) {
    if (&rival != &cheapest && rival.cost <= kCloseCall * cheapest.cost &&
        CanBeTimed(rival.match) &&
        LookAlikeToReaders(node, rival.match, cheapest.match)) {
      finalists.push_back(&rival);
    }
  }
  return finalists;
}

void Record(const Op& op, const Contest& contest, const Contender& winner,
            CatalogUse& use) {
  use.operators.insert(op.name());
  use.chosen_kernels.emplace(op.name(), winner.candidate->name);
  for (const Contender& contender : contest.contenders) {
    use.matched_kernels.emplace(op.name(), contender.candidate->name);
  }
}

// A Guard's result is its operand, wherever that lies.
KernelMatch MatchGuard(const KernelQuery& query) {
  const Operand& x = query.inputs[1];
  const Dims strides =
      query.outputs[0].is_bounded()
          ? StridesInOrder(x.dims, AxisOrder(x.dims, x.strides))
          : x.strides;
  return {.inputs = {OperandLayout::Plain(query.inputs[0]), {strides}},
          .outputs = {{strides}},
          .view_offsets = {0}};
}

// Extends a cache where it lies, through the operator's own hook.
constexpr KernelCandidate kAppend = {"append", nullptr, PrepareHook};

KernelMatch MatchAppend(const KernelQuery& query, int axis) {
  KernelMatch match = KernelMatch::AllPlain(query);
  for (size_t i = 0; i < query.inputs.size(); ++i) {
    if (query.inputs[i].rank() == query.outputs[0].rank())
      match.inputs[i] = {query.inputs[i].strides};
  }
  match.outputs[0] = {StridesWithOutermost(query.outputs[0].dims, axis)};
  return match;
}

class Selector {
 public:
  Selector(const Graph& graph, const Catalog& catalog, const Target& target,
           const SelectionOptions& options)
      : graph_(graph),
        catalog_(catalog),
        target_(target),
        options_(options),
        bounds_(options.bounds == nullptr ? no_bounds_ : *options.bounds),
        values_of_(graph.var_count()) {}

  Schedule Run() && {
    for (const StateSpec& spec : options_.states)
      schedule_.states.push_back({spec});
    DefineInputs();
    for (const Node& node : graph_.nodes()) Select(node);
    ListOutputs();
    return std::move(schedule_);
  }

 private:
  using Region = Placement::Region;

  // Negative if no state has that name.
  int FindState(const std::string& name, std::string StateSpec::* key) const {
    const auto found = std::ranges::find(options_.states, name, key);
    return found == options_.states.end()
               ? -1
               : static_cast<int>(found - options_.states.begin());
  }

  void DefineInputs() {
    int port = 0;
    for (const Var* input : graph_.inputs()) {
      Value value = {.operand = PlainOperand(input, bounds_)};
      const int index = FindState(input->name, &StateSpec::input);
      value.region = index < 0 ? Region::kInput : Region::kPast;
      value.port = index < 0 ? port++ : index;
      if (index >= 0 && FindAppend(input, index)) {
        schedule_.states[index].grows_in_place = true;
        value.operand.strides = StridesWithOutermost(
            value.operand.dims, options_.states[index].growing_axis);
      }
      Define(input, std::move(value));
    }
  }

  // Notes the node that makes a state's output by appending to its input.
  bool FindAppend(const Var* input, int index) {
    const StateSpec& spec = options_.states[index];
    const Node* node =
        std::ranges::find(graph_.outputs(), spec.output, &GraphOutput::name)
            ->var->producer;
    return spec.grows() && node != nullptr &&
           AppendedAxis(*node) == spec.growing_axis &&
           node->inputs[0] == input && appends_.emplace(node, index).second;
  }

  void ListOutputs() {
    int port = 0;
    for (const auto& [name, var] : graph_.outputs()) {
      const int index = FindState(name, &StateSpec::output);
      if (index >= 0 && schedule_.states[index].grows_in_place) continue;
      schedule_.outputs.push_back(
          {InLayout(var, PlainStrides(*bounds_.Largest(var).shape),
                    var->producer),
           index < 0 ? Region::kOutput : Region::kPresent,
           index < 0 ? port++ : index});
    }
  }

  ValueId Define(const Var* var, Value value) {
    value.var = var;
    return values_of_[var->id].emplace_back(schedule_.Add(std::move(value)));
  }

  // The var as it was produced.
  ValueId Original(const Var* var) {
    if (!values_of_[var->id].empty()) return values_of_[var->id].front();
    return Define(var, {.operand = PlainOperand(var),
                        .region = Placement::Region::kConstant});
  }

  ValueId FindInLayout(const Var* var, const Dims& strides) const {
    for (const ValueId id : values_of_[var->id]) {
      const Operand& operand = schedule_.values[id].operand;
      if (SameLayout(operand.dims, operand.strides, strides)) return id;
    }
    return kNoValue;
  }

  ValueId InLayout(const Var* var, const Dims& strides, const Node* user) {
    const ValueId original = Original(var);
    if (const ValueId found = FindInLayout(var, strides); found != kNoValue) {
      return found;
    }
    if (var->is_constant()) {  // Lowering rearranges it, once.
      Value value = schedule_.values[original];
      value.operand.strides = strides;
      return Define(var, std::move(value));
    }
    return values_of_[var->id].emplace_back(
        schedule_.AddCopy(original, strides, user));
  }

  ScheduledStep PickKernel(const Node& node, const KernelQuery& query) const {
    Contest contest = MatchCandidates(
        query,
        {.has_copy =
             [&](int i, const Dims& strides) {
               return FindInLayout(node.inputs[i], strides) != kNoValue;
             },
         .leaves_graph = [&](int i) { return node.outputs[i]->is_output(); }});
    ScheduledStep step{.node = &node, .declined = std::move(contest.declined)};
    const Contender* cheapest = contest.Cheapest();
    if (cheapest == nullptr) {
      step.match = KernelMatch::AllPlain(query);
      return step;
    }

    std::vector<const Contender*> finalists;
    if (options_.tuner != nullptr && !query.is_bounded) {
      finalists = Finalists(node, *cheapest, contest.contenders);
    }
    const auto [winner, reason] = finalists.size() > 1
                                      ? options_.tuner->Decide(query, finalists)
                                      : Tuner::Verdict{cheapest};
    for (const Contender& loser : contest.contenders) {
      if (&loser == winner) continue;
      const bool by_tuner =
          !reason.empty() && std::ranges::count(finalists, &loser) > 0;
      step.declined.push_back(absl::StrCat(
          loser.candidate->name, ": ", by_tuner ? reason : kEstimatedSlower));
    }
    if (options_.use != nullptr)
      Record(node.op, contest, *winner, *options_.use);
    step.candidate = winner->candidate;
    step.match = winner->match;
    return step;
  }

  void Select(const Node& node) {
    KernelQuery query{node.op, target_, catalog_};
    for (const Var* input : node.inputs) {
      const ValueId id = Original(input);
      query.inputs.push_back(schedule_.values[id].operand);
    }
    for (const Var* output : node.outputs) {
      query.outputs.push_back(PlainOperand(output, bounds_));
    }
    query.is_bounded = HasRunTimeSizes(node);
    query.bounds_agree = bounds_.IsConsistent(node);
    const auto is_empty = [](const Operand& operand) {
      return operand.size() == 0;
    };
    const bool makes_nothing = std::ranges::all_of(query.outputs, is_empty);
    if (makes_nothing && !query.is_bounded) {
      for (const Var* output : node.outputs) {
        Define(output, {PlainOperand(output)});
      }
      return;
    }

    ScheduledStep step = {.node = &node, .flow = {FlowKindOf(node.op)}};
    const auto append = appends_.find(&node);
    if (append != appends_.end()) {
      step.candidate = &kAppend;
      step.match =
          MatchAppend(query, options_.states[append->second].growing_axis);
    } else if (step.flow.kind == Flow::Kind::kGuard) {
      step.match = MatchGuard(query);
    } else if (step.flow.kind != Flow::Kind::kNone || makes_nothing) {
      step.match = KernelMatch::AllPlain(query);
    } else {
      step = PickKernel(node, query);
    }
    const KernelMatch& match = step.match;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      step.inputs.push_back(
          InLayout(node.inputs[i], match.inputs[i].strides, &node));
    }
    const bool is_view = !match.view_offsets.empty();
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Value value{std::move(query.outputs[i])};
      value.operand.strides = match.outputs[i].strides;
      if (append != appends_.end()) {
        value.region = Region::kPast;
        value.port = append->second;
      } else if (is_view && value.operand.size() > 0) {
        value.base = step.inputs[step.flow.kind == Flow::Kind::kGuard ? 1 : 0];
        value.offset = match.view_offsets[i] * SizeOf(value.operand.dtype);
      }
      step.outputs.push_back(Define(node.outputs[i], std::move(value)));
    }
    if (!is_view || query.is_bounded)
      schedule_.steps.push_back(std::move(step));
  }

  const Graph& graph_;
  const Catalog& catalog_;
  const Target& target_;
  SelectionOptions options_;
  const Bounds no_bounds_;
  const Bounds& bounds_;
  Schedule schedule_;
  std::map<const Node*, int> appends_;  // The states that they extend.
  std::vector<absl::InlinedVector<ValueId, 2>> values_of_;  // By var.
};

}  // namespace

Schedule SelectKernels(const Graph& graph, const Catalog& catalog,
                       const Target& target, const SelectionOptions& options) {
  return Selector(graph, catalog, target, options).Run();
}

}  // namespace tarn
