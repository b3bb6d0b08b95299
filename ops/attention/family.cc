#include "ops/attention/family.h"

#include "ops/attention/attention.h"

namespace tarn {

Catalog::Entry AttentionEntry() { return {Attention{}}; }

void AddAttentionFamily(Catalog& catalog) {
  catalog.operators.push_back(AttentionEntry());
}

}  // namespace tarn
