#include "ops/normalization/family.h"

#include "ops/normalization/group_norm.h"
#include "ops/normalization/hardmax.h"
#include "ops/normalization/kernels.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/softmax.h"

namespace tarn {

Catalog::Entry SoftmaxEntry() { return {Softmax{}, {kSoftmaxInLayout}}; }

Catalog::Entry HardmaxEntry() { return {Hardmax{}}; }

Catalog::Entry LayerNormEntry() { return {LayerNorm{}, {kLayerNormInLayout}}; }

Catalog::Entry GroupNormEntry() { return {GroupNorm{}, {kGroupNormInLayout}}; }

Catalog::Entry LocalResponseNormEntry() {
  return {LocalResponseNorm{}, {kLocalResponseNormInLayout}};
}

void AddNormalizationFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {SoftmaxEntry(), HardmaxEntry(), LayerNormEntry(),
                            GroupNormEntry(), LocalResponseNormEntry()});
}

}  // namespace tarn
