// Turns one node of an ONNX model into Tarn's: through its mapping, or by
// inlining the function, the branches or the body that it stands for.
//
// An If whose condition is known gives way to its branch. Otherwise both are
// inlined, as engine/graph/branch.h describes; for loops, see loop.h there.

#ifndef TARN_ENGINE_IO_ONNX_EXPANDER_H_
#define TARN_ENGINE_IO_ONNX_EXPANDER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "engine/base/limits.h"
#include "engine/graph/builder.h"
#include "engine/io/onnx/attributes.h"
#include "engine/io/onnx/operators.h"
#include "engine/io/onnx/order.h"
#include "engine/io/onnx/values.h"
#include "proto/onnx.pb.h"

namespace tarn {

// What the nodes of the main graph, or of one call, have in common.
struct OnnxFrame {
  static OnnxFrame OfMainGraph(const onnx::Model& model);

  absl::flat_hash_map<absl::string_view, int64_t> opsets;  // By domain.
  OnnxAttributes call_attributes = {};
};

class OnnxExpander {
 public:
  OnnxExpander(const OnnxOperators& operators, const Limits& limits,
               GraphBuilder& builder, OnnxValues& values)
      : operators_(operators),
        limits_(limits),
        builder_(builder),
        values_(values) {}

  // Defines the node's outputs in `scope`. An error does not name the node.
  absl::Status Expand(const onnx::Node& node, const OnnxFrame& frame,
                      OnnxScope& scope);

  // Whether the last error was a mapping's, rather than the file's.
  bool mapping_refused() const { return mapping_refused_; }

  // The branches that a known condition chose.
  const absl::flat_hash_set<const onnx::Graph*>& taken_branches() const {
    return taken_branches_;
  }

 private:
  // What one trip of a loop gives: the next carried values, and then items.
  struct Trip {
    Var* goes_on;
    OnnxValueList results = {};
  };
  using LoopBody = absl::FunctionRef<absl::StatusOr<Trip>(
      OnnxValue* number, const OnnxValueList& carried)>;

  // These are in loops.cc.
  absl::StatusOr<OnnxValueList> Repeat(const Origin& origin, Var* most_trips,
                                       Var* starts,
                                       const OnnxValueList& initial,
                                       LoopBody body);
  absl::Status ExpandLoop(const onnx::Node& node, const OnnxFrame& frame,
                          OnnxScope& scope);
  absl::StatusOr<OnnxValueList> InlineScan(const onnx::Node& node,
                                           OnnxValueList inputs,
                                           const OnnxFrame& frame,
                                           OnnxScope& scope);
  absl::StatusOr<OnnxValueList> InlineOneScan(const onnx::Node& node,
                                              const OnnxValueList& inputs,
                                              const OnnxFrame& frame,
                                              OnnxScope& scope);

  absl::Status ExpandSplit(const onnx::Node& node, const OnnxFrame& frame,
                           OnnxScope& scope);
  absl::Status ExpandMap(const onnx::Node& node, const OnnxFrame& frame,
                         OnnxScope& scope);
  absl::StatusOr<OnnxValueList> Apply(const onnx::Node& node,
                                      const OnnxValueList& inputs,
                                      const OnnxFrame& frame, OnnxScope& scope);
  absl::StatusOr<OnnxValueList> InlineCall(const onnx::Function& function,
                                           const OnnxValueList& inputs,
                                           OnnxFrame frame);
  absl::StatusOr<OnnxValueList> InlineIf(const onnx::Node& node,
                                         const OnnxValueList& inputs,
                                         const OnnxFrame& frame,
                                         OnnxScope& scope);
  absl::StatusOr<OnnxValueList> InlineBranch(const onnx::Node& node,
                                             const OnnxFrame& frame,
                                             OnnxScope scope);

  // Expands what `results` need of `nodes`.
  absl::Status ExpandBody(const OnnxNodes& nodes, const OnnxNames& results,
                          const OnnxFrame& frame, OnnxScope& scope);
  // The same for a graph's outputs. `scope` has its inputs.
  absl::Status ExpandGraph(const onnx::Graph& graph, const OnnxFrame& frame,
                           OnnxScope& scope);

  const OnnxOperators& operators_;
  const Limits& limits_;
  GraphBuilder& builder_;
  OnnxValues& values_;
  absl::flat_hash_set<const onnx::Graph*> taken_branches_;
  bool mapping_refused_ = false;
  int depth_ = 0;  // Of calls and branches around the node at hand.
  int64_t inlined_nodes_ = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_EXPANDER_H_
