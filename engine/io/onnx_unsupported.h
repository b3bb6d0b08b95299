// The operators of a model that Tarn lacks, gathered for one message, so that
// nobody has to find them one at a time.

#ifndef TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
#define TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "engine/io/onnx_operators.h"
#include "engine/io/onnx_order.h"
#include "proto/onnx.pb.h"

namespace tarn {

// Says that the node's operator is missing, and any deeper reason.
absl::Status UnsupportedOperator(const onnx::Node& node);

// Passes if `operators` knows every node that `outputs` need, in subgraphs and
// in functions too. Else it gives a line for each missing operator: its count,
// one node, and any deeper reason. Of an If that has a branch among `taken`,
// only that one counts.
absl::Status CheckOperatorsAreKnown(
    const onnx::Graph& graph, const OnnxNames& outputs,
    const OnnxOperators& operators,
    const absl::flat_hash_set<const onnx::Graph*>& taken);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
