// A graph in Graphviz's DOT language: `tarn inspect M --dot | dot -Tsvg`.

#ifndef TARN_TOOLS_CLI_DOT_H_
#define TARN_TOOLS_CLI_DOT_H_

#include <string>

#include "engine/graph/graph.h"

namespace tarn {

// Boxes are nodes and arrows are tensors. Constants are left out.
std::string ToDot(const Graph& graph);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_DOT_H_
