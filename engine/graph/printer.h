// The text form of a graph, for people and for tests:
//
//   input x: f32[batch,3,8,8]
//   const w: f32[4,3,3,3]
//   const two: f32[] = [2]
//   c: f32[batch,4,8,8] = Convolution{pads=[1,1,1,1]}(x, w)
//   y: f32[batch,4,8,8] = Elemwise{mode=mul}(c, two)
//   output y
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_PRINTER_H_
#define TARN_ENGINE_GRAPH_PRINTER_H_

#include <string>

#include "engine/graph/graph.h"

namespace tarn {

// The name, and the parameters that differ from their defaults.
std::string ToString(const Op& op);

std::string ToString(const Graph& graph);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_PRINTER_H_
