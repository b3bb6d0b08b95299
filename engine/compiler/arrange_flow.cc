#include "engine/compiler/arrange_flow.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/compiler/bounds.h"
#include "engine/graph/branch.h"
#include "engine/graph/loop.h"

namespace tarn {
namespace {

// The arms and the loops that something lies within.
struct Scope {
  void Join(const Scope& other) {
    arms.insert(other.arms.begin(), other.arms.end());
    loops.insert(other.loops.begin(), other.loops.end());
  }

  std::set<int> arms;
  std::set<const Node*> loops;  // By their beginnings.
};

bool AreTheSame(const Var* a, const Var* b) {
  return a == b || (a->desc.value && b->desc.value &&
                    a->desc.value->ToInts() == b->desc.value->ToInts());
}

bool Closes(const Node& end, const Node& begin) {
  const VarsView carried =
      VarsView(end.inputs)
          .subspan(LoopEnd::kFirstCarried, end.op.As<LoopEnd>()->carried);
  return end.inputs[0] == begin.outputs[0] &&
         AreTheSame(end.inputs[1], begin.inputs[0]) &&
         carried == VarsView(begin.outputs).subspan(1);
}

class FlowArranger {
 public:
  explicit FlowArranger(const Graph& graph)
      : graph_(graph), scopes_(graph.var_count()) {}

  absl::Status FindScopes() {
    FindLastNeeds();
    for (const Node& node : graph_.nodes()) {
      if (absl::Status status = Visit(node); !status.ok()) {
        return WithContext(status, Describe(node.origin));
      }
    }
    for (const auto& [name, var] : graph_.outputs()) {
      if (scopes_[var->id].arms.empty() && scopes_[var->id].loops.empty())
        continue;
      return Invalid("output ", Quote(name), " lies within a branch or a loop");
    }
    return open_loops_.empty() ? absl::OkStatus()
                               : Invalid("a loop has no end");
  }

  void Arrange(Schedule& schedule) {
    std::vector<std::pair<ScheduledStep, Scope>> steps;
    std::vector<size_t> beginnings;
    for (ScheduledStep& step : schedule.steps) {
      const Scope scope = ScopeOf(step, schedule);
      const Flow::Kind kind = step.flow.kind;
      if (kind == Flow::Kind::kGuard) {
        step.flow.taken_if = step.node->op.As<Guard>()->taken_if;
        step.flow.arm = ArmOf(step.node->inputs[0], step.flow.taken_if);
      }
      if (kind == Flow::Kind::kLoopBegin) beginnings.push_back(steps.size());
      steps.emplace_back(std::move(step), scope);
      if (kind != Flow::Kind::kLoopEnd) continue;

      const auto begin = steps.begin() + beginnings.back();
      beginnings.pop_back();
      const Node* loop = begin->first.node;
      const auto body =
          std::stable_partition(begin, steps.end() - 1, [&](const auto& entry) {
            return !entry.second.loops.contains(loop);
          });
      // The loop runs, is skipped and moves as a whole.
      for (auto entry = body; entry != steps.end(); ++entry)
        entry->second.Join(scope);
    }
    schedule.steps.clear();
    for (auto& [step, scope] : steps) {
      step.arms.assign(scope.arms.begin(), scope.arms.end());
      schedule.steps.push_back(std::move(step));
    }
    schedule.arm_count = static_cast<int>(arms_.size());
  }

 private:
  int ArmOf(const Var* condition, bool taken_if) {
    return arms_.try_emplace({condition->id, taken_if}, arms_.size())
        .first->second;
  }

  // For each node, the place of the last one that needs it, without looking
  // past a loop's end.
  void FindLastNeeds() {
    std::vector<int> needs(graph_.var_count());
    for (const auto& [name, var] : graph_.outputs()) needs[var->id] = INT_MAX;
    auto place = static_cast<int>(graph_.nodes().size());
    for (auto at = graph_.nodes().rbegin(); at != graph_.nodes().rend(); ++at) {
      const Node& node = *at;
      int& last = last_needs_[&node] = --place;
      if (FlowKindOf(node.op) == Flow::Kind::kLoopEnd) {
        ends_[node.inputs[0]->producer] = place;
      } else {
        for (const Var* y : node.outputs) last = std::max(last, needs[y->id]);
      }
      for (const Var* x : node.inputs)
        needs[x->id] = std::max(needs[x->id], last);
    }
  }

