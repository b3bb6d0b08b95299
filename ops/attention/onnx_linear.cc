// LinearAttention, as a loop over the tokens.
//
// Heads have three axes here, so that sharing them is broadcasting: those of
// the keys, the states of each, and the queries of each state.

#include "engine/graph/loop.h"
#include "ops/attention/onnx.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/shape.h"
#include "ops/movement/transpose.h"

namespace tarn {
namespace {

struct HeadCounts {
  int64_t keys;
  int64_t states_per_key;
  int64_t queries_per_state;
};

absl::StatusOr<HeadCounts> ReadHeadCounts(OnnxNode& node) {
  const int64_t queries = node.Int("q_num_heads", 0);
  const int64_t keys = node.Int("kv_num_heads", 0);
  const int64_t values = node.Int("v_num_heads", 0);
  if (keys < 1 || queries < 1 || values < 0 || queries % keys != 0 ||
      values % keys != 0 || (values > 0 && queries != keys)) {
    return Invalid(queries, " query, ", keys, " key and ", values,
                   " value heads cannot be grouped");
  }
  return HeadCounts{keys, std::max<int64_t>(values / keys, 1), queries / keys};
}

// Each is [batch, tokens, keys, states, rows, columns].
struct TokenInputs {
  Var* query;
  Var* key;
  Var* value;
  Var* decay = nullptr;  // A factor.
  Var* rate = nullptr;
};

absl::StatusOr<TokenInputs> ReadTokenInputs(OnnxNode& node,
                                            const HeadCounts& heads) {
  // A bit for the decay, and one for the delta rule.
  constexpr const char* kRules[] = {"linear", "gated", "delta", "gated_delta"};
  const int rule = node.Choice("update_rule", 3, kRules);
  if ((node.input(4) != nullptr) != (rule % 2 == 1) ||
      (node.input(5) != nullptr) != (rule >= 2)) {
    return Invalid("the rule ", kRules[rule], " takes ",
                   rule % 2 == 1 ? "a" : "no", " decay and ",
                   rule >= 2 ? "a" : "no", " beta");
  }
  GraphBuilder& builder = node.builder();
  const auto split = [&](Var* x, int64_t states, int64_t rows,
                         int64_t columns) {
    return Formula(builder, x)
        .Then(
            Regroup{.first = 2, .sizes = {heads.keys, states, rows, columns}});
  };
  for (const int i : {0, 1, 2, 4, 5}) {
    if (node.input(i) != nullptr)
      TARN_RETURN_IF_ERROR(CheckRank("an input", node.input(i)->desc, 3, 3));
  }
  TokenInputs inputs = {split(node.input(0), 1, heads.queries_per_state, -1),
                        split(node.input(1), 1, 1, -1),
                        split(node.input(2), heads.states_per_key, 1, -1)};
  if (node.input(4) != nullptr)
    inputs.decay = split(node.input(4), heads.states_per_key, -1, 1)
                       .Then(Elemwise::Mode::kExp);
  if (node.input(5) != nullptr) {
    Var* for_each_state = builder.Apply(
        Expand{},
        {node.input(5), builder.Ints({heads.keys * heads.states_per_key})});
    inputs.rate = split(for_each_state, heads.states_per_key, 1, 1);
  }
  return inputs;
}

// The next state, and the output.
Vars AttendToToken(GraphBuilder& builder, const TokenInputs& inputs, Var* index,
                   Formula state) {
  const auto token = [&](Var* x) {
    return Formula(builder, builder.Apply(Gather{1}, {x, index}));
  };
  const Formula key = token(inputs.key);
  Formula value = token(inputs.value);
  if (inputs.decay != nullptr) state = state * token(inputs.decay);
  if (inputs.rate != nullptr)
    value =
        (value - builder.Apply(MatMul{}, {key, state})) * token(inputs.rate);
  state = state + key.Then(Transpose{{0, 1, 2, 4, 3}}) * value;
  return {state, builder.Apply(MatMul{}, {token(inputs.query), state})};
}

}  // namespace

absl::StatusOr<Vars> ImportLinearAttention(OnnxNode& node) {
  node.Int("chunk_size", 0);  // Only a hint.
  TARN_ASSIGN_OR_RETURN(const HeadCounts heads, ReadHeadCounts(node));
  TARN_ASSIGN_OR_RETURN(const TokenInputs inputs, ReadTokenInputs(node, heads));
  GraphBuilder& builder = node.builder();
  const auto sizes = [&](Var* x, int64_t first, int64_t end) {
    return Formula(builder, x).Then(Shape{first, end});
  };
  const Formula key_width = sizes(inputs.key, 5, 6);
  Var* state = nullptr;
  if (node.input(3) != nullptr) {
    state = builder.Apply(Regroup{1, 2, {heads.keys, heads.states_per_key}},
                          {node.input(3)});
  } else {
    Var* shape = builder.Apply(
        Concat{}, {sizes(inputs.value, 0, 1), sizes(inputs.value, 2, 4),
                   key_width, sizes(inputs.value, 5, 6)});
    state = builder.Apply(Expand{},
                          {builder.Scalar(inputs.key->desc.dtype, 0), shape});
  }

  Var* tokens = sizes(inputs.key, 1, 2);
  Var* always = builder.Scalar(DType::kBool, 1);
  TARN_ASSIGN_OR_RETURN(const Vars begun,
                        builder.ApplyAll(LoopBegin{}, {tokens, always, state}));
  const Vars trip =
      AttendToToken(builder, inputs, begun[0], {builder, begun[1]});
  Vars operands = {begun[0], tokens, always, begun[1], trip[0], trip[1]};
  if (node.HasOutput(2)) operands.push_back(trip[0]);
  TARN_ASSIGN_OR_RETURN(
      const Vars ended,
      builder.ApplyAll(LoopEnd{.carried = 1, .may_stop_early = false},
                       operands));

  const auto batch_first = [&](Var* stack) {
    return Formula(builder, stack).Then(Transpose{{1, 0, 2, 3, 4, 5}});
  };
  const float scale = node.Float("scale", 0);
  const Formula y = batch_first(ended[1]).Then(Regroup{.first = 2});
  Vars results = {scale != 0
                      ? y * scale
                      : y / key_width.To(y.dtype()).Then(Elemwise::Mode::kSqrt),
                  builder.Apply(Regroup{1, 3}, {ended[0]})};
  if (node.HasOutput(2))
    results.push_back(batch_first(ended[2]).Then(Regroup{2, 4}));
  return results;
}

}  // namespace tarn
