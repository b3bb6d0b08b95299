#include "engine/compiler/model.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/base/fork.h"
#include "engine/base/status.h"
#include "engine/compiler/arrange_flow.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/lower.h"
#include "engine/compiler/open_sizes.h"
#include "engine/compiler/plan_limits.h"
#include "engine/compiler/rebuild.h"
#include "engine/compiler/replace_defaults.h"
#include "engine/compiler/select_kernels.h"
#include "engine/compiler/share_storage.h"
#include "engine/compiler/tuner.h"
#include "engine/graph/optional_inputs.h"
#include "engine/graph/variable.h"
#include "engine/graph/verifier.h"

namespace tarn {
namespace {

using Folding = GraphBuilder::Folding;

absl::StatusOr<Target> TargetOf(const PlanOptions& options) {
  if (!options.target) return Target::Host();
  if ((options.tune || options.tuning_cache != nullptr) &&
      options.target != Target::Host()) {
    return Invalid("the timings of kernels hold only for this machine");
  }
  if (!Extends(options.target->dot, options.target->isa)) {
    return Invalid("no processor has ", Name(options.target->dot), " beside ",
                   Name(options.target->isa));
  }
  if (options.target->half == HalfMath::kBf16 &&
      options.target->isa != Isa::kAvx512) {
    return Invalid("no processor has bf16 beside ", Name(options.target->isa));
  }
  const CacheSizes& caches = options.target->caches;
  for (const auto level : {&CacheSizes::level1, &CacheSizes::level2}) {
    if (caches.*level < kSmallestCaches.*level ||
        caches.*level > kLargestCaches.*level) {
      return Invalid("the target has a cache of ", caches.*level,
                     " bytes, at a level that must have from ",
                     kSmallestCaches.*level, " to ", kLargestCaches.*level);
    }
  }
  return *options.target;
}

Target WithinPrecision(Target target, Precision precision) {
  if (precision == Precision::kF32) target.half = HalfMath::kNone;
  return target;
}

Schedule Select(const Graph& graph, const Catalog& catalog,
                const Target& target, const PlanOptions& options,
                SelectionOptions selection) {
  if (options.tuning_cache == nullptr && !options.tune)
    return SelectKernels(graph, catalog, target, selection);
  TuningCache for_this_plan("");
  Tuner tuner(options.tuning_cache ? *options.tuning_cache : for_this_plan,
              options.threads, options.tune ? SteadySeconds : TrialClock());
  selection.tuner = &tuner;
  return SelectKernels(graph, catalog, target, selection);
}

// Checks that a plan of `graph` would be within the limits, at its bounds.
absl::Status BoundOpenSizes(Graph& graph, const MaxDims& max_dims) {
  if (!std::ranges::all_of(graph.nodes(), &Node::validated) ||
      std::ranges::any_of(graph.inputs(),
                          [](const Var* x) { return !x->desc.is_static(); })) {
    TARN_ASSIGN_OR_RETURN(graph, SettleOpenSizes(graph));
  }
  TARN_ASSIGN_OR_RETURN(const Bounds bounds, Bounds::Find(graph, max_dims));
  return CheckWithinLimits(graph, bounds);
}

// An input's default shape, but for the axes that `dims` or the model close.
Dims KeepClosedAxes(Dims shape, const Graph& graph, const Var* input,
                    const std::map<std::string, int64_t>& dims) {
  const std::optional<Dims>& declared = input->desc.shape;
  if (!declared || declared->size() != shape.size()) return shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto size = dims.find(NameOfInputBound(graph, input, axis));
    if (size != dims.end()) shape[axis] = size->second;
    if (!IsOpen((*declared)[axis])) shape[axis] = (*declared)[axis];
  }
  return shape;
}

// Whether folding could make a second, or a wider, copy of some weights.
bool MayFoldWeights(const Graph& graph) {
  constexpr int64_t kFewestWeights = 4096;
  return std::ranges::any_of(graph.vars(), [](const Var& var) {
    if (var.desc.dtype == DType::kI8 || var.desc.dtype == DType::kU8)
      return true;
    return var.is_constant() && var.desc.value->size() >= kFewestWeights &&
           std::ranges::any_of(var.uses, [](const Use& use) {
             return use.node->inputs.size() == 1;
           });
  });
}

bool HasVariables(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.op.As<Variable>() != nullptr;
  });
}

