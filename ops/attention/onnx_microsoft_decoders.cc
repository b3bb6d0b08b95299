// ONNX Runtime's GroupQueryAttention and RotaryEmbedding.

#include "engine/base/status.h"
#include "ops/attention/attention.h"
#include "ops/attention/onnx.h"
#include "ops/attention/rotary.h"
#include "ops/composite/if_rank.h"
#include "ops/composite/onnx_microsoft.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/overwrite.h"
#include "ops/indexing/range.h"
#include "ops/movement/regroup.h"
#include "ops/movement/shape.h"
#include "ops/movement/split.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/normalization/layer_norm.h"

namespace tarn {
namespace {

enum GroupQueryInput : uint8_t {
  kPastKeys = 3,
  kPastValues,
  kLastKeyIndices,
  kTotalLength,
  kCosines,
  kSines,
  kPositionIds,
  kScoreBias,
  kHeadSink,
  kQueryNorm = 14,
  kKeyNorm,
  kQueryLengths,
};

// [items, tokens], for `count` tokens that follow each of `starts`.
Var* ConsecutivePositions(GraphBuilder& builder, Var* starts, Var* count) {
  Var* offsets =
      builder.Apply(Range{}, {builder.Ints({0}), count, builder.Ints({1})});
  return Formula(builder,
                 builder.Apply(Unsqueeze{}, {starts, builder.Ints({1})})) +
         offsets;
}

// How many features the table of cosines turns.
absl::StatusOr<int64_t> TurnedFeatures(const Var* cosines) {
  TARN_RETURN_IF_ERROR(CheckRank("cos_cache", cosines->desc, 2, 2));
  const int64_t pairs =
      cosines->desc.shape ? cosines->desc.shape->back() : kOpenDim;
  return IsOpen(pairs) ? 0 : 2 * pairs;
}

// `x` is [batch, heads, tokens, features].
Var* RotateAt(const Rotary& op, GraphBuilder& builder, Var* x, Var* cosines,
              Var* sines, Var* positions) {
  const auto rows = [&](Var* table) {
    return builder.Apply(
        Unsqueeze{},
        {builder.Apply(Gather{}, {table, positions}), builder.Ints({1})});
  };
  return builder.Apply(op, {x, rows(cosines), rows(sines)});
}

absl::Status CheckIsPlainGroupQuery(OnnxNode& node) {
  if (node.input(kHeadSink) != nullptr || node.Int("smooth_softmax", 0) > 0)
    return Unsupported("head_sink and smooth_softmax are not supported");
  if (node.input(kQueryLengths) != nullptr ||
      node.Int("sliding_window_cache", 0) != 0 ||
      node.Int("qk_output", 0) != 0) {
    return Unsupported(
        "query_seqlens, sliding_window_cache and qk_output are not supported");
  }
  if (node.String("k_quant_type", "NONE") != "NONE" ||
      node.String("v_quant_type", "NONE") != "NONE")
    return Unsupported("a quantized cache is not supported");
  node.Has("kv_cache_bit_width");
  for (const auto& [a, b] :
       {std::pair<int, int>(1, 2), {kPastKeys, kPastValues}}) {
    if ((node.input(a) == nullptr) != (node.input(b) == nullptr))
      return Invalid("inputs ", a, " and ", b, " must be given together");
  }
  TARN_RETURN_IF_ERROR(RequireInput(node, kLastKeyIndices, "seqlens_k"));
  TARN_RETURN_IF_ERROR(
      RequireInput(node, kTotalLength, "total_sequence_length"));
  return CheckRank("the query", node.input(0)->desc, 3, 3);
}

// The queries, keys and values, each [batch, heads, tokens, features].
absl::StatusOr<Vars> GroupQueryHeads(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t heads = node.Int("num_heads", 0);
  const int64_t key_heads = node.Int("kv_num_heads", 0);
  if (std::min(heads, key_heads) < 1 ||
      std::max(heads, key_heads) > kMaxElements)
    return Invalid("there cannot be ", heads, " heads and ", key_heads,
                   " for the keys");
  const auto split = [&](int input, int64_t count) {
    return builder.Apply(Regroup{.first = 2, .sizes = {count, -1}},
                         {node.input(input)});
  };
  Vars parts;
  if (node.input(1) != nullptr) {
    parts = {split(0, heads), split(1, key_heads), split(2, key_heads)};
  } else {
    TARN_ASSIGN_OR_RETURN(
        parts, builder.ApplyAll(Split{.axis = 2, .parts = 3},
                                {split(0, heads + 2 * key_heads),
                                 builder.Ints({heads, key_heads, key_heads})}));
  }
  const float epsilon = node.Float("qk_norm_epsilon", 1e-6F);
  for (const int i : {0, 1}) {
    const LayerNorm norm = {
        .epsilon =
            node.Float(i == 0 ? "q_norm_epsilon" : "k_norm_epsilon", epsilon),
        .subtracts_mean = false};
    if (Var* gain = node.input(kQueryNorm + i))
      parts[i] = Formula(builder, parts[i]).Then(norm) * gain;
  }
  for (Var*& part : parts)
    part = builder.Apply(Transpose{{0, 2, 1, 3}}, {part});
  return parts;
}

}  // namespace

absl::StatusOr<Vars> ImportGroupQueryAttention(OnnxNode& node) {
  TARN_RETURN_IF_ERROR(CheckIsPlainGroupQuery(node));
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(Vars inputs, GroupQueryHeads(node));
  Var* tokens = builder.Apply(Shape{1, 2}, {node.input(0)});
  const Formula key_counts = Formula(builder, node.input(kLastKeyIndices))
                                 .Then(Regroup{})
                                 .To(DType::kI64) +
                             1.0;
  // A prompt starts at 0, and has its padding at the end.
  Var* starts = (key_counts - tokens).Then(Elemwise::Mode::kRelu);

  Rotary rotary = {.interleaved = node.Int("rotary_interleaved", 0) != 0};
  if (node.Int("do_rotary", 0) != 0) {
    TARN_RETURN_IF_ERROR(RequireInput(node, kCosines, "cos_cache"));
    TARN_RETURN_IF_ERROR(RequireInput(node, kSines, "sin_cache"));
    TARN_ASSIGN_OR_RETURN(rotary.features,
                          TurnedFeatures(node.input(kCosines)));
    Var* positions = node.input(kPositionIds);
    if (positions == nullptr)
      positions = ConsecutivePositions(builder, starts, tokens);
    for (const int i : {0, 1})
      inputs[i] = RotateAt(rotary, builder, inputs[i], node.input(kCosines),
                           node.input(kSines), positions);
  }
  for (int i = 0; i < 2 && node.input(kPastKeys) != nullptr; ++i) {
    inputs[1 + i] = builder.Apply(
        Overwrite{.axis = 2}, {node.input(kPastKeys + i), inputs[1 + i], starts,
                               node.input(kTotalLength)});
  }

  const float scale = node.Float("scale", 0);  // 0 asks for the default.
  const int64_t window =
      node.Int("local_window_size", -1);  // With the query's own key.
  Attention op = {.scale = scale == 0 ? 1 : scale,
                  .divides_by_root_depth = scale == 0,
                  .softcap = node.Float("softcap", 0),
                  .mask = node.input(kScoreBias) != nullptr,
                  .causal = node.Int("causal", 1) != 0,
                  .window_before = window > 0 ? window - 1 : -1};
  op.key_counts = !op.causal;
  if (op.mask) inputs.push_back(node.input(kScoreBias));
  if (op.has_position()) inputs.push_back(starts);
  if (op.key_counts) inputs.push_back(key_counts);
  return Vars{JoinHeads(builder, builder.Apply(op, inputs)), inputs[1],
              inputs[2]};
}

absl::StatusOr<Vars> ImportMicrosoftRotaryEmbedding(OnnxNode& node) {
  if (node.Int("is_packed_batching", 0) != 0 || node.Float("scale", 1) != 1)
    return Unsupported("is_packed_batching and scale are not supported");
  GraphBuilder& builder = node.builder();
  Var* input = node.input(0);
  TARN_RETURN_IF_ERROR(CheckRank("the input", input->desc, 3, 4));
  TARN_RETURN_IF_ERROR(CheckRank("position_ids", node.input(1)->desc, 0, 2));
  TARN_ASSIGN_OR_RETURN(const int64_t features, TurnedFeatures(node.input(2)));
  const int64_t heads = node.Int("num_heads", 0);
  if (heads < 1 && features == 0)
    return Unsupported("it needs num_heads, or the shape of cos_cache");
  Var* x = IfRank(builder, input, 3, input, [&](Var* joined) {
    return Formula(builder, joined)
        .Then(
            Regroup{.first = 2,
                    .sizes = heads > 0 ? Dims{heads, -1} : Dims{-1, features}})
        .Then(Transpose{{0, 2, 1, 3}});
  });
  // A single number is the position of the first token.
  Var* positions = node.input(1);
  for (const int rank : {0, 1}) {
    positions =
        IfRank(builder, node.input(1), rank, positions, [&](Var* first) {
          return ConsecutivePositions(
              builder, builder.Apply(Regroup{.sizes = {1}}, {first}),
              builder.Apply(Shape{2, 3}, {x}));
        });
  }
  const int64_t stated = node.Int("rotary_embedding_dim", 0);
  const Rotary op = {node.Int("interleaved", 0) != 0,
                     stated > 0 ? stated : features};
  if (op.features > 0) {
    TARN_RETURN_IF_ERROR(CheckDims("cos_cache", node.input(2)->desc,
                                   Dims{kOpenDim, op.features / 2}));
  }
  Var* y = RotateAt(op, builder, x, node.input(2), node.input(3), positions);
  return Vars{IfRank(builder, input, 3, y,
                     [&](Var* split) { return JoinHeads(builder, split); })};
}

}  // namespace tarn
