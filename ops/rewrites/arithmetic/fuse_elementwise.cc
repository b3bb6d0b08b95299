// An elementwise step joins the one that makes its operand, if nothing else
// reads that: both then run in one pass, in the written order.

#include <algorithm>
#include <optional>
#include <utility>

#include "ops/elementwise/fused_elemwise.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"

namespace tarn {
namespace {

bool CanBeStep(const Node& node) {
  const auto* op = node.op.As<Elemwise>();
  return op != nullptr && GivesF32(node) && FusedElemwise::CanBeStep(*op);
}

struct Pass {
  // Adds `node`, an Elemwise, whose operand `previous` is the result so far.
  void Append(const Node& node, const Var* previous) {
    FusedElemwise::Step step = {*node.op.As<Elemwise>(), {}};
    for (Var* operand : node.inputs) {
      step.operands.push_back(operand == previous
                                  ? FusedElemwise::kPreviousResult
                                  : IndexOf(operand));
    }
    op.steps.push_back(std::move(step));
  }

  int IndexOf(Var* input) {
    const auto index = std::ranges::find(inputs, input) - inputs.begin();
    if (index == std::ssize(inputs)) inputs.push_back(input);
    return static_cast<int>(index);
  }

  FusedElemwise op;
  Vars inputs;
};

std::optional<Pass> PassOf(const Node& node) {
  if (const auto* fused = node.op.As<FusedElemwise>()) {
    return Pass{*fused, node.inputs};
  }
  if (!CanBeStep(node)) return std::nullopt;
  // The largest input comes first, which is where a chain wants its image.
  Pass pass;
  pass.inputs = {*std::ranges::max_element(node.inputs, {}, [](const Var* var) {
    return var->desc.is_static() ? ElementCount(*var->desc.shape) : INT64_MAX;
  })};
  pass.Append(node, /*previous=*/nullptr);
  return pass;
}

Vars FuseElementwise(const Node& node, Rewriter& builder) {
  if (!CanBeStep(node)) return {};
  for (const Var* operand : node.inputs) {
    // One that is broadcast would be computed again for each copy.
    if (operand->producer == nullptr || !operand->has_one_use() ||
        !operand->desc.shape ||
        operand->desc.shape != node.outputs[0]->desc.shape) {
      continue;
    }
    std::optional<Pass> pass = PassOf(*operand->producer);
    if (!pass) continue;
    pass->Append(node, operand);
    if (pass->op.steps.size() <= FusedElemwise::kMaxSteps &&
        pass->inputs.size() <= FusedElemwise::kMaxInputs) {
      return {builder.Apply(pass->op, pass->inputs)};
    }
  }
  return {};
}

}  // namespace

constexpr Rewrite kFuseElementwise = {"fuse_elementwise", Stage::kCombine,
                                      FuseElementwise,
                                      /*takes_open_sizes=*/true};

}  // namespace tarn
