#include "engine/io/onnx/unsupported.h"

#include <vector>

#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "engine/io/onnx/order.h"

namespace tarn {
namespace {

constexpr absl::string_view kMissing = "the operator is not supported";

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

}  // namespace

absl::Status UnsupportedOperator() { return Unsupported(kMissing); }

bool BlamesMissingOperator(absl::string_view reason) {
  return absl::StrContains(reason, kMissing);
}

void MissingOperators::Survey(const onnx::Node& node, Obstacles& obstacles) {
  std::vector<const onnx::Node*> pending = {&node};  // The next is the last.
  const auto enter = [&](const auto& body) {
    const auto order = OrderOnnxNodes(body.node(), OutputNames(body));
    if (order.ok())
      pending.insert(pending.end(), order->rbegin(), order->rend());
  };
  while (!pending.empty()) {
    const onnx::Node& next = *pending.back();
    pending.pop_back();
    const std::vector<const onnx::Graph*> inner = LiveSubgraphs(next, taken_);
    for (auto graph = inner.rbegin(); graph != inner.rend(); ++graph) {
      enter(**graph);
    }
    if (const onnx::Function* function = operators_.FindFunction(next)) {
      if (surveyed_.insert(function).second) enter(*function);
    } else if (!operators_.Knows(next)) {
      found_any_ = true;
      obstacles.AddNode({OriginOf(next).name, QualifiedName(next)},
                        UnsupportedOperator().message());
    }
  }
}

}  // namespace tarn
