// For work that needs some plan of a model, before anybody has asked for one.

#ifndef TARN_API_USUAL_SHAPES_H_
#define TARN_API_USUAL_SHAPES_H_

#include "engine/compiler/bindings.h"
#include "engine/graph/graph.h"

namespace tarn {

// Closes the open dimensions by a guess: one picture of the usual side, or one
// sequence.
Bindings UsualShapes(const Graph& graph);

}  // namespace tarn

#endif  // TARN_API_USUAL_SHAPES_H_
