#ifndef TARN_OPS_CONTROL_FAMILY_H_
#define TARN_OPS_CONTROL_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that stand for a branch.
void AddControlFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry GuardEntry();
Catalog::Entry ChooseEntry();

}  // namespace tarn

#endif  // TARN_OPS_CONTROL_FAMILY_H_
