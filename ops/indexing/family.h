#ifndef TARN_OPS_INDEXING_FAMILY_H_
#define TARN_OPS_INDEXING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that pick or place elements by index, with their kernels.
void AddIndexingFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry FoldEntry();
Catalog::Entry GatherEntry();
Catalog::Entry OneHotEntry();
Catalog::Entry OverwriteEntry();
Catalog::Entry RangeEntry();
Catalog::Entry ReverseSequenceEntry();
Catalog::Entry ScatterEntry();
Catalog::Entry TriangleEntry();

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_FAMILY_H_
