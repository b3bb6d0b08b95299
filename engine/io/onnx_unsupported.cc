#include "engine/io/onnx_unsupported.h"

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Why an operator does not suit an engine that plans everything ahead.
absl::string_view Reason(absl::string_view name) {
  if (name == "Loop" || name == "Scan" || name == "SequenceMap") {
    return ": a loop cannot be planned; export it unrolled";
  }
  if (name == "NonZero" || name == "NonMaxSuppression" || name == "Unique" ||
      name == "Compress") {
    return ": the size of its output depends on the data";
  }
  if (absl::StartsWith(name, "Random") || name == "Bernoulli" ||
      name == "Multinomial") {
    return ": its output is random; pass the numbers in as an input";
  }
  return "";
}

std::vector<const onnx::Graph*> LiveSubgraphs(
    const onnx::Node& node,
    const absl::flat_hash_set<const onnx::Graph*>& taken) {
  std::vector<const onnx::Graph*> all;
  std::vector<const onnx::Graph*> live;
  for (const onnx::Attribute& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    all.push_back(&attribute.g());
    if (taken.contains(&attribute.g())) live.push_back(&attribute.g());
  }
  return live.empty() ? all : live;
}

struct Uses {
  int64_t count = 0;
  std::string first_node;
};

absl::Status Report(const std::map<std::string, Uses>& missing) {
  if (missing.empty()) return absl::OkStatus();
  std::string lines;
  for (const auto& [name, uses] : missing) {
    absl::StrAppend(&lines, "\n  ", Escape(name), " (", uses.count,
                    uses.count == 1 ? " node, " : " nodes, such as ",
                    Quote(uses.first_node), ")", Reason(name));
  }
  return Unsupported("the model uses ", missing.size(), " unsupported ",
                     missing.size() == 1 ? "operator:" : "operators:", lines);
}

}  // namespace

absl::Status UnsupportedOperator(const onnx::Node& node) {
  return Unsupported("the operator is not supported",
                     Reason(QualifiedName(node)));
}

absl::Status CheckOperatorsAreKnown(
    const onnx::Graph& graph, const OnnxNames& outputs,
    const OnnxOperators& operators,
    const absl::flat_hash_set<const onnx::Graph*>& taken) {
  std::map<std::string, Uses> missing;
  absl::flat_hash_set<const onnx::Function*> surveyed;
  std::vector<std::pair<const OnnxNodes*, OnnxNames>> bodies = {
      {&graph.node(), outputs}};
  while (!bodies.empty()) {
    const auto order =
        OrderOnnxNodes(*bodies.back().first, bodies.back().second);
    bodies.pop_back();
    if (!order.ok()) continue;
    for (const onnx::Node* node : *order) {
      for (const onnx::Graph* inner : LiveSubgraphs(*node, taken)) {
        bodies.emplace_back(&inner->node(), OutputNames(*inner));
      }
      if (const onnx::Function* function = operators.FindFunction(*node)) {
        if (!surveyed.insert(function).second) continue;
        bodies.emplace_back(&function->node(), OutputNames(*function));
      } else if (!operators.Knows(*node)) {
        Uses& uses = missing[QualifiedName(*node)];
        if (uses.count++ == 0) uses.first_node = OriginOf(*node).name;
      }
    }
  }
  return Report(missing);
}

}  // namespace tarn