// All that can be done for every plan at once.
absl::StatusOr<Graph> Simplify(const Graph& graph, const Catalog& catalog,
                               std::vector<absl::string_view>& fired) {
  const auto rewritten = [&](const Graph& source, Folding folding,
                             Stage stage) -> absl::StatusOr<Graph> {
    constexpr Target kAnyTarget = {Isa::kNeon};
    TARN_ASSIGN_OR_RETURN(BoundGraph copy, Bind(source, {}, folding));
    TARN_RETURN_IF_ERROR(ApplyRewrites(
        catalog, kAnyTarget, stage, copy.graph,
        {.fired = [&](const Rewrite& r) { fired.push_back(r.name); }}));
    return std::move(copy.graph);
  };
  std::optional<Graph> narrow;
  if (MayFoldWeights(graph)) {
    TARN_ASSIGN_OR_RETURN(
        narrow, rewritten(graph, Folding::kKeepNodes, Stage::kKeepNarrow));
  }
  return rewritten(narrow ? *narrow : graph, Folding::kFoldConstants,
                   Stage::kSimplify);
}

}  // namespace

struct Model::State {
  // Binds `usual`, unless the bindings give an input that has a default.
  absl::StatusOr<BoundGraph> BindInputs(const Graph& usual,
                                        const Bindings& bindings,
                                        Folding folding) const;

  // Adds the file's own bounds, and the default shape of each open input, where
  // `bindings` do not name them.
  Bindings WithDefaults(Bindings bindings) const;

  absl::StatusOr<StateAnalysis> FindState(const StatePairs& pairs) const;

  // All that a plan binds: `bindings`, the defaults, and what its state needs.
  absl::StatusOr<Bindings> Complete(
      const Bindings& bindings, std::vector<StateSpec>* states = nullptr) const;
  // The graph that the rewrites of a plan start from. `bindings` include the
  // defaults. `deciding` gets the inputs whose values would make sizes static.
  absl::StatusOr<BoundGraph> BindFully(
      const Bindings& bindings,
      std::vector<std::string>* deciding = nullptr) const;

  absl::StatusOr<Plan> MakePlan(const Bindings& bindings,
                                const PlanOptions& options, WeightCache& cache);

  const Catalog& catalog;
  Graph original;
  Graph simplified;
  ModelExtras extras;
  std::vector<absl::string_view> simplified_by;  // The rewrites that fired.
  std::vector<StateSpec> variables;  // `simplified` has ports for them.

  std::mutex weights_mutex = {};
  WeightCache weights = WeightCache(extras.packed_weights.get());
};

absl::StatusOr<Model> Model::Create(Graph graph, const Catalog& catalog,
                                    ModelExtras extras) {
  TARN_RETURN_IF_ERROR(Verify(graph));
  if (graph.outputs().empty()) return Invalid("the graph has no outputs");
  graph.RemoveDeadCode();
  if (extras.optional_inputs == nullptr) {
    extras.optional_inputs = std::make_shared<const OptionalInputs>();
  }
  std::vector<absl::string_view> fired;
  std::vector<StateSpec> variables;
  std::optional<Graph> exposed;
  if (HasVariables(graph)) {
    TARN_ASSIGN_OR_RETURN(exposed,
                          Rebuild(graph, {.folding = Folding::kKeepNodes,
                                          .variables = &variables}));
  }
  TARN_ASSIGN_OR_RETURN(Graph simplified,
                        Simplify(exposed ? *exposed : graph, catalog, fired));
  return Model(std::shared_ptr<State>(
      new State{catalog, std::move(graph), std::move(simplified),
                std::move(extras), std::move(fired), std::move(variables)}));
}

const Graph& Model::graph() const { return state_->original; }

const OptionalInputs& Model::optional_inputs() const {
  return *state_->extras.optional_inputs;
}

const std::vector<std::string>& Model::warnings() const {
  return state_->extras.warnings;
}

