// A loop lies flat in the graph. Its body is whatever depends on the outputs of
// a LoopBegin, up to the LoopEnd that reads its counter. So rewrites, the arena
// and files need no notion of a nested graph, and the body reads the tensors
// around it as they are. Only a plan can run these two.

#ifndef TARN_ENGINE_GRAPH_LOOP_H_
#define TARN_ENGINE_GRAPH_LOOP_H_

#include "engine/graph/op.h"

namespace tarn {

// (most trips, whether to start, initial values...) gives the trip's number and
// the values that are carried into it.
struct LoopBegin {
  static constexpr absl::string_view kName = "LoopBegin";
  static constexpr int kFirstInitial = 2;

  void Fields(FieldVisitor& visit) { visit("steady_axes", steady_axes); }
  bool operator==(const LoopBegin&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // For each carried value, a bit for each axis that keeps its initial size.
  // The planner finds them. Until then every size is open.
  Dims steady_axes = {};
};

// (the trip's number, most trips, whether to go on, carried values..., their
// next values..., items...) gives the last carried values, and then the items
// of all trips, each stacked along a new first axis.
struct LoopEnd {
  static constexpr absl::string_view kName = "LoopEnd";
  static constexpr int kFirstCarried = 3;

  void Fields(FieldVisitor& visit) {
    visit("carried", carried);
    visit("may_stop_early", may_stop_early);
  }
  bool operator==(const LoopEnd&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // The input that becomes output `index`: a next value, or an item.
  int64_t SourceOf(int64_t index) const {
    return kFirstCarried + carried + index;
  }

  int64_t carried = 0;
  bool may_stop_early = true;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_LOOP_H_
