#include "api/usual_shapes.h"

#include <cstdint>
#include <map>

namespace tarn {

Bindings UsualShapes(const Graph& graph) {
  constexpr int64_t kUsualLength = 224;
  Bindings guess;
  std::map<int64_t, int64_t> named;
  for (const Var* input : graph.inputs()) {
    if (!input->desc.shape) continue;
    Dims& dims = guess.shapes[input->name] = *input->desc.shape;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (!IsOpen(dims[axis])) continue;
      const int64_t size = axis == 0 ? 1 : kUsualLength;
      dims[axis] = dims[axis] == kOpenDim
                       ? size
                       : named.emplace(dims[axis], size).first->second;
    }
  }
  return guess;
}

}  // namespace tarn
