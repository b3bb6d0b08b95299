#include "engine/compiler/rewrite.h"

#include <iterator>
#include <list>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/verifier.h"

namespace tarn {
namespace {

// No sound set of rewrites fires this often for each node and operand.
constexpr int64_t kMaxFiringsPerOperand = 64;

int64_t FiringBudget(const Graph& graph) {
  int64_t operands = 1;
  for (const Node& node : graph.nodes()) {
    operands += 1 + std::ssize(node.inputs);
  }
  return operands * kMaxFiringsPerOperand;
}

absl::Status CheckReplacement(const Node& node, VarsView replacement) {
  if (replacement.size() != node.outputs.size()) {
    return Invalid("it gave ", replacement.size(), " outputs instead of ",
                   node.outputs.size());
  }
  for (size_t i = 0; i < replacement.size(); ++i) {
    const Var* old = node.outputs[i];
    if (!old->is_used()) continue;
    if (replacement[i] == nullptr) return Invalid("it dropped output ", i);
    const TensorDesc& desc = replacement[i]->desc;
    TARN_RETURN_IF_ERROR(CheckDType("its result", desc, {old->desc.dtype}));
    if (old->desc.shape) {
      TARN_RETURN_IF_ERROR(CheckDims("its result", desc, *old->desc.shape));
    }
  }
  return absl::OkStatus();
}

// Returns whether the rewrite fired. If so, `node` is gone.
absl::StatusOr<bool> TryRewrite(const Rewrite& rewrite, Node& node,
                                GraphBuilder& builder, Graph& graph) {
  const Vars replacement = rewrite.apply(node, builder);
  absl::Status status = builder.status();
  if (status.ok() && replacement.empty()) return false;
  if (status.ok()) status = CheckReplacement(node, replacement);
  if (!status.ok()) {
    return WithContext(status, absl::StrCat(Describe(node.origin), ": rewrite ",
                                            rewrite.name));
  }
  for (size_t i = 0; i < replacement.size(); ++i) {
    Var* old = node.outputs[i];
    if (old->is_used()) graph.ReplaceUses(old, replacement[i]);
  }
  graph.RemoveIfDead(&node);
  return true;
}

}  // namespace

absl::Status ApplyRewrites(absl::Span<const Rewrite> rewrites, Stage stage,
                           Graph& graph) {
  graph.RemoveDeadCode();
  GraphBuilder builder(graph, GraphBuilder::Folding::kFoldConstants);
  int64_t budget = FiringBudget(graph);
  // Nodes come and go around the cursor, so the walk holds on to vars, which
  // stay. The top of the stack is the next in the graph's order.
  std::vector<const Var*> pending;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend();
       ++node) {
    pending.push_back(node->outputs.front());
  }
  while (!pending.empty()) {
    Node* node = pending.back()->producer;
    pending.pop_back();
    if (node == nullptr) continue;
    builder.InsertBefore(*node);
    for (const Rewrite& rewrite : rewrites) {
      if (rewrite.stage > stage) continue;
      const int first_new_var = graph.var_count();
      TARN_ASSIGN_OR_RETURN(const bool fired,
                            TryRewrite(rewrite, *node, builder, graph));
      // Queue what the rewrite built, or clear it away if it went unused.
      for (int id = graph.var_count() - 1; id >= first_new_var; --id) {
        const Var& var = graph.vars()[id];
        if (var.producer == nullptr || var.producer->outputs.front() != &var) {
          continue;
        }
        pending.push_back(&var);
        graph.RemoveIfDead(var.producer);
      }
      if (!fired) continue;
      if (--budget < 0) {
        return absl::InternalError(
            absl::StrCat("rewrite ", rewrite.name, " does not settle"));
      }
      break;
    }
  }
  graph.RemoveDeadCode();
  return WithContext(Verify(graph), "after rewriting");
}

}  // namespace tarn
