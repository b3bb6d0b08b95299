// The rewrites that keep weights as narrow as they are stored, and only once.

#ifndef TARN_OPS_REWRITES_WEIGHTS_REWRITES_H_
#define TARN_OPS_REWRITES_WEIGHTS_REWRITES_H_

#include "engine/compiler/catalog_parts.h"
#include "engine/compiler/rewrite.h"

namespace tarn {

// A product or a Gather reads a constant from before it was transposed, widened
// or dequantized in blocks. Folding those would make a copy.
extern const Rewrite kReadStoredWeights;

// A table that is also a product's weights is read from their packed form.
extern const Rewrite kTieEmbedding;

using WeightRewrites = RewriteParts<kReadStoredWeights, kTieEmbedding>;

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_WEIGHTS_REWRITES_H_
