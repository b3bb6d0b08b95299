// ONNX's sequences end with the import: their operators only rearrange lists of
// values, and what leaves a sequence is a tensor again. See OnnxSequence.

#ifndef TARN_ENGINE_IO_ONNX_SEQUENCES_H_
#define TARN_ENGINE_IO_ONNX_SEQUENCES_H_

#include "engine/io/onnx/values.h"

namespace tarn {

// Whether ExpandSequenceNode takes a node of this type.
bool IsSequenceOperator(const onnx::Node& node);

// Defines the node's output in `scope`.
absl::Status ExpandSequenceNode(const onnx::Node& node,
                                const OnnxAttributes& attributes,
                                OnnxValues& values, OnnxScope& scope);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_SEQUENCES_H_
