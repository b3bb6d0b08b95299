#ifndef TARN_OPS_CONTROL_FAMILY_H_
#define TARN_OPS_CONTROL_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that stand for a branch.
void AddControlFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_CONTROL_FAMILY_H_
