#ifndef TARN_OPS_ATTENTION_ONNX_H_
#define TARN_OPS_ATTENTION_ONNX_H_

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"

namespace tarn {

absl::StatusOr<Vars> ImportLinearAttention(OnnxNode& node);
absl::StatusOr<Vars> ImportGroupQueryAttention(OnnxNode& node);
absl::StatusOr<Vars> ImportMicrosoftRotaryEmbedding(OnnxNode& node);

// From [batch, heads, sequence, features] to [batch, sequence, heads *
// features].
Var* JoinHeads(GraphBuilder& builder, Var* x);

absl::Span<const OnnxMapping> AttentionOnnxMappings();
absl::Span<const OnnxMapping> MicrosoftAttentionMappings();

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_ONNX_H_
