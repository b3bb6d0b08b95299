#include "ops/attention/onnx.h"

#include <optional>

#include "absl/functional/function_ref.h"
#include "engine/base/status.h"
#include "ops/attention/attention.h"
#include "ops/attention/rotary.h"
#include "ops/composite/if_rank.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/shape.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

Var* SwapHeadsAndSequence(GraphBuilder& builder, Var* x) {
  return builder.Apply(Transpose{.perm = {0, 2, 1, 3}}, {x});
}

// An input is [batch, heads, sequence, features], or has its heads joined:
// [batch, sequence, heads * features]. Then an attribute counts them.
class Heads {
 public:
  static absl::StatusOr<Heads> Of(OnnxNode& node, int index,
                                  absl::string_view role,
                                  absl::string_view attribute) {
    const TensorDesc& x = node.input(index)->desc;
    TARN_RETURN_IF_ERROR(CheckRank(role, x, 3, 4));
    const int64_t count = node.Int(attribute, 0);
    if (x.shape && x.shape->size() == 3 &&
        (count < 1 ||
         (!IsOpen(x.shape->back()) && x.shape->back() % count != 0))) {
      return Invalid(attribute,
                     " must be positive and divide the last axis of ",
                     ToString(x), ", but is ", count);
    }
    return Heads(node.builder(), node.input(index), count);
  }

  // `steps(x)` if the input's heads are joined, and otherwise `x`.
  Var* IfJoined(Var* x, absl::FunctionRef<Var*(Var*)> steps) const {
    return count_ < 1 ? x : IfRank(*builder_, input_, 3, x, steps);
  }

  // From joined heads to [batch, sequence, heads, features], and back.
  Var* Split(Var* x) const {
    return builder_->Apply(Regroup{2, Regroup::kEnd, {count_, -1}}, {x});
  }
  Var* Join(Var* x) const { return builder_->Apply(Regroup{.first = 2}, {x}); }

  // The input as [batch, heads, sequence, features].
  Var* First() const {
    return IfJoined(input_, [&](Var* x) {
      return SwapHeadsAndSequence(*builder_, Split(x));
    });
  }

 private:
  Heads(GraphBuilder& builder, Var* input, int64_t count)
      : builder_(&builder), input_(input), count_(count) {}

  GraphBuilder* builder_;
  Var* input_;
  int64_t count_;
};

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
                   .window_before = node.Int("left_window_size", -1),
                   .window_after = node.Int("right_window_size", -1),
                   .key_counts = node.input(6) != nullptr,
                   .scores = static_cast<Attention::Scores>(
                       node.HasOutput(3) ? mode + 1 : 0)};
}

Var* SequenceLength(GraphBuilder& builder, Var* x) {
  return builder.Apply(Shape{.start = 2, .end = 3}, {x});
}

// Numbers of any type are added to the scores. Since opset 24 a short last axis
// hides the keys past it; before, it broadcast like the others.
Var* Mask(OnnxNode& node, Var* keys) {
  GraphBuilder& builder = node.builder();
  Var* mask = node.input(3);
  if (mask->desc.dtype != DType::kBool) {
    mask = Formula(builder, mask).To(DType::kF32);
  }
  const auto for_each_key = [&](Var* x) {
    return builder.Apply(Expand{}, {x, SequenceLength(builder, keys)});
  };
  const std::optional<Dims>& shape = mask->desc.shape;
  if (node.opset() < 24 &&
      (!shape || shape->empty() || MayEqual(shape->back(), 1))) {
    return for_each_key(mask);
  }
  return IfRank(builder, mask, 0, mask, for_each_key);
}

// How many keys come before the first query. The queries are the last of the
// keys that count, or else the first.
Var* Position(OnnxNode& node, Var* queries) {
  GraphBuilder& builder = node.builder();
  if (Var* past_keys = node.input(4)) return SequenceLength(builder, past_keys);
  if (Var* key_counts = node.input(6)) {
    return Formula(builder, key_counts) - SequenceLength(builder, queries);
  }
  return builder.Ints({0});
}

