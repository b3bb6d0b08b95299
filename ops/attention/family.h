#ifndef TARN_OPS_ATTENTION_FAMILY_H_
#define TARN_OPS_ATTENTION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds attention.
void AddAttentionFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry AttentionEntry();

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_FAMILY_H_
