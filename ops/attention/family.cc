#include "ops/attention/family.h"

#include "ops/attention/attention.h"

namespace tarn {

void AddAttentionFamily(Catalog& catalog) {
  catalog.operators.push_back({Attention{}});
}

}  // namespace tarn
