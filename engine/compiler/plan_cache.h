// Gives a plan for whatever inputs come, so that the caller need foresee no
// shape and no bound.
//
// The first few sets of shapes get plans of their own, which are the fastest.
// If shapes go on changing, the dimensions that have changed get generous
// bounds, and one plan serves them all, unless that would run much slower. A
// decoder, whose cache grows with every run, gets such a plan at once.

#ifndef TARN_ENGINE_COMPILER_PLAN_CACHE_H_
#define TARN_ENGINE_COMPILER_PLAN_CACHE_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/compiler/model.h"
#include "engine/runtime/session.h"

namespace tarn {

struct NamedView {
  absl::string_view name;
  TensorView view;  // Plain, and aligned.
};

// All methods are thread-safe.
class PlanCache {
 public:
  using Planner = std::function<absl::StatusOr<std::shared_ptr<const Plan>>(
      const Bindings&)>;

  // Every plan has `bindings`, but for bounds that turn out too small. If it is
  // given, `planner` stands in for Model::MakePlan.
  PlanCache(Model model, Bindings bindings, size_t capacity,
            Planner planner = nullptr);

  const Model& model() const { return model_; }

  // What its plans keep between runs, or what is wrong with the pairs.
  const absl::StatusOr<StateAnalysis>& state() const { return state_; }
  // The model's inputs, and the names of its outputs, but for those.
  const std::vector<const Var*>& inputs() const { return inputs_; }
  const std::vector<std::string>& outputs() const { return outputs_; }
  absl::Status CheckInputCount(size_t count) const;

  // `inputs` are those of inputs(), and then any that have defaults. `state`
  // may be null if there is none.
  absl::StatusOr<std::shared_ptr<const Plan>> PlanFor(
      absl::Span<const NamedView> inputs, const SessionState* state = nullptr);

  // Later plans make room for what a run has needed.
  void Raise(const ExceededBound& exceeded);

  int64_t plans_made() const;

 private:
  // The sizes of the inputs' open dimensions, by the names of their bounds.
  using OpenSizes = std::map<std::string, int64_t>;

  using Shapes = std::map<std::string, Dims>;  // By input.

  OpenSizes OpenSizesOf(const Shapes& shapes) const;
  OpenSizes BoundsForDecoder(const OpenSizes& sizes) const;

  // These need the lock.
  std::shared_ptr<const Plan> Find(absl::Span<const NamedView> inputs,
                                   const SessionState* state);
  // Whether what may be a cache is empty, or longer than it has been.
  bool SeemsFedBack(const OpenSizes& sizes) const;
  absl::Status RaiseToFit(const OpenSizes& sizes);
  Bindings BindingsFor(absl::Span<const NamedView> inputs,
                       const Shapes& shapes) const;
  // The bounds to try for the dimensions that have changed, if it is time to.
  OpenSizes BoundsForChanges(const OpenSizes& sizes);

  const Model model_;
  const size_t capacity_;
  const Planner planner_;
  const absl::StatusOr<StateAnalysis> state_;
  std::vector<const Var*> inputs_;
  std::vector<std::string> outputs_;
  // That of the state, or of the caches that the caller seems to feed back.
  StateAnalysis caches_;
  // With state, the caller's bounds hold: a cache must not grow without end.
  OpenSizes firm_bounds_;

  mutable std::mutex mutex_;
  Bindings bindings_;
  std::vector<std::shared_ptr<const Plan>>
      plans_;  // The last used comes first.
  // The least and the most that each open dimension has been.
  std::map<std::string, std::pair<int64_t, int64_t>> ranges_;
  int64_t plans_made_ = 0;
  bool is_decoding_ = false;
  bool bounds_help_ = true;
  bool has_chosen_bounds_ = false;
  int64_t raises_under_bounds_ = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_PLAN_CACHE_H_
