// Attention and rotary embedding, with their kernels.

#ifndef TARN_OPS_ATTENTION_FAMILY_H_
#define TARN_OPS_ATTENTION_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/attention/attention.h"
#include "ops/attention/rotary.h"
#include "ops/attention/streaming.h"

namespace tarn {

using AttentionFamily = Parts<OperatorParts<Attention, kStreamingAttention>,
                              OperatorParts<Rotary, kRotaryKernel>>;

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_FAMILY_H_
