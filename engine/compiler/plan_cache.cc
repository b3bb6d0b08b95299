#include "engine/compiler/plan_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/fork.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/compiler/bounds.h"
#include "engine/graph/optional_inputs.h"

namespace tarn {
namespace {

constexpr int64_t kPlansBeforeBounds = 4;

// Some sizes shrink as an input grows, and each such bound costs a plan.
constexpr int64_t kMostRaisesUnderBounds = 6;
// A hook takes some twenty times as long as a kernel for the same work.
constexpr double kMostWorkInHooks = 0.005;

// Only a plan of static shapes has chains. From this much work in a step on,
// they save more than planning the step costs.
constexpr double kFlopsWorthAPlan = 2e7;

int64_t RoomFor(int64_t size) {
  return std::min<int64_t>(std::bit_ceil<uint64_t>(size), kMaxElements);
}

bool Takes(const Plan& plan, const Port& port, const Dims& dims) {
  if (!port.is_bounded()) return dims == port.dims;
  return std::ranges::equal(dims, plan.shapes[port.shape].open, MayEqual) &&
         std::ranges::equal(dims, port.dims, std::less_equal());
}

bool Takes(const Plan& plan, absl::Span<const NamedView> inputs,
           const SessionState* state) {
  const auto takes = [&](const Port& port, const NamedView& input) {
    const TensorView& view = input.view;
    return port.name == input.name && port.dtype == view.dtype &&
           Takes(plan, port, view.dims) &&
           (!port.bound_value || view.size() == 0 ||
            std::memcmp(view.data, port.bound_value->data(), view.bytes()) ==
                0);
  };
  const auto keeps = [&](const PlannedState& planned,
                         const SessionState::Slot& slot) {
    return slot.is_initial || Takes(plan, planned.past, slot.dims);
  };
  return std::ranges::equal(plan.inputs, inputs, takes) &&
         (state == nullptr ||
          std::ranges::equal(plan.states, state->slots(), keeps));
}

double FlopsOf(const Plan& plan, bool (*counts)(const Step&)) {
  double flops = 0;
  for (const Step& step : plan.steps)
    flops += counts(step) ? static_cast<double>(step.flops) : 0;
  return flops;
}

double AllFlopsOf(const Plan& plan) {
  return FlopsOf(plan, [](const Step&) { return true; });
}

// Whether bounds have cost it the kernels that matter.
bool LeansOnHooks(const Plan& plan) {
  const auto is_left_out = [](const Step& step) {
    return step.kernel == "plain" && !step.declined.empty();
  };
  return FlopsOf(plan, is_left_out) > kMostWorkInHooks * AllFlopsOf(plan);
}

bool RepaysPlanning(const Plan& plan) {
  return AllFlopsOf(plan) >
             kFlopsWorthAPlan * static_cast<double>(plan.steps.size()) &&
         std::ranges::any_of(
             plan.steps, [](const Step& step) { return !step.stages.empty(); });
}

// By the names of their bounds.
std::set<std::string> CacheLengthsOf(const StateAnalysis& state) {
  std::set<std::string> names;
  for (const StateSpec& spec : state.specs) {
    if (spec.grows()) names.insert(spec.size_names[spec.growing_axis]);
  }
  return names;
}

}  // namespace

PlanCache::PlanCache(Model model, Bindings bindings, size_t capacity,
                     Planner planner)
    : model_(std::move(model)),
      capacity_(std::max<size_t>(capacity, 1)),
      planner_(
          planner
              ? std::move(planner)
              : [this](const Bindings& all) { return model_.MakePlan(all); }),
      state_(model_.FindState(bindings.state)),
      bindings_(std::move(bindings)) {
  bindings_.max_dims.insert(model_.metadata().max_dims.begin(),
                            model_.metadata().max_dims.end());
  if (!state_.ok()) return;
  for (const Var* input : model_.graph().inputs()) {
    if (std::ranges::count(state_->specs, input->name, &StateSpec::input) == 0)
      inputs_.push_back(input);
  }
  for (const auto& [name, var] : model_.graph().outputs()) {
    if (std::ranges::count(state_->specs, name, &StateSpec::output) == 0)
      outputs_.push_back(name);
  }
  if (state_->grows()) {
    // The number of new tokens is no reason to stop.
    const std::set<std::string> lengths = CacheLengthsOf(*state_);
    firm_bounds_ = bindings_.max_dims;
    for (const std::string& name : state_->joined_sizes) {
      if (!lengths.contains(name)) firm_bounds_.erase(name);
    }
  }
  caches_ = bindings_.state.empty()
                ? model_.FindState(model_.GuessState()).value_or(*state_)
                : *state_;
}

absl::Status PlanCache::CheckInputCount(size_t count) const {
  TARN_RETURN_IF_ERROR(state_.status());
  if (count == inputs_.size()) return absl::OkStatus();
  const bool has_more = inputs_.size() < model_.graph().inputs().size();
  return Invalid("the model has ", inputs_.size(), " inputs",
                 has_more ? " beside its state" : "", ", but got ", count);
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanCache::PlanFor(
    absl::Span<const NamedView> inputs, const SessionState* state) {
  TARN_RETURN_IF_ERROR(state_.status());
  const ScopedDelayForks delay;
  std::unique_lock lock(mutex_);
  if (std::shared_ptr<const Plan> known = Find(inputs, state)) return known;
  Shapes shapes;
  for (const auto& [name, view] : inputs) shapes[std::string(name)] = view.dims;
  for (size_t i = 0; state != nullptr && i < state->slots().size(); ++i) {
    if (!state->slots()[i].is_initial)
      shapes[state->specs()[i].input] = state->slots()[i].dims;
  }
  const OpenSizes sizes = OpenSizesOf(shapes);
  TARN_RETURN_IF_ERROR(RaiseToFit(sizes));
  const Bindings exact = BindingsFor(inputs, shapes);
  is_decoding_ = is_decoding_ || state_->grows() || SeemsFedBack(sizes);
  const OpenSizes bounds = is_decoding_ && bounds_help_
                               ? BoundsForDecoder(sizes)
                               : BoundsForChanges(sizes);
  lock.unlock();  // Other threads go on with the plans that there are.

  absl::StatusOr<std::shared_ptr<const Plan>> plan = absl::UnknownError("");
  if (!bounds.empty()) {
    Bindings bounded = exact;
    bounded.max_dims.insert(bounds.begin(), bounds.end());
    plan = planner_(bounded);
  }
  const bool bounds_helped =
      plan.ok() && !LeansOnHooks(**plan) &&
      std::ranges::none_of((*plan)->shapes, &BoundedShape::assumes_rank);
  if (!bounds_helped) plan = planner_(exact);
  TARN_RETURN_IF_ERROR(plan.status());

  lock.lock();
  if (!bounds.empty() && !bounds_helped) bounds_help_ = false;
  has_chosen_bounds_ |= bounds_helped;
  ++plans_made_;
  plans_.insert(plans_.begin(), *plan);
  if (plans_.size() > capacity_) plans_.pop_back();
  return plan;
}

std::shared_ptr<const Plan> PlanCache::Find(absl::Span<const NamedView> inputs,
                                            const SessionState* state) {
  auto best = plans_.end();
  for (auto plan = plans_.begin(); plan != plans_.end(); ++plan) {
    if (!Takes(**plan, inputs, state)) continue;
    const bool is_exact =
        std::ranges::none_of((*plan)->inputs, &Port::is_bounded);
    if (is_exact || best == plans_.end()) best = plan;
    if (is_exact) break;
  }
  if (best == plans_.end()) return nullptr;
  std::rotate(plans_.begin(), best, best + 1);
  return plans_.front();
}

PlanCache::OpenSizes PlanCache::OpenSizesOf(const Shapes& shapes) const {
  const Graph& graph = model_.graph();
  OpenSizes sizes;
  for (const Var* input : graph.inputs()) {
    const auto given = shapes.find(input->name);
    if (given == shapes.end() || !input->desc.shape ||
        input->desc.shape->size() != given->second.size()) {
      continue;
    }
    for (size_t axis = 0; axis < given->second.size(); ++axis) {
      if (!IsOpen((*input->desc.shape)[axis])) continue;
      int64_t& size = sizes[NameOfInputBound(graph, input, axis)];
      size = std::max(size, given->second[axis]);
    }
  }
  return sizes;
}

absl::Status PlanCache::RaiseToFit(const OpenSizes& sizes) {
  for (const auto& [name, size] : sizes) {
    const auto bound = bindings_.max_dims.find(name);
    if (bound == bindings_.max_dims.end() || bound->second >= size) continue;
    if (firm_bounds_.contains(name)) {
      return absl::OutOfRangeError(absl::StrCat(
          "size ", Quote(name), " needs ", size, ", but its bound is ",
          bound->second,
          "; reset the state, cut it back, or set a larger bound in max_dims"));
    }
    bound->second = RoomFor(size);
  }
  return absl::OkStatus();
}

Bindings PlanCache::BindingsFor(absl::Span<const NamedView> inputs,
                                const Shapes& shapes) const {
  Bindings all = bindings_;
  for (const auto& [name, view] : inputs) {
    all.values[std::string(name)] = Tensor::Borrow(view);
    // A shape makes an input that has a default one that each run gives.
    if (model_.optional_inputs().defaults.contains(std::string(name)))
      all.shapes[std::string(name)] = view.dims;
  }
  for (const StateSpec& spec : state_->specs) {
    if (const auto kept = shapes.find(spec.input); kept != shapes.end())
      all.shapes[spec.input] = kept->second;
  }
  return all;
}

bool PlanCache::SeemsFedBack(const OpenSizes& sizes) const {
  return std::ranges::any_of(
      CacheLengthsOf(caches_), [&](const std::string& name) {
        const auto size = sizes.find(name);
        const auto range = ranges_.find(name);
        return size != sizes.end() &&
               (size->second == 0 || (range != ranges_.end() &&
                                      size->second > range->second.second));
      });
}

PlanCache::OpenSizes PlanCache::BoundsForDecoder(const OpenSizes& sizes) const {
  // Each new token has a row of every tensor, and of the logits.
  constexpr int64_t kUsualStep = 512;
  const std::set<std::string> lengths = CacheLengthsOf(caches_);
  std::set<std::string> steady;
  for (const StateSpec& spec : caches_.specs) {
    for (int axis = 0; axis < std::ssize(spec.size_names); ++axis) {
      if (axis != spec.growing_axis) steady.insert(spec.size_names[axis]);
    }
  }
  OpenSizes bounds;
  for (const auto& [name, size] : sizes) {
    if (steady.contains(name)) continue;
    if (lengths.contains(name)) {
      bounds[name] = UsualCacheBound(size);
    } else if (caches_.joined_sizes.contains(name)) {
      bounds[name] = RoomFor(std::max(size, kUsualStep));
    } else {  // Such as a mask's, which spans the cache and the new tokens.
      bounds[name] = 2 * UsualCacheBound(size);
    }
  }
  return bounds;
}

PlanCache::OpenSizes PlanCache::BoundsForChanges(const OpenSizes& sizes) {
  OpenSizes changed;
  for (const auto& [name, size] : sizes) {
    auto& [least, most] = ranges_.try_emplace(name, size, size).first->second;
    least = std::min(least, size);
    most = std::max(most, size);
    if (least < most && !bindings_.max_dims.contains(name))
      changed[name] = most;
  }
  if (!bounds_help_ || plans_made_ < kPlansBeforeBounds ||
      (!plans_.empty() && RepaysPlanning(*plans_.front()))) {
    return {};
  }
  // Room costs only addresses, but the factors of several dimensions multiply.
  for (auto& [name, bound] : changed)
    bound = RoomFor(bound * (changed.size() == 1 ? 4 : 2));
  return changed;
}

void PlanCache::Raise(const ExceededBound& exceeded) {
  const ScopedDelayForks delay;
  const std::scoped_lock lock(mutex_);
  int64_t& bound = bindings_.max_dims[exceeded.name];
  bound = std::max(bound, RoomFor(exceeded.needed));
  if (has_chosen_bounds_ && ++raises_under_bounds_ > kMostRaisesUnderBounds)
    bounds_help_ = false;
  std::erase_if(plans_, [](const std::shared_ptr<const Plan>& plan) {
    return std::ranges::any_of(plan->steps, [](const Step& step) {
      return step.size_rule != nullptr || step.flow.kind != Flow::Kind::kNone;
    });
  });
}

int64_t PlanCache::plans_made() const {
  const ScopedDelayForks delay;
  const std::scoped_lock lock(mutex_);
  return plans_made_;
}

}  // namespace tarn
