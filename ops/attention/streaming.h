// The attention kernel. It takes the keys block by block with a running
// softmax, so it holds no matrix of scores, and it skips the blocks that a
// query cannot see by its position. Keys and values are read where they lie.
//
// A few queries, as in a decoder's step, go one by one, and the heads that
// share keys go together. Many are packed as the columns of a panel, and the
// blocks are then two ordinary products: keys by queries, and transposed values
// by weights.

#ifndef TARN_OPS_ATTENTION_STREAMING_H_
#define TARN_OPS_ATTENTION_STREAMING_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kStreamingAttention;

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_STREAMING_H_
