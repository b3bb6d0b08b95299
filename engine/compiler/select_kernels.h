// Kernel and layout selection, in one walk over the graph. Each node takes its
// cheapest candidate, given the layouts that its inputs came in; where the
// winner wants another, a copy goes in front of it, once for each layout of a
// var. So channels-last spreads forward from the first convolution, and copies
// appear only where someone insists.

#ifndef TARN_ENGINE_COMPILER_SELECT_KERNELS_H_
#define TARN_ENGINE_COMPILER_SELECT_KERNELS_H_

#include "engine/compiler/catalog.h"
#include "engine/compiler/catalog_use.h"
#include "engine/compiler/schedule.h"
#include "engine/compiler/tuner.h"
#include "engine/graph/graph.h"
#include "engine/runtime/plan.h"

namespace tarn {

class Bounds;

struct SelectionOptions {
  Tuner* tuner = nullptr;          // Settles the close calls.
  CatalogUse* use = nullptr;       // Learns of each operator and kernel.
  const Bounds* bounds = nullptr;  // Unless every shape is static.
  absl::Span<const StateSpec> states = {};
};

// `graph` must outlive the schedule.
Schedule SelectKernels(const Graph& graph, const Catalog& catalog,
                       const Target& target,
                       const SelectionOptions& options = {});

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_SELECT_KERNELS_H_
