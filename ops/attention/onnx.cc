#include "ops/attention/onnx.h"

#include "engine/base/status.h"
#include "ops/attention/attention.h"
#include "ops/attention/rotary.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

// Whether `x` is [batch, sequence, heads * features] rather than [batch, heads,
// sequence, features]. `heads` is the attribute, which only the former needs.
absl::StatusOr<bool> HasJoinedHeads(absl::string_view role, const Var* x,
                                    int64_t heads) {
  TARN_RETURN_IF_ERROR(CheckRank(role, x->desc, 3, 4));
  if (x->desc.shape) return x->desc.shape->size() == 3;
  if (heads == 0) return false;
  return Unsupported("the rank of ", role, " must be known before binding");
}

// From joined heads to [batch, sequence, heads, features].
absl::StatusOr<Var*> SplitHeads(GraphBuilder& builder, Var* x,
                                absl::string_view attribute, int64_t heads) {
  const int64_t width = x->desc.shape->back();
  if (heads < 1 || (!IsOpen(width) && width % heads != 0)) {
    return Invalid(attribute, " must be positive and divide the last axis of ",
                   ToString(x->desc), ", but is ", heads);
  }
  return builder.Apply(
      Reshape{},
      {x, builder.Ints({0, 0, heads, IsOpen(width) ? -1 : width / heads})});
}

Var* JoinHeads(GraphBuilder& builder, Var* x) {
  return builder.Apply(Reshape{}, {x, builder.Ints({0, 0, -1})});
}

Var* SwapHeadsAndSequence(GraphBuilder& builder, Var* x) {
  return builder.Apply(Transpose{.perm = {0, 2, 1, 3}}, {x});
}

// An input as [batch, heads, sequence, features].
absl::StatusOr<Var*> HeadsFirst(OnnxNode& node, int index,
                                absl::string_view role,
                                absl::string_view attribute) {
  Var* x = node.input(index);
  const int64_t heads = node.Int(attribute, 0);
  TARN_ASSIGN_OR_RETURN(const bool joined, HasJoinedHeads(role, x, heads));
  if (!joined) return x;
  TARN_ASSIGN_OR_RETURN(x, SplitHeads(node.builder(), x, attribute, heads));
  return SwapHeadsAndSequence(node.builder(), x);
}

absl::StatusOr<Attention> ReadAttention(OnnxNode& node) {
  const int64_t mode = node.Int("qk_matmul_output_mode", 0);
  if (mode < 0 || mode > 3) {
    return Invalid("qk_matmul_output_mode must be 0 to 3, not ", mode);
  }
  node.Int("softmax_precision", 0);  // Decides no more than the rounding.
  return Attention{.scale = node.Float("scale", 1),
                   .divides_by_root_depth = !node.Has("scale"),
                   .softcap = node.Float("softcap", 0),
                   .mask = node.input(3) != nullptr,
                   .causal = node.Int("is_causal", 0) != 0,
                   .key_counts = node.input(6) != nullptr,
                   .scores = static_cast<Attention::Scores>(
                       node.HasOutput(3) ? mode + 1 : 0)};
}

absl::StatusOr<Vars> ImportAttention(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const Attention op, ReadAttention(node));
  TARN_ASSIGN_OR_RETURN(Var * queries,
                        HeadsFirst(node, 0, "the queries", "q_num_heads"));
  TARN_ASSIGN_OR_RETURN(Var * keys,
                        HeadsFirst(node, 1, "the keys", "kv_num_heads"));
  TARN_ASSIGN_OR_RETURN(Var * values,
                        HeadsFirst(node, 2, "the values", "kv_num_heads"));
  Var* past_keys = node.input(4);
  Var* past_values = node.input(5);
  if ((past_keys == nullptr) != (past_values == nullptr)) {
    return Invalid("past_key and past_value must be given together");
  }
  if (past_keys != nullptr) {
    keys = builder.Apply(Concat{.axis = 2}, {past_keys, keys});
    values = builder.Apply(Concat{.axis = 2}, {past_values, values});
  }

  Vars inputs = {queries, keys, values};
  if (op.mask) inputs.push_back(node.input(3));
  if (op.causal) {
    inputs.push_back(
        past_keys == nullptr
            ? builder.Ints({0})
            : builder.Apply(Shape{.start = 2, .end = 3}, {past_keys}));
  }
  if (op.key_counts) inputs.push_back(node.input(6));
  TARN_ASSIGN_OR_RETURN(const Vars results, builder.ApplyAll(op, inputs));
  Var* y = results[0];
  if (queries != node.input(0)) {
    y = JoinHeads(builder, SwapHeadsAndSequence(builder, y));
  }
  Vars outputs = {y, keys, values};
  if (results.size() > 1) outputs.push_back(results[1]);
  return outputs;
}

// The cosines or sines for each token, with an axis for the heads.
absl::StatusOr<Var*> Angles(OnnxNode& node, int index, absl::string_view role,
                            int64_t pairs, int64_t head_axis) {
  GraphBuilder& builder = node.builder();
  Var* angles = node.input(index);
  if (Var* positions = node.input(3)) {
    TARN_RETURN_IF_ERROR(CheckDims(role, angles->desc, {kOpenDim, pairs}));
    TARN_RETURN_IF_ERROR(CheckRank("position_ids", positions->desc, 2, 2));
    angles = builder.Apply(Gather{}, {angles, positions});
  } else {
    TARN_RETURN_IF_ERROR(
        CheckDims(role, angles->desc, {kOpenDim, kOpenDim, pairs}));
  }
  return builder.Apply(Unsqueeze{}, {angles, builder.Ints({head_axis})});
}

absl::StatusOr<Vars> ImportRotaryEmbedding(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const Rotation rotation{.interleaved = node.Int("interleaved", 0) != 0,
                          .features = node.Int("rotary_embedding_dim", 0)};
  Var* x = node.input(0);
  const int64_t heads = node.Int("num_heads", 0);
  TARN_ASSIGN_OR_RETURN(const bool joined,
                        HasJoinedHeads("the input", x, heads));
  if (joined) {
    TARN_ASSIGN_OR_RETURN(x, SplitHeads(builder, x, "num_heads", heads));
  }
  const int64_t width = x->desc.shape ? x->desc.shape->back() : kOpenDim;
  const int64_t turned = rotation.features == 0 ? width : rotation.features;
  if (rotation.features < 0 || (!IsOpen(turned) && turned % 2 != 0) ||
      (!IsOpen(width) && turned > width)) {
    return Invalid("cannot turn ", turned, " features of each head of ",
                   ToString(x->desc), " in pairs");
  }
  const int64_t pairs = IsOpen(turned) ? kOpenDim : turned / 2;
  const int64_t head_axis = joined ? 2 : 1;
  TARN_ASSIGN_OR_RETURN(Var * cosines,
                        Angles(node, 1, "cos_cache", pairs, head_axis));
  TARN_ASSIGN_OR_RETURN(Var * sines,
                        Angles(node, 2, "sin_cache", pairs, head_axis));
  Var* y = Rotate(rotation, builder, x, cosines, sines);
  return Vars{joined ? JoinHeads(builder, y) : y};
}

constexpr OnnxMapping kMappings[] = {
    {.op_type = "Attention",
     .min_inputs = 3,
     .max_inputs = 7,
     .import = ImportAttention,
     .limits = "no f64; the softmax is always computed in f32"},
    {"RotaryEmbedding", 3, 4, ImportRotaryEmbedding},
};

}  // namespace

absl::Span<const OnnxMapping> AttentionOnnxMappings() { return kMappings; }

}  // namespace tarn
