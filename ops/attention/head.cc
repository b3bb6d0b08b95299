#include "ops/attention/head.h"

#include <algorithm>
#include <cmath>

#include "ops/movement/strided.h"

namespace tarn {

AttentionHead::AttentionHead(const Attention& attention, const RunArgs& args,
                             int64_t item, int64_t head)
    : op(attention) {
  const TensorView& q = args.inputs[0];
  const TensorView& k = args.inputs[1];
  const TensorView& v = args.inputs[2];
  const auto start = [item](const TensorView& x, int64_t index) {
    return x.size() == 0
               ? x.as<float>()
               : x.as<float>() + item * x.strides[0] + index * x.strides[1];
  };
  const int64_t key_head = head / (q.dims[1] / k.dims[1]);
  kept = {start(k, key_head), k.strides[2], k.dims[3],
          start(v, key_head), v.strides[2], v.dims[3]};
  visible_keys = key_count = k.dims[2];
  queries = start(q, head);
  query_stride = q.strides[2];
  outputs = start(args.outputs[0], head);
  output_stride = args.outputs[0].strides[2];
  if (op.has_position()) {
    const TensorView& positions = args.inputs[op.position_index()];
    // Far enough to pass every key and window, and too near to overflow.
    position =
        std::clamp(positions.as<int64_t>()[positions.size() == 1 ? 0 : item],
                   -4 * kMaxElements, 4 * kMaxElements);
  }
  if (op.key_counts) {
    visible_keys = std::clamp<int64_t>(
        args.inputs[op.key_counts_index()].as<int64_t>()[item], 0, key_count);
  }
  if (!op.mask) return;
  const TensorView& m = args.inputs[op.mask_index()];
  if (!op.mask_broadcasts) visible_keys = std::min(visible_keys, m.dims.back());
  if (m.size() == 0) return;
  const Dims strides = BroadcastStrides(m.dims, m.strides, 4);
  mask_type = m.dtype;
  mask = m.as<std::byte>() +
         (item * strides[0] + head * strides[1]) * SizeOf(m.dtype);
  mask_query_stride = strides[2];
  mask_key_stride = strides[3];
}

KeyRange AttentionHead::VisibleTo(int64_t query) const {
  KeyRange range = {0, visible_keys};
  if (const auto ahead = op.reach_ahead())
    range.end =
        std::clamp<int64_t>(position + query + *ahead + 1, 0, visible_keys);
  if (const auto back = op.reach_back())
    range.begin = std::clamp<int64_t>(position + query - *back, 0, range.end);
  return range;
}

const std::byte* AttentionHead::Mask(int64_t query, int64_t key) const {
  if (mask == nullptr) return nullptr;
  return mask + (query * mask_query_stride + key * mask_key_stride) *
                    SizeOf(mask_type);
}

void AttentionHead::Settle(int64_t query, float total) const {
  if (total > 0) return;
  const bool is_blind = total == 0;
  const bool is_nan =
      !is_blind || (op.blind == Attention::Blind::kNan && key_count > 0);
  float* output = Output(query);
  std::fill_n(output, kept.width, is_nan && !op.zeroes_nan ? NAN : 0.0F);
  if (!is_blind || op.blind != Attention::Blind::kMean) return;
  for (int64_t key = 0; key < key_count; ++key) {
    for (int64_t e = 0; e < kept.width; ++e)
      output[e] += kept.values[key * kept.value_stride + e] /
                   static_cast<float>(key_count);
  }
}

}  // namespace tarn
