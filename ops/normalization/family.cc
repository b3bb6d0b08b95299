#include "ops/normalization/family.h"

#include "ops/normalization/group_norm.h"
#include "ops/normalization/hardmax.h"
#include "ops/normalization/kernels.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/softmax.h"

namespace tarn {

void AddNormalizationFamily(Catalog& catalog) {
  catalog.operators.push_back({Softmax{}, {kSoftmaxInLayout}});
  catalog.operators.push_back({Hardmax{}});
  catalog.operators.push_back({LayerNorm{}, {kLayerNormInLayout}});
  catalog.operators.push_back({GroupNorm{}, {kGroupNormInLayout}});
  catalog.operators.push_back(
      {LocalResponseNorm{}, {kLocalResponseNormInLayout}});
}

}  // namespace tarn
