// A graph in Graphviz's DOT language: `tarn inspect M --dot | dot -Tsvg`.

#ifndef TARN_TOOLS_CLI_INSPECT_DOT_H_
#define TARN_TOOLS_CLI_INSPECT_DOT_H_

#include <string>

#include "tools/cli/inspect/outline.h"

namespace tarn {

// Boxes are nodes and arrows are tensors. Constants are left out. Unsupported
// nodes are red, and those that could not be checked are dashed.
std::string ToDot(const Outline& outline);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_DOT_H_
