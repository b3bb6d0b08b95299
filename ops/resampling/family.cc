#include "ops/resampling/family.h"

#include "ops/resampling/affine_grid.h"
#include "ops/resampling/grid_sample.h"
#include "ops/resampling/kernels.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"
#include "ops/resampling/roi_align.h"

namespace tarn {

void AddResamplingFamily(Catalog& catalog) {
  catalog.operators.insert(
      catalog.operators.end(),
      {
          {AffineGrid{}},
          {GridSample{}, {kSampleKernel}},
          {Pad{}, {kPadKernel}},
          {Resize{}, {kResizeChannelsLast, kResizeChannelsFirst}},
          {RoiAlign{}, {kSampleKernel}},
      });
}

}  // namespace tarn
