// Attention(queries, keys, values[, mask][, position][, key counts]):
//
//   softmax(cap(scale * queries * keys^T) + mask) * values
//
// The queries are [batch, heads, S, D], the keys [batch, key heads, T, D], the
// values [batch, key heads, T, E], and the result [batch, heads, S, E]. Each
// key head serves as many consecutive heads.
//
// One that shows its scores becomes two MatMuls around a Softmax, once its
// shapes are static.

#ifndef TARN_OPS_ATTENTION_ATTENTION_H_
#define TARN_OPS_ATTENTION_ATTENTION_H_

#include <cstdint>
#include <optional>

#include "engine/graph/op.h"

namespace tarn {

struct Attention {
  static constexpr absl::string_view kName = "Attention";

  // The steps after which the scores, [batch, heads, S, T], can be seen.
  enum class Scores : uint8_t { kNone, kScaled, kCapped, kMasked, kNormalized };
  static constexpr const char* kScoresNames[] = {"none", "scaled", "capped",
                                                 "masked", "normalized"};

  // The weights of a query that sees no key. A softmax that is spelled out
  // makes them NaN, or all alike if its mask hides keys by a finite number.
  enum class Blind : uint8_t { kZeros, kNan, kMean };
  static constexpr const char* kBlindNames[] = {"zeros", "nan", "mean"};

  void Fields(FieldVisitor& visit);
  bool operator==(const Attention&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // Positions among the inputs, for those that are present.
  int mask_index() const { return 3; }
  int position_index() const { return mask_index() + (mask ? 1 : 0); }
  int key_counts_index() const {
    return position_index() + (has_position() ? 1 : 0);
  }
  int input_count() const { return key_counts_index() + (key_counts ? 1 : 0); }

  bool has_position() const { return reach_back() || reach_ahead(); }

  // How far from its own position a query sees, if there is a limit.
  std::optional<int64_t> reach_back() const;
  std::optional<int64_t> reach_ahead() const;

  // The factor on the products of queries and keys that have `depth` elements.
  double ScaleFor(int64_t depth) const;

  float scale = 1;
  bool divides_by_root_depth = true;  // Besides `scale`.
  // If positive, a score x becomes softcap * tanh(x / softcap).
  float softcap = 0;
  // The mask is added to the scores or, if it is bool, hides keys where it is
  // false. It broadcasts but for its last axis, and hides the keys past that.
  bool mask = false;
  // Query i stands at key i + position, which is an i64[1] or an i64[batch].
  // It sees no key after that.
  bool causal = false;
  // Unless negative, it sees only so many keys before and after its own.
  int64_t window_before = -1;
  int64_t window_after = -1;
  // An i64[batch] says how many of the first keys each item sees.
  bool key_counts = false;
  // What the second output holds, if there is one.
  Scores scores = Scores::kNone;
  // The mask's last axis broadcasts too, and may not be short.
  bool mask_broadcasts = false;
  Blind blind = Blind::kZeros;
  bool zeroes_nan = false;  // Weights that would be NaN are 0.
};

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_ATTENTION_H_
