// The rewrites that find attention in what exporters spell out. Each is
// described in the file that defines it.

#ifndef TARN_OPS_REWRITES_ATTENTION_REWRITES_H_
#define TARN_OPS_REWRITES_ATTENTION_REWRITES_H_

#include "engine/compiler/catalog_parts.h"
#include "engine/compiler/rewrite.h"

namespace tarn {

extern const Rewrite kRecognizeAttention;
extern const Rewrite kRecognizeRotary;
extern const Rewrite kShareKeyHeads;
extern const Rewrite kSimplifyMask;

using AttentionRewrites = RewriteParts<kRecognizeAttention, kRecognizeRotary,
                                       kShareKeyHeads, kSimplifyMask>;

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_ATTENTION_REWRITES_H_
