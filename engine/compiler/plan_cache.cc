#include "engine/compiler/plan_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "engine/base/fork.h"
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

bool Takes(const Plan& plan, const Port& port, const NamedView& input) {
  const TensorView& view = input.view;
  if (port.name != input.name || port.dtype != view.dtype) return false;
  if (port.is_bounded()) {
    return std::ranges::equal(view.dims, plan.shapes[port.shape].open,
                              MayEqual) &&
           std::ranges::equal(view.dims, port.dims, std::less_equal());
  }
  return view.dims == port.dims &&
         (!port.bound_value || view.size() == 0 ||
          std::memcmp(view.data, port.bound_value->data(), view.bytes()) == 0);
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

}  // namespace

PlanCache::PlanCache(Model model, Bindings bindings, size_t capacity,
                     Planner planner)
    : model_(std::move(model)),
      capacity_(std::max<size_t>(capacity, 1)),
      planner_(
          planner
              ? std::move(planner)
              : [this](const Bindings& all) { return model_.MakePlan(all); }),
      bindings_(std::move(bindings)) {
  bindings_.max_dims.insert(model_.metadata().max_dims.begin(),
                            model_.metadata().max_dims.end());
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanCache::PlanFor(
    absl::Span<const NamedView> inputs) {
  const ScopedDelayForks delay;
  std::unique_lock lock(mutex_);
  if (std::shared_ptr<const Plan> known = Find(inputs)) return known;
  const OpenSizes sizes = OpenSizesOf(inputs);
  const Bindings exact = BindingsFor(inputs, sizes);
  const OpenSizes bounds = BoundsForChanges(sizes);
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

std::shared_ptr<const Plan> PlanCache::Find(
    absl::Span<const NamedView> inputs) {
  auto best = plans_.end();
  for (auto plan = plans_.begin(); plan != plans_.end(); ++plan) {
    const auto takes = [&](const Port& port, const NamedView& input) {
      return Takes(**plan, port, input);
    };
    if (!std::ranges::equal((*plan)->inputs, inputs, takes)) continue;
    const bool is_exact =
        std::ranges::none_of((*plan)->inputs, &Port::is_bounded);
    if (is_exact || best == plans_.end()) best = plan;
    if (is_exact) break;
  }
  if (best == plans_.end()) return nullptr;
  std::rotate(plans_.begin(), best, best + 1);
  return plans_.front();
}

PlanCache::OpenSizes PlanCache::OpenSizesOf(
    absl::Span<const NamedView> inputs) const {
  const Graph& graph = model_.graph();
  OpenSizes sizes;
  for (size_t i = 0; i < std::min(inputs.size(), graph.inputs().size()); ++i) {
    const Var* input = graph.inputs()[i];
    const Dims& dims = inputs[i].view.dims;
    if (!input->desc.shape || input->desc.shape->size() != dims.size())
      continue;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (IsOpen((*input->desc.shape)[axis]))
        sizes[NameOfInputBound(graph, input, axis)] = dims[axis];
    }
  }
  return sizes;
}

Bindings PlanCache::BindingsFor(absl::Span<const NamedView> inputs,
                                const OpenSizes& sizes) {
  for (const auto& [name, size] : sizes) {
    const auto bound = bindings_.max_dims.find(name);
    if (bound != bindings_.max_dims.end() && bound->second < size)
      bound->second = RoomFor(size);
  }
  Bindings all = bindings_;
  for (const auto& [name, view] : inputs) {
    all.values[std::string(name)] = Tensor::Borrow(view);
    // A shape makes an input that has a default one that each run gives.
    if (model_.optional_inputs().defaults.contains(std::string(name)))
      all.shapes[std::string(name)] = view.dims;
  }
  return all;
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
