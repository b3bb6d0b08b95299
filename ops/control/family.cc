#include "ops/control/family.h"

#include "ops/control/branch.h"

namespace tarn {

Catalog::Entry GuardEntry() { return {Guard{}}; }

Catalog::Entry ChooseEntry() { return {Choose{}}; }

void AddControlFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {GuardEntry(), ChooseEntry()});
}

}  // namespace tarn