absl::StatusOr<Vars> ImportAttention(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const Attention op, ReadAttention(node));
  TARN_ASSIGN_OR_RETURN(const Heads query_heads,
                        Heads::Of(node, 0, "the queries", "q_num_heads"));
  TARN_ASSIGN_OR_RETURN(const Heads key_heads,
                        Heads::Of(node, 1, "the keys", "kv_num_heads"));
  TARN_ASSIGN_OR_RETURN(const Heads value_heads,
                        Heads::Of(node, 2, "the values", "kv_num_heads"));
  Var* queries = query_heads.First();
  Var* keys = key_heads.First();
  Var* values = value_heads.First();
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
  if (op.mask) inputs.push_back(Mask(node, keys));
  if (op.has_position()) inputs.push_back(Position(node, queries));
  if (op.key_counts) inputs.push_back(node.input(6));
  TARN_ASSIGN_OR_RETURN(const Vars results, builder.ApplyAll(op, inputs));
  Var* y = query_heads.IfJoined(results[0],
                                [&](Var* x) { return JoinHeads(builder, x); });
  Vars outputs = {y, keys, values};
  if (results.size() > 1) outputs.push_back(results[1]);
  return outputs;
}

// The cosines or sines for each token, with an axis for the heads.
absl::StatusOr<Var*> Angles(OnnxNode& node, int index, absl::string_view role,
                            int64_t pairs, const Heads& heads) {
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
  return heads.IfJoined(
      builder.Apply(Unsqueeze{}, {angles, builder.Ints({1})}),
      [&](Var* x) { return SwapHeadsAndSequence(builder, x); });
}

absl::StatusOr<Vars> ImportRotaryEmbedding(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const Rotary rotation{.interleaved = node.Int("interleaved", 0) != 0,
                        .features = node.Int("rotary_embedding_dim", 0)};
  TARN_ASSIGN_OR_RETURN(const Heads heads,
                        Heads::Of(node, 0, "the input", "num_heads"));
  Var* x = heads.IfJoined(node.input(0),
                          [&](Var* joined) { return heads.Split(joined); });
  const int64_t width = x->desc.shape ? x->desc.shape->back() : kOpenDim;
  const int64_t turned = rotation.features == 0 ? width : rotation.features;
  if (rotation.features < 0 || (!IsOpen(turned) && turned % 2 != 0) ||
      (!IsOpen(width) && turned > width)) {
    return Invalid("cannot turn ", turned, " features of each head of ",
                   ToString(x->desc), " in pairs");
  }
  const int64_t pairs = IsOpen(turned) ? kOpenDim : turned / 2;
  TARN_ASSIGN_OR_RETURN(Var * cosines,
                        Angles(node, 1, "cos_cache", pairs, heads));
  TARN_ASSIGN_OR_RETURN(Var * sines,
                        Angles(node, 2, "sin_cache", pairs, heads));
  Var* y = builder.Apply(rotation, {x, cosines, sines});
  return Vars{heads.IfJoined(y, [&](Var* split) { return heads.Join(split); })};
}

constexpr OnnxMapping kAttentionMappings[] = {
    {.op_type = "Attention",
     .min_inputs = 3,
     .max_inputs = 7,
     .import = ImportAttention,
     .limits = "no f64; the softmax is always computed in f32"},
    {"LinearAttention", 3, 6, ImportLinearAttention},
    {"RotaryEmbedding", 3, 4, ImportRotaryEmbedding},
};

}  // namespace

Var* JoinHeads(GraphBuilder& builder, Var* x) {
  return builder.Apply(Regroup{.first = 2}, {SwapHeadsAndSequence(builder, x)});
}

absl::Span<const OnnxMapping> AttentionOnnxMappings() {
  return kAttentionMappings;
}

}  // namespace tarn
