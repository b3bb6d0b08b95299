#include "tools/cli/inspect/outline.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "engine/compiler/bindings.h"
#include "engine/compiler/open_sizes.h"
#include "engine/graph/printer.h"
#include "engine/io/stand_in.h"

namespace tarn {
namespace {

// Shapes that no memory could hold are fine to inspect.
int64_t SaturatingSum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

std::string ParametersOf(const Op& op) {
  const std::string text = ToString(op).substr(op.name().size());
  return std::string(absl::StripSuffix(absl::StripPrefix(text, "{"), "}"));
}

bool IsForeignInitializer(const Node* node) {
  const StandIn* stand_in = node == nullptr ? nullptr : node->op.As<StandIn>();
  return stand_in != nullptr && stand_in->op_type.empty() &&
         stand_in->reason.empty();
}

// Scalars, masks and i64 lists are a formula's constants, shapes and indices.
int64_t WeightsIn(const Var* var) {
  const TensorDesc& desc = var->desc;
  const bool is_stored =
      var->is_constant() || IsForeignInitializer(var->producer);
  if (!is_stored || !desc.is_static() || desc.shape->empty() ||
      desc.dtype == DType::kI64 || desc.dtype == DType::kBool) {
    return 0;
  }
  return ElementCount(*desc.shape);
}

class Outliner {
 public:
  explicit Outliner(const Graph& graph)
      : graph_(graph),
        foreign_types_(graph.var_count()),
        counted_(graph.var_count()) {}

  Outline Run(const std::map<std::string, std::string>& foreign_inputs) && {
    outline_.dim_names = graph_.dim_names();
    for (const Var* input : graph_.inputs()) {
      if (const auto type = foreign_inputs.find(input->name);
          type != foreign_inputs.end()) {
        foreign_types_[input->id] = type->second;
        AddObstacle(
            "input", input->name,
            absl::StrCat("the type ", type->second, " is not supported"));
      }
      outline_.inputs.push_back(Describe(input));
    }
    for (const Node& node : graph_.nodes()) Add(node);
    for (const auto& [name, var] : graph_.outputs()) {
      outline_.outputs.push_back(Describe(var));
      outline_.outputs.back().name = name;
    }
    return std::move(outline_);
  }

 private:
  Outline::Tensor Describe(const Var* var) const {
    const std::string& foreign = foreign_types_[var->id];
    return {var->id, var->name,
            foreign.empty() ? Name(var->desc.dtype) : foreign, var->desc.shape};
  }

  void Add(const Node& node) {
    Outline::Node row = {.name = node.origin.name};
    if (const StandIn* stand_in = node.op.As<StandIn>()) {
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        foreign_types_[node.outputs[i]->id] = stand_in->outputs[i].foreign_type;
      }
      if (IsForeignInitializer(&node)) return;
      row.op = stand_in->op_type;
      row.parameters = stand_in->attributes;
      row.unsupported = stand_in->reason;
      row.checked = !stand_in->reason.empty();
    } else {
      row.op = std::string(node.op.name());
      row.parameters = ParametersOf(node.op);
      Infer(node, row);
    }
    for (const Var* input : node.inputs) {
      row.inputs.push_back(Describe(input));
      row.weights = SaturatingSum(row.weights, WeightsIn(input));
      if (counted_[input->id]) continue;
      counted_[input->id] = true;
      outline_.weights = SaturatingSum(outline_.weights, WeightsIn(input));
    }
    for (const Var* output : node.outputs) {
      row.outputs.push_back(Describe(output));
    }
    outline_.flops = SaturatingSum(outline_.flops, row.flops.value_or(0));
    outline_.knows_all_flops &= row.flops.has_value();
    if (!row.unsupported.empty()) {
      AddObstacle(node.op.As<StandIn>() ? row.op : node.origin.op_type,
                  row.name, row.unsupported);
    }
    outline_.nodes.push_back(std::move(row));
  }

  void Infer(const Node& node, Outline::Node& row) {
    const absl::StatusOr<Inferred> inferred =
        node.op.InferOutputAttrsFallible(node.InputDescs());
    if (!inferred.ok()) {
      row.unsupported = std::string(inferred.status().message());
      return;
    }
    if (inferred->validated) {
      row.flops = static_cast<int64_t>(std::min(inferred->flops, 0x1p62));
    }
  }

  void AddObstacle(const std::string& what, const std::string& name,
                   const std::string& reason) {
    const auto [entry, is_new] =
        obstacle_index_.try_emplace({what, reason}, outline_.obstacles.size());
    if (is_new) outline_.obstacles.push_back({what, reason, name});
    ++outline_.obstacles[entry->second].count;
  }

  const Graph& graph_;
  Outline outline_;
  std::map<std::pair<std::string, std::string>, size_t> obstacle_index_;

  // By var.
  std::vector<std::string> foreign_types_;
  std::vector<bool> counted_;
};

}  // namespace

std::string Outline::TypeOf(const Tensor& tensor) const {
  return tensor.type +
         (tensor.bound
              ? ToStringWithBounds(tensor.bound->largest, tensor.bound->open)
          : tensor.shape ? ToString(*tensor.shape, dim_names)
                         : "[*]") +
         (tensor.quantization ? ", " + ToString(*tensor.quantization) : "");
}

void AddBounds(const Graph& graph, const MaxDims& max_dims, Outline& outline) {
  if (!outline.obstacles.empty() ||
      !CheckInputsAreBounded(graph, {.max_dims = max_dims}).ok())
    return;
  const absl::StatusOr<Graph> settled = SettleOpenSizes(graph);
  if (!settled.ok()) return;
  const absl::StatusOr<Bounds> bounds = Bounds::Find(*settled, max_dims);
  if (!bounds.ok()) return;
  std::map<std::string, const Var*> by_name;
  for (const Var* input : settled->inputs()) by_name[input->name] = input;
  for (const Node& node : settled->nodes()) {
    for (const Var* output : node.outputs) by_name[output->name] = output;
  }
  for (const auto& [name, var] : settled->outputs()) by_name[name] = var;
  const auto add = [&](std::vector<Outline::Tensor>& tensors) {
    for (Outline::Tensor& tensor : tensors) {
      const auto found = by_name.find(tensor.name);
      if (tensor.name.empty() || found == by_name.end() ||
          found->second->desc.is_static())
        continue;
      tensor.bound = bounds->ShapeOf(found->second);
    }
  };
  add(outline.inputs);
  add(outline.outputs);
  for (Outline::Node& node : outline.nodes) add(node.outputs);
}

Outline MakeOutline(const Graph& graph, Metadata metadata,
                    const std::map<std::string, std::string>& foreign_inputs) {
  Outline outline = Outliner(graph).Run(foreign_inputs);
  for (Outline::Tensor& input : outline.inputs) {
    input.quantization =
        FindQuantization(metadata.input_quantization, input.name);
  }
  for (Outline::Tensor& output : outline.outputs) {
    output.quantization =
        FindQuantization(metadata.output_quantization, output.name);
  }
  outline.metadata = std::move(metadata);
  return outline;
}

}  // namespace tarn
