// Attention over one block of keys after another. Each query keeps the peak of
// its scores so far, the total of their weights, and the weighted sum of the
// values. A higher peak scales the other two down.

#ifndef TARN_OPS_SIMD_ATTENTION_RUNNING_SOFTMAX_H_
#define TARN_OPS_SIMD_ATTENTION_RUNNING_SOFTMAX_H_

#include <cstddef>
#include <cstdint>
#include <limits>

namespace tarn::simd {

// Finite, so that keys whose score is minus infinity weigh nothing.
inline constexpr float kFirstPeak = std::numeric_limits<float>::lowest();

// What turns a scaled product into a score.
struct ScoreRule {
  float softcap = 0;
  bool mask_is_bool = false;
};

struct KeysAndValues {
  const float* keys;
  int64_t key_stride;
  int64_t depth;
  const float* values;
  int64_t value_stride;
  int64_t width;
};

struct LoneQuery {
  const float* query;
  const std::byte* mask;  // At key 0; may be null.
  float* output;
  float peak = kFirstPeak;
  float total = 0;
};

// For a few queries that see the same keys, from `begin` to `end`. The lanes
// run along the depth. Leaves each output normalized, and its total of weights.
void AttendOneByOne(const KeysAndValues& head, const ScoreRule& rule,
                    float scale, int64_t mask_step, int64_t begin, int64_t end,
                    LoneQuery* queries, int64_t count);

// For many queries, which are the columns of aligned matrices of one width. So
// a softmax needs no work across lanes.
struct QueryColumns {
  int64_t width;  // Whole vectors.
  float* peaks;
  float* totals;
  float* sums;  // A row for each feature of the values.
  int64_t features;
};

struct ScoreBlock {
  float* scores;  // A row for each key.
  int64_t keys;
  const std::byte* mask = nullptr;  // Laid out like the scores.
  // Unless null: the rows that each query sees.
  const int32_t* begins = nullptr;
  const int32_t* ends = nullptr;
};

// Turns the scaled products into weights, and prepares the sums to take them.
void WeighScores(const ScoreRule& rule, const ScoreBlock& block,
                 const QueryColumns& queries);

// Divides the sums by the totals.
void NormalizeSums(const QueryColumns& queries);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_ATTENTION_RUNNING_SOFTMAX_H_
