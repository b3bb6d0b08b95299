// ONNX Runtime's MultiHeadAttention, and its Attention and QAttention, which
// start with one product that makes the queries, keys and values side by side.

#include "ops/composite/onnx_microsoft.h"

#include "engine/base/status.h"
#include "ops/attention/attention.h"
#include "ops/attention/onnx.h"
#include "ops/composite/if_rank.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/quantization/onnx_microsoft_products.h"

namespace tarn {
namespace {

// The operators have these in different places. Any may be null.
struct SelfAttentionInputs {
  Var* mask_index;
  Var* past;  // [2, batch, heads, earlier tokens, features]: keys, then values.
  Var* score_bias = nullptr;
};

Var* WithNewAxis(GraphBuilder& builder, Var* x, int64_t axis) {
  return builder.Apply(Unsqueeze{}, {x, builder.Ints({axis})});
}

Var* SplitHeads(GraphBuilder& builder, Var* x, int64_t heads) {
  return Formula(builder, x)
      .Then(Regroup{.first = 2, .sizes = {heads, -1}})
      .Then(Transpose{{0, 2, 1, 3}});
}

// The queries, keys and values, each [batch, heads, sequence, features].
absl::StatusOr<Vars> SplitProjection(OnnxNode& node, Var* projection) {
  GraphBuilder& builder = node.builder();
  const int64_t heads = node.Int("num_heads", 0);
  if (heads < 1) return Invalid("num_heads must be positive, not ", heads);
  const Dims listed = node.Ints("qkv_hidden_sizes");
  if (!listed.empty() && listed.size() != 3) {
    return Invalid("qkv_hidden_sizes must hold 3 sizes, not ", listed.size());
  }
  const Formula width(builder, builder.Apply(Shape{.start = 2}, {projection}));
  Var* sizes =
      listed.empty() ? width / builder.Ints({3, 3, 3}) : builder.Ints(listed);
  TARN_ASSIGN_OR_RETURN(
      Vars parts,
      builder.ApplyAll(Split{.axis = 2, .parts = 3}, {projection, sizes}));
  for (Var*& part : parts) part = SplitHeads(builder, part, heads);
  return parts;
}

// Whether each query sees each key, as [batch, 1, queries or 1, keys].
// `mask_index` is positive where it does, or else counts each item's keys.
absl::StatusOr<Var*> VisibleKeys(GraphBuilder& builder, Var* mask_index,
                                 Var* keys) {
  TARN_RETURN_IF_ERROR(
      CheckDType("mask_index", mask_index->desc, {DType::kI32}));
  TARN_RETURN_IF_ERROR(CheckRank("mask_index", mask_index->desc, 1, 3));
  if (mask_index->desc.shape && mask_index->desc.shape->size() == 1) {
    TARN_RETURN_IF_ERROR(
        CheckDims("as counts of keys, mask_index", mask_index->desc,
                  {keys->desc.shape.value_or(Dims{kOpenDim})[0]}));
  }
  Var* length = builder.Apply(Shape{2, 3}, {keys});
  Var* mask = IfRank(builder, mask_index, 1, mask_index, [&](Var* counts) {
    Var* checked = builder.Apply(Reshape{.allow_zero = true},
                                 {counts, builder.Apply(Shape{0, 1}, {keys})});
    Var* indices =
        builder.Apply(Range{}, {builder.Ints({0}), length, builder.Ints({1})});
    return Formula(builder, indices)
        .To(DType::kI32)
        .With(Elemwise::Mode::kLess, WithNewAxis(builder, checked, 1))
        .To(DType::kI32);
  });
  mask = IfRank(builder, mask, 2, mask,
                [&](Var* rows) { return WithNewAxis(builder, rows, 1); });
  mask = builder.Apply(Expand{}, {WithNewAxis(builder, mask, 1), length});
  return Formula(builder, mask).With(Elemwise::Mode::kGreater, 0.0);
}

// What is added to the scores, or null. A hidden key gets a finite penalty, so
// a query that sees none attends to all.
absl::StatusOr<Var*> ScoreAddend(OnnxNode& node,
                                 const SelfAttentionInputs& given, Var* keys) {
  GraphBuilder& builder = node.builder();
  const float penalty = node.Float("mask_filter_value", -10000);
  Var* bias = given.score_bias;
  if (bias != nullptr) {
    TARN_RETURN_IF_ERROR(CheckRank("attention_bias", bias->desc, 4, 4));
    bias = builder.Apply(Expand{}, {bias, builder.Apply(Shape{2, 3}, {keys})});
  }
  if (given.mask_index == nullptr) return bias;
  TARN_ASSIGN_OR_RETURN(Var * visible,
                        VisibleKeys(builder, given.mask_index, keys));
  Var* penalties = builder.Apply(Elemwise{Elemwise::Mode::kWhere},
                                 {visible, builder.Scalar(DType::kF32, 0),
                                  builder.Scalar(DType::kF32, penalty)});
  return bias == nullptr ? penalties : Formula(builder, penalties) + bias;
}

// `inputs` are the queries, keys and values. `position` counts the past keys.
absl::StatusOr<Var*> AttendByHeads(OnnxNode& node, Vars inputs,
                                   const SelfAttentionInputs& given,
                                   Var* position) {
  TARN_ASSIGN_OR_RETURN(Var * addend, ScoreAddend(node, given, inputs[1]));
  const float scale = node.Float("scale", 0);  // 0 asks for the default.
  const Attention op = {.scale = scale == 0 ? 1 : scale,
                        .divides_by_root_depth = scale == 0,
                        .mask = addend != nullptr,
                        .causal = node.Int("unidirectional", 0) == 1};
  if (op.mask) inputs.push_back(addend);
  if (op.causal) inputs.push_back(position);
  return JoinHeads(node.builder(), node.builder().Apply(op, inputs));
}

absl::StatusOr<Vars> AttendToSelf(OnnxNode& node, Var* projection,
                                  const SelfAttentionInputs& given) {
  for (const char* name : {"do_rotary", "past_present_share_buffer"}) {
    if (node.Int(name, 0) != 0) return Unsupported(name, " must be 0");
  }
  TARN_RETURN_IF_ERROR(CheckRank("the input", node.input(0)->desc, 3, 3));
  TARN_RETURN_IF_ERROR(CheckRank("the weights", node.input(1)->desc, 2, 2));
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(Vars inputs, SplitProjection(node, projection));
  Var* position = builder.Ints({0});
  if (given.past != nullptr) {
    TARN_RETURN_IF_ERROR(CheckDims(
        "past", given.past->desc, {2, kOpenDim, kOpenDim, kOpenDim, kOpenDim}));
    position = builder.Apply(Shape{3, 4}, {given.past});
    for (const int i : {0, 1}) {
      Var* earlier =
          builder.Apply(Gather{}, {given.past, builder.Scalar(DType::kI64, i)});
      inputs[i + 1] = builder.Apply(Concat{2}, {earlier, inputs[i + 1]});
    }
  }
  TARN_RETURN_IF_ERROR(builder.status());
  Var* keys = inputs[1];
  Var* values = inputs[2];

  TARN_ASSIGN_OR_RETURN(Var * y, AttendByHeads(node, inputs, given, position));
  Vars outputs = {y};
  if (node.HasOutput(1)) {
    outputs.push_back(builder.Apply(
        Concat{0},
        {WithNewAxis(builder, keys, 0), WithNewAxis(builder, values, 0)}));
  }
  return outputs;
}

absl::StatusOr<Vars> ImportSelfAttention(OnnxNode& node) {
  if (node.input(6) != nullptr) {
    return Unsupported("the input past_sequence_length is not supported");
  }
  GraphBuilder& builder = node.builder();
  Formula projection(builder, builder.Apply(MatMul{}, node.inputs().first(2)));
  if (Var* bias = node.input(2)) projection = projection + bias;
  return AttendToSelf(node, projection,
                      {.mask_index = node.input(3),
                       .past = node.input(4),
                       .score_bias = node.input(5)});
}

absl::StatusOr<Vars> ImportQuantizedSelfAttention(OnnxNode& node) {
  Var* projection = MultiplyToFloats(
      node.builder(), {node.input(0), node.input(3), node.input(6)},
      {node.input(1), node.input(4), node.input(7)}, node.input(2));
  return AttendToSelf(node, projection,
                      {.mask_index = node.input(5), .past = node.input(8)});
}

// The queries, keys and values of a MultiHeadAttention, with its bias, by
// heads. Keys and values that come so already, as a cache does, take no bias.
absl::StatusOr<Vars> BiasedHeads(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t heads = node.Int("num_heads", 0);
  if (heads < 1) return Invalid("num_heads must be positive, not ", heads);
  TARN_RETURN_IF_ERROR(CheckRank("the query", node.input(0)->desc, 3, 3));
  const Formula width(builder,
                      builder.Apply(Shape{.start = 2}, {node.input(0)}));
  Var* const cuts[] = {builder.Ints({0}), width, width * 2.0,
                       builder.Ints({INT64_MAX})};
  Vars parts;
  for (int i = 0; i < 3; ++i) {
    Var* x = node.input(i);
    TARN_RETURN_IF_ERROR(CheckRank("the keys and values", x->desc, 3, 4));
    parts.push_back(IfRank(builder, x, 3, x, [&](Var* joined) {
      if (Var* bias = node.input(3))
        joined = Formula(builder, joined) +
                 builder.Apply(Slice{}, {bias, cuts[i], cuts[i + 1]});
      return SplitHeads(builder, joined, heads);
    }));
  }
  return parts;
}

absl::StatusOr<Vars> ImportMultiHeadAttention(OnnxNode& node) {
  if (node.input(1) == nullptr || node.input(2) == nullptr ||
      node.input(8) != nullptr || node.input(9) != nullptr) {
    return Unsupported(
        "packed heads, past_sequence_length and cache_indirection are not "
        "supported");
  }
  if ((node.input(6) == nullptr) != (node.input(7) == nullptr))
    return Invalid("past_key and past_value must be given together");
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(Vars inputs, BiasedHeads(node));
  Var* position = builder.Ints({0});
  if (node.input(6) != nullptr) {
    position = builder.Apply(Shape{2, 3}, {node.input(6)});
    for (const int i : {1, 2})
      inputs[i] = builder.Apply(Concat{2}, {node.input(5 + i), inputs[i]});
  }
  TARN_RETURN_IF_ERROR(builder.status());
  TARN_ASSIGN_OR_RETURN(Var * y, AttendByHeads(node, inputs,
                                               {.mask_index = node.input(4),
                                                .score_bias = node.input(5)},
                                               position));
  return Vars{y, inputs[1], inputs[2]};
}

constexpr absl::string_view kSelfAttentionLimits =
    "`mask_index` is a count of keys for each item, or a mask of rank 2 or 3; "
    "no `do_rotary` or `past_present_share_buffer`";

constexpr OnnxMapping kMicrosoftAttentionMappings[] = {
    Microsoft("Attention", 2, 7, ImportSelfAttention, kSelfAttentionLimits),
    Microsoft("GroupQueryAttention", 1, 17, ImportGroupQueryAttention,
              "no quantized or window-sized cache, `head_sink`, "
              "`smooth_softmax`, `query_seqlens` or `qk_output`"),
    Microsoft("MultiHeadAttention", 1, 10, ImportMultiHeadAttention,
              "`key_padding_mask` as Attention's `mask_index`; no packed "
              "heads, shared cache buffer or `qk`"),
    Microsoft("RotaryEmbedding", 4, 4, ImportMicrosoftRotaryEmbedding,
              "no `is_packed_batching` or `scale`"),
    Microsoft("QAttention", 5, 9, ImportQuantizedSelfAttention,
              kSelfAttentionLimits),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftAttentionMappings() {
  return kMicrosoftAttentionMappings;
}

}  // namespace tarn
