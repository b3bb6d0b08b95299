#include "engine/graph/graph.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "engine/graph/size_names.h"

namespace tarn {
namespace {

void Link(Node* node, int operand, Var* var) {
  node->inputs[operand] = var;
  node->use_indices[operand] = static_cast<int>(var->uses.size());
  var->uses.push_back({node, operand});
}

void Unlink(const Node* node, int operand) {
  std::vector<Use>& uses = node->inputs[operand]->uses;
  const int index = node->use_indices[operand];
  const Use last = uses.back();
  uses[index] = last;
  last.node->use_indices[last.operand] = index;
  uses.pop_back();
}

bool IsDead(const Node& node) {
  return std::none_of(node.outputs.begin(), node.outputs.end(),
                      [](const Var* output) { return output->is_used(); });
}

}  // namespace

std::string Describe(const Origin& origin) {
  if (origin.name.empty()) {
    return absl::StrCat("an unnamed node (", Escape(origin.op_type), ")");
  }
  return absl::StrCat("node ", Quote(origin.name), " (", Escape(origin.op_type),
                      ")");
}

std::vector<TensorDesc> Node::InputDescs() const {
  std::vector<TensorDesc> descs;
  descs.reserve(inputs.size());
  for (const Var* input : inputs) descs.push_back(input->desc);
  return descs;
}

std::optional<int> AppendedAxis(const Node& node) {
  const absl::StatusOr<Inferred> inferred =
      node.op.InferOutputAttrsFallible(node.InputDescs());
  return inferred.ok() ? inferred->appends_along : std::nullopt;
}

void Graph::NameOpenSizes() { size_names_ = std::make_shared<SizeNames>(); }

Var* Graph::NewVar(TensorDesc desc) {
  if (size_names_ != nullptr && desc.shape)
    size_names_->NameAnonymous(*desc.shape);
  vars_.push_back({.id = var_count(), .desc = std::move(desc)});
  return &vars_.back();
}

Node* Graph::Insert(std::list<Node>::const_iterator before, Node node) {
  const auto position = nodes_.insert(before, std::move(node));
  Node* inserted = &*position;
  inserted->position = position;
  inserted->use_indices.resize(inserted->inputs.size());
  for (int i = 0; i < std::ssize(inserted->inputs); ++i) {
    Link(inserted, i, inserted->inputs[i]);
  }
  for (Var* output : inserted->outputs) output->producer = inserted;
  return inserted;
}

void Graph::ReplaceUses(Var* from, Var* to) {
  if (from == to) return;
  if (to->name.empty()) to->name = from->name;
  for (const Use& use : std::exchange(from->uses, {})) {
    Link(use.node, use.operand, to);
  }
  for (const int index : std::exchange(from->output_indices, {})) {
    outputs_[index].var = to;
    to->output_indices.push_back(index);
  }
}

void Graph::RemoveIfDead(Node* node) {
  if (!IsDead(*node)) return;
  std::vector<Node*> dead = {node};
  while (!dead.empty()) {
    const Node* victim = dead.back();
    dead.pop_back();
    for (int i = 0; i < std::ssize(victim->inputs); ++i) {
      Unlink(victim, i);
      Var* input = victim->inputs[i];
      if (input->is_used()) continue;
      if (input->producer == nullptr) {
        input->desc.value.reset();
      } else if (IsDead(*input->producer)) {
        dead.push_back(input->producer);
      }
    }
    for (Var* output : victim->outputs) {
      output->producer = nullptr;
      output->desc.value.reset();
    }
    nodes_.erase(victim->position);
  }
}

void Graph::RemoveDeadCode() {
  // Removal reaches only backward, so the next node survives it.
  for (auto next = nodes_.begin(); next != nodes_.end();) {
    RemoveIfDead(&*next++);
  }
  for (Var& var : vars_) {
    if (var.is_constant() && !var.is_used()) var.desc.value.reset();
  }
}

}  // namespace tarn
