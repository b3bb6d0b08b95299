// The operators of a model that Tarn lacks, found all at once, so that nobody
// has to meet them one at a time.

#ifndef TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
#define TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/graph/obstacles.h"
#include "engine/io/onnx/operators.h"
#include "proto/onnx.pb.h"

namespace tarn {

// Says that the node's operator is missing, and any deeper reason.
absl::Status UnsupportedOperator();

// Whether `reason` is that, perhaps of a node within a call or a branch.
bool BlamesMissingOperator(absl::string_view reason);

class MissingOperators {
 public:
  // Of an If that has a branch among `taken`, only that one counts.
  MissingOperators(const OnnxOperators& operators,
                   const absl::flat_hash_set<const onnx::Graph*>& taken)
      : operators_(operators), taken_(taken) {}

  // Adds `node` if its operator is missing, and all such nodes that its
  // subgraphs and functions need. A function's count once, not for each call.
  void Survey(const onnx::Node& node, Obstacles& obstacles);

  bool found_any() const { return found_any_; }

 private:
  const OnnxOperators& operators_;
  const absl::flat_hash_set<const onnx::Graph*>& taken_;
  absl::flat_hash_set<const onnx::Function*> surveyed_;
  bool found_any_ = false;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
