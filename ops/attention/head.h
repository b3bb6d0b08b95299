// One head of one item, among the validated operands of an Attention. They may
// have any strides, but their last axes must be contiguous.

#ifndef TARN_OPS_ATTENTION_HEAD_H_
#define TARN_OPS_ATTENTION_HEAD_H_

#include <cstddef>
#include <cstdint>

#include "ops/attention/attention.h"
#include "ops/simd/attention/running_softmax.h"

namespace tarn {

struct KeyRange {
  int64_t begin;
  int64_t end;
};

struct AttentionHead {
  AttentionHead(const Attention& attention, const RunArgs& args, int64_t item,
                int64_t head);

  // All that a query may see, but for what the mask's elements say. Both ends
  // rise with the query.
  KeyRange VisibleTo(int64_t query) const;

  const float* Query(int64_t index) const {
    return queries + index * query_stride;
  }
  float* Output(int64_t index) const { return outputs + index * output_stride; }
  // Null if there is no mask.
  const std::byte* Mask(int64_t query, int64_t key = 0) const;

  // Corrects the output of a query whose weights have this total, if that is 0
  // or NaN.
  void Settle(int64_t query, float total) const;

  const Attention& op;
  simd::KeysAndValues kept;
  int64_t key_count;
  const float* queries;
  int64_t query_stride;
  float* outputs;
  int64_t output_stride;

  const std::byte* mask = nullptr;
  DType mask_type = DType::kF32;
  int64_t mask_query_stride = 0;
  int64_t mask_key_stride = 0;

  int64_t position = 0;
  int64_t visible_keys;
};

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_HEAD_H_