  Scope ScopeOf(const ScheduledStep& step, const Schedule& schedule) {
    const Scope& of_result = scopes_[schedule.values[step.outputs[0]].var->id];
    if (step.flow.kind != Flow::Kind::kGuard) return of_result;
    Scope scope = scopes_[step.node->inputs[0]->id];
    scope.Join(scopes_[step.node->inputs[1]->id]);
    return scope;
  }

  absl::Status Visit(const Node& node) {
    const Flow::Kind kind = FlowKindOf(node.op);
    Scope scope;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Scope of_input = scopes_[node.inputs[i]->id];
      if (kind == Flow::Kind::kChoose && i > 0)
        of_input.arms.erase(ArmOf(node.inputs[0], i == 1));
      scope.Join(of_input);
    }
    for (const Node* loop : scope.loops) {
      if (std::ranges::count(open_loops_, loop) == 0)
        return Invalid("it reads a loop's tensor after its end");
    }
    if (!open_loops_.empty() && MustStayInBody(node)) {
      for (const Node* loop : open_loops_) {
        if (last_needs_[&node] <= ends_[loop]) scope.loops.insert(loop);
      }
    }
    if (kind == Flow::Kind::kGuard) {
      scope.arms.insert(ArmOf(node.inputs[0], node.op.As<Guard>()->taken_if));
    } else if (kind == Flow::Kind::kLoopBegin) {
      open_loops_.push_back(&node);
      scope.loops.insert(&node);
    } else if (kind == Flow::Kind::kLoopEnd) {
      if (open_loops_.empty() || !Closes(node, *open_loops_.back())) {
        return Invalid("it does not end the innermost loop");
      }
      scope.loops.erase(open_loops_.back());
      open_loops_.pop_back();
    }
    if (const int64_t most = graph_.limits().max_call_depth;
        std::ssize(scope.arms) + std::ssize(open_loops_) > most) {
      return PastLimit("max_call_depth",
                       "branches and loops are nested more than ", most,
                       " deep");
    }
    for (const Var* output : node.outputs) scopes_[output->id] = scope;
    return absl::OkStatus();
  }

  // What is the same in every trip runs once, before the loop. But not if it is
  // random, or could fail on sizes or indices, since there may be no trip.
  static bool MustStayInBody(const Node& node) {
    const Flow::Kind kind = FlowKindOf(node.op);
    if (kind != Flow::Kind::kNone) return kind == Flow::Kind::kLoopBegin;
    const auto may_be_index = [](const Var* x) {
      return x->desc.dtype == DType::kI32 || x->desc.dtype == DType::kI64;
    };
    if (HasRunTimeSizes(node) || std::ranges::any_of(node.inputs, may_be_index))
      return true;
    const absl::StatusOr<Inferred> inferred =
        node.op.InferOutputAttrsFallible(node.InputDescs());
    return inferred.ok() && inferred->is_random;
  }

  const Graph& graph_;
  std::map<const Node*, int> last_needs_;
  std::map<const Node*, int> ends_;           // By the loops' beginnings.
  std::vector<Scope> scopes_;                 // By var.
  std::map<std::pair<int, bool>, int> arms_;  // By condition and outcome.
  std::vector<const Node*> open_loops_;
};

}  // namespace

Flow::Kind FlowKindOf(const Op& op) {
  if (op.As<Guard>() != nullptr) return Flow::Kind::kGuard;
  if (op.As<Choose>() != nullptr) return Flow::Kind::kChoose;
  if (op.As<LoopBegin>() != nullptr) return Flow::Kind::kLoopBegin;
  return op.As<LoopEnd>() != nullptr ? Flow::Kind::kLoopEnd : Flow::Kind::kNone;
}

absl::Status ArrangeFlow(const Graph& graph, Schedule& schedule) {
  if (std::ranges::all_of(schedule.steps, [](const ScheduledStep& step) {
        return step.flow.kind == Flow::Kind::kNone;
      })) {
    return absl::OkStatus();
  }
  FlowArranger arranger(graph);
  TARN_RETURN_IF_ERROR(arranger.FindScopes());
  arranger.Arrange(schedule);
  return absl::OkStatus();
}

}  // namespace tarn
