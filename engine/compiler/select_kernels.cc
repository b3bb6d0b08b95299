#include "engine/compiler/select_kernels.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "engine/compiler/plain_operand.h"

namespace tarn {
namespace {

KernelMatch MatchPlainHook(const KernelQuery& query) {
  KernelMatch match;
  for (const Operand& input : query.inputs) {
    match.inputs.push_back(OperandLayout::Plain(input));
  }
  for (const Operand& output : query.outputs) {
    match.outputs.push_back(OperandLayout::Plain(output));
  }
  return match;
}

class Selector {
 public:
  Selector(const Graph& graph, const Catalog& catalog)
      : graph_(graph), catalog_(catalog), values_of_(graph.var_count()) {}

  Schedule Run() && {
    for (int i = 0; i < std::ssize(graph_.inputs()); ++i) {
      const Var* input = graph_.inputs()[i];
      Define(input, {.operand = PlainOperand(input),
                     .region = Placement::Region::kInput,
                     .port = i});
    }
    for (const Node& node : graph_.nodes()) Select(node);
    for (const GraphOutput& output : graph_.outputs()) {
      const Var* var = output.var;
      schedule_.outputs.push_back(
          InLayout(var, PlainStrides(*var->desc.shape), var->producer));
    }
    return std::move(schedule_);
  }

 private:
  ValueId Define(const Var* var, Value value) {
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

  double CostWithCopies(const Node& node, const KernelQuery& query,
                        const KernelMatch& match) const {
    double cost = match.cost;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Var* input = node.inputs[i];
      if (!input->is_constant() &&
          FindInLayout(input, match.inputs[i].strides) == kNoValue) {
        cost += RelayoutCost(query.inputs[i].bytes());
      }
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Operand& output = query.outputs[i];
      if (node.outputs[i]->output_count > 0 &&
          !IsPlain(output.dims, match.outputs[i].strides)) {
        cost += RelayoutCost(output.bytes());
      }
    }
    return cost;
  }

  ScheduledStep Cheapest(const Node& node, const KernelQuery& query) const {
    ScheduledStep step{.node = &node};
    double lowest = INFINITY;
    const auto pass_over = [&](const KernelCandidate* candidate,
                               absl::string_view reason) {
      if (candidate == nullptr) return;
      step.declined.push_back(absl::StrCat(candidate->name, ": ", reason));
    };
    const Catalog::Entry* entry = catalog_.Find(node.op.name());
    for (size_t i = 0; entry != nullptr && i < entry->kernels.size(); ++i) {
      const KernelCandidate* candidate = &entry->kernels[i];
      absl::StatusOr<KernelMatch> match = candidate->match(query);
      if (!match.ok()) {
        pass_over(candidate, match.status().message());
        continue;
      }
      const double cost = CostWithCopies(node, query, *match);
      if (cost < lowest) {
        lowest = cost;
        step.match = *std::move(match);
        std::swap(step.candidate, candidate);
      }
      pass_over(candidate, "it is estimated to be slower");
    }
    if (step.candidate == nullptr) step.match = MatchPlainHook(query);
    return step;
  }

  void Select(const Node& node) {
    KernelQuery query{node.op};
    for (const Var* input : node.inputs) {
      const ValueId id = Original(input);
      query.inputs.push_back(schedule_.values[id].operand);
    }
    for (const Var* output : node.outputs) {
      query.outputs.push_back(PlainOperand(output));
    }
    if (std::all_of(query.outputs.begin(), query.outputs.end(),
                    [](const Operand& output) { return output.size() == 0; })) {
      for (const Var* output : node.outputs) {
        Define(output, {PlainOperand(output)});
      }
      return;
    }

    ScheduledStep step = Cheapest(node, query);
    const KernelMatch& match = step.match;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      step.inputs.push_back(
          InLayout(node.inputs[i], match.inputs[i].strides, &node));
    }
    const bool is_view = !match.view_offsets.empty();
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Value value{std::move(query.outputs[i])};
      value.operand.strides = match.outputs[i].strides;
      if (is_view && value.operand.size() > 0) {
        value.base = step.inputs.front();
        value.offset = match.view_offsets[i] * SizeOf(value.operand.dtype);
      }
      step.outputs.push_back(Define(node.outputs[i], std::move(value)));
    }
    if (!is_view) schedule_.steps.push_back(std::move(step));
  }

  const Graph& graph_;
  const Catalog& catalog_;
  Schedule schedule_;
  std::vector<absl::InlinedVector<ValueId, 2>> values_of_;  // By var.
};

}  // namespace

Schedule SelectKernels(const Graph& graph, const Catalog& catalog) {
  return Selector(graph, catalog).Run();
}

}  // namespace tarn
