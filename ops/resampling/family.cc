#include "ops/resampling/family.h"

#include "ops/resampling/affine_grid.h"
#include "ops/resampling/grid_sample.h"
#include "ops/resampling/kernels.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"
#include "ops/resampling/roi_align.h"

namespace tarn {

Catalog::Entry AffineGridEntry() { return {AffineGrid{}}; }

Catalog::Entry GridSampleEntry() { return {GridSample{}, {kSampleKernel}}; }

Catalog::Entry PadEntry() { return {Pad{}, {kPadKernel}}; }

Catalog::Entry ResizeEntry() {
  return {Resize{}, {kResizeChannelsLast, kResizeChannelsFirst}};
}

Catalog::Entry RoiAlignEntry() { return {RoiAlign{}, {kSampleKernel}}; }

void AddResamplingFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {AffineGridEntry(), GridSampleEntry(), PadEntry(),
                            ResizeEntry(), RoiAlignEntry()});
}

}  // namespace tarn