const SourceFiles& Model::source_files() const {
  return state_->extras.source_files;
}

const Metadata& Model::metadata() const { return state_->extras.metadata; }

absl::Status Model::VerifyWeights() const {
  const ScopedDelayForks delay;
  const std::scoped_lock lock(state_->weights_mutex);
  return state_->weights.VerifyAll();
}

absl::StatusOr<Graph> Model::InferShapes(const Bindings& bindings) const {
  TARN_ASSIGN_OR_RETURN(
      BoundGraph bound,
      state_->BindInputs(state_->original, bindings, Folding::kKeepNodes));
  return std::move(bound.graph);
}

absl::StatusOr<std::shared_ptr<const Plan>> Model::MakePlan(
    const Bindings& bindings, const PlanOptions& options) const {
  TARN_RETURN_IF_ERROR(ThreadPool::CheckSize(options.threads));
  TARN_ASSIGN_OR_RETURN(Plan plan,
                        state_->MakePlan(bindings, options, state_->weights));
  return std::make_shared<const Plan>(std::move(plan));
}

absl::StatusOr<StateAnalysis> Model::FindState(const StatePairs& pairs) const {
  return state_->FindState(pairs);
}

std::shared_ptr<SessionState> Model::NewState(
    std::vector<StateSpec> specs) const {
  return std::make_shared<SessionState>(std::move(specs), state_->catalog.copy);
}

StatePairs Model::GuessState() const {
  return GuessStatePairs(state_->simplified);
}

absl::StatusOr<std::vector<std::string>> Model::RehearsePlan(
    const Bindings& bindings) const {
  std::vector<std::string> deciding;
  TARN_ASSIGN_OR_RETURN(const Bindings all, state_->Complete(bindings));
  absl::Status status = state_->BindFully(all, &deciding).status();
  if (!status.ok() && deciding.empty()) return status;
  return deciding;
}

absl::Status Model::Pack(const Bindings& bindings, const Target& target,
                         PackedWeights& packed) const {
  WeightCache recorder(/*stored=*/nullptr, &packed);
  return state_->MakePlan(bindings, {.target = target}, recorder).status();
}

