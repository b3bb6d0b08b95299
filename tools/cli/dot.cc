#include "tools/cli/dot.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "engine/base/quote.h"
#include "engine/graph/printer.h"

namespace tarn {
namespace {

// A DOT string that shows `lines` as they are, one below another.
std::string Label(std::vector<std::string> lines) {
  std::erase(lines, "");
  for (std::string& line : lines)
    absl::StrReplaceAll({{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}},
                        &line);
  return absl::StrCat("label=\"", absl::StrJoin(lines, "\\n"), "\"");
}

}  // namespace

std::string ToDot(const Graph& graph) {
  std::string text = "digraph model {\n  node [shape=box];\n";
  std::vector<std::string> source(graph.var_count());  // The box of each var.
  int boxes = 0;
  const auto add_box = [&](const std::string& attributes) {
    std::string box = absl::StrCat("n", boxes++);
    absl::StrAppend(&text, "  ", box, " [", attributes, "];\n");
    return box;
  };
  const auto add_arrow = [&](const Var* var, const std::string& box) {
    if (source[var->id].empty()) return;
    absl::StrAppend(&text, "  ", source[var->id], " -> ", box, " [",
                    Label({ToString(var->desc, graph.dim_names())}), "];\n");
  };

  for (const Var* input : graph.inputs())
    source[input->id] = add_box("shape=oval, " + Label({Escape(input->name)}));
  for (const Node& node : graph.nodes()) {
    const std::string box =
        add_box(Label({ToString(node.op), Escape(node.origin.name)}));
    for (const Var* input : node.inputs) add_arrow(input, box);
    for (const Var* output : node.outputs) source[output->id] = box;
  }
  for (const GraphOutput& output : graph.outputs())
    add_arrow(output.var,
              add_box("shape=oval, " + Label({Escape(output.name)})));
  return text + "}\n";
}

}  // namespace tarn
