#ifndef TARN_OPS_RESAMPLING_FAMILY_H_
#define TARN_OPS_RESAMPLING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that resize, pad and sample, with their kernels.
void AddResamplingFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry AffineGridEntry();
Catalog::Entry GridSampleEntry();
Catalog::Entry PadEntry();
Catalog::Entry ResizeEntry();
Catalog::Entry RoiAlignEntry();

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_FAMILY_H_