absl::Status Model::Survey(const Bindings& bindings, const Target& processor,
                           CatalogUse& use) const {
  const Target target = WithinPrecision(processor, bindings.precision);
  // Those that fold away must still be read from a file.
  for (const Graph* loaded : {&graph(), &optional_inputs().graph}) {
    for (const Node& node : loaded->nodes())
      use.operators.insert(node.op.name());
  }
  use.rewrites.insert(state_->simplified_by.begin(),
                      state_->simplified_by.end());
  TARN_ASSIGN_OR_RETURN(const Bindings all, state_->Complete(bindings));
  TARN_ASSIGN_OR_RETURN(BoundGraph bound, state_->BindFully(all));
  for (const Stage stage : kStages) {
    TARN_RETURN_IF_ERROR(ApplyRewrites(
        state_->catalog, target, stage, bound.graph,
        {.fired = [&](const Rewrite& r) { use.rewrites.insert(r.name); }}));
    // The last stage joins steps into ones that run their kernels unseen.
    if (stage >= Stage::kCombine) {
      TARN_ASSIGN_OR_RETURN(const Bounds bounds,
                            Bounds::Find(bound.graph, all.max_dims));
      SelectKernels(bound.graph, state_->catalog, target,
                    {.use = &use, .bounds = &bounds});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<BoundGraph> Model::State::BindInputs(const Graph& usual,
                                                    const Bindings& bindings,
                                                    Folding folding) const {
  TARN_ASSIGN_OR_RETURN(
      const std::optional<ReplacedDefaults> replaced,
      ReplaceDefaults(*extras.optional_inputs, bindings, folding));
  if (!replaced) return Bind(usual, bindings, folding);
  return Bind(replaced->graph, replaced->bindings, folding, replaced->inputs);
}

Bindings Model::State::WithDefaults(Bindings bindings) const {
  bindings.max_dims.insert(extras.metadata.max_dims.begin(),
                           extras.metadata.max_dims.end());
  const std::map<std::string, Dims>& defaults = extras.metadata.default_shapes;
  for (const Var* input : original.inputs()) {
    const auto shape = defaults.find(input->name);
    const bool is_state = std::ranges::any_of(
        bindings.state,
        [&](const auto& pair) { return pair.second == input->name; });
    if (shape != defaults.end() && !input->desc.is_static() && !is_state &&
        !bindings.values.contains(input->name)) {
      bindings.shapes.emplace(
          input->name,
          KeepClosedAxes(shape->second, original, input, bindings.dims));
    }
  }
  return bindings;
}

absl::StatusOr<StateAnalysis> Model::State::FindState(
    const StatePairs& pairs) const {
  StateAnalysis analysis;
  if (!pairs.empty()) {
    TARN_ASSIGN_OR_RETURN(const StatePairs named,
                          ExpandStatePairs(original, pairs));
    TARN_ASSIGN_OR_RETURN(
        analysis, AnalyzeState(simplified, *extras.optional_inputs, named));
  }
  for (const StateSpec& variable : variables) {
    if (std::ranges::count(analysis.specs, variable.input, &StateSpec::input))
      return Invalid(Quote(variable.input), " is a variable, not an input");
    analysis.specs.push_back(variable);
  }
  return analysis;
}

absl::StatusOr<Bindings> Model::State::Complete(
    const Bindings& bindings, std::vector<StateSpec>* states) const {
  TARN_ASSIGN_OR_RETURN(StateAnalysis analysis, FindState(bindings.state));
  Bindings all = WithDefaults(bindings);
  BindState(simplified, analysis.specs, all);
  if (states != nullptr) *states = std::move(analysis.specs);
  return all;
}

absl::StatusOr<BoundGraph> Model::State::BindFully(
    const Bindings& bindings, std::vector<std::string>* deciding) const {
  TARN_ASSIGN_OR_RETURN(BoundGraph bound, BindInputs(simplified, bindings,
                                                     Folding::kFoldConstants));
  bound.graph.RemoveDeadCode();
  TARN_RETURN_IF_ERROR(CheckInputsAreBounded(bound.graph, bindings));
  absl::Status status = BoundOpenSizes(bound.graph, bindings.max_dims);
  if (status.ok() && deciding == nullptr) return bound;
  const std::vector<std::string> names = InputsThatDecideShapes(bound.graph);
  if (deciding != nullptr) *deciding = names;
  if (status.ok()) return bound;
  if (names.empty()) return status;
  return WithContext(status, "without the value of input " + Quote(names[0]));
}

absl::StatusOr<Plan> Model::State::MakePlan(const Bindings& bindings,
                                            const PlanOptions& options,
                                            WeightCache& cache) {
  const ScopedDelayForks delay;  // A child may want to plan too.
  TARN_ASSIGN_OR_RETURN(const Target processor, TargetOf(options));
  const Target target = WithinPrecision(processor, bindings.precision);
  std::vector<StateSpec> states;
  TARN_ASSIGN_OR_RETURN(const Bindings all, Complete(bindings, &states));
  TARN_ASSIGN_OR_RETURN(BoundGraph bound, BindFully(all));
  Graph& graph = bound.graph;
  for (const Stage stage : kStages) {
    TARN_RETURN_IF_ERROR(ApplyRewrites(catalog, target, stage, graph));
  }

  TARN_ASSIGN_OR_RETURN(const Bounds bounds, Bounds::Find(graph, all.max_dims));
  Schedule schedule = Select(graph, catalog, target, options,
                             {.bounds = &bounds, .states = states});
  TARN_RETURN_IF_ERROR(ArrangeFlow(graph, schedule));
  ShareStorage(schedule);
  const std::scoped_lock lock(weights_mutex);
  TARN_ASSIGN_OR_RETURN(Plan plan, Lower(graph, bounds, std::move(schedule),
                                         catalog, target, cache));
  for (Port& input : plan.inputs) {
    if (const auto value = bound.values.find(input.name);
        value != bound.values.end()) {
      input.bound_value = value->second;
    }
  }
  return plan;
}

}  // namespace tarn
