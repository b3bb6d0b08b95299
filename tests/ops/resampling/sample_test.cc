#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/resampling/affine_grid.h"
#include "ops/resampling/grid_sample.h"
#include "ops/resampling/kernels.h"
#include "ops/resampling/roi_align.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

TEST(GridSample, TheIdentityGridGivesTheImageBack) {
  const Dims dims = {1, 19, 3, 4, 5};
  const Tensor x = RandomTensor(DType::kF32, dims, 1);
  const Tensor theta = F32({1, 3, 4}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
  for (const bool corners : {false, true}) {
    const Tensor grid =
        Must(ApplyHook(AffineGrid{corners}, {theta, I64(dims)})).front();
    for (int i = 0; i < 3; ++i) {
      const GridSample op{static_cast<Interpolation>(i),
                          GridSample::Outside::kReflection, corners};
      EXPECT_THAT(CheckKernels({kSampleKernel}, {op, {x, grid}, {}, {x}}),
                  ElementsAre("sample"));
    }
  }
}

TEST(GridSample, WildCoordinatesStayInTheImage) {
  const Tensor x = F32({1, 1, 2}, {3, 3});
  const Tensor grid = F32({1, 4, 1}, {NAN, INFINITY, -INFINITY, 1e30});
  for (int i = 0; i < 3; ++i) {
    const auto outside = static_cast<GridSample::Outside>(i);
    const double value = outside == GridSample::Outside::kZeros ? 0 : 3;
    EXPECT_THAT(CheckKernels({kSampleKernel},
                             {GridSample{.outside = outside},
                              {x, grid},
                              {},
                              {F32({1, 1, 4}, std::vector(4, value))}}),
                ElementsAre("sample"));
  }
}

TEST(RoiAlign, OneBinOverTheWholeImageIsItsMean) {
  constexpr int kChannels = 11;
  constexpr int kPixels = 5 * 7;
  const Tensor x = RandomTensor(DType::kF32, {2, kChannels, 5, 7}, 1);
  std::vector<double> means(kChannels);
  for (int i = 0; i < kChannels * kPixels; ++i) {
    means[i / kPixels] += x.DoubleAt(kChannels * kPixels + i) / kPixels;
  }
  EXPECT_THAT(
      CheckKernels({kSampleKernel}, {RoiAlign{},
                                     {x, F32({1, 4}, {0, 0, 7, 5}), I64({1})},
                                     {},
                                     {F32({1, kChannels, 1, 1}, means)}}),
      ElementsAre("sample"));
}

TEST(RoiAlign, RefusesBadBoxes) {
  const Tensor x = F32({1, 1, 1, 1}, {1});
  const auto align = [&](double right, int64_t item) {
    return ApplyHook(RoiAlign{},
                     {x, F32({1, 4}, {0, 0, right, 1}), I64({item})});
  };
  EXPECT_TRUE(Fails(align(1, 1), "on image 1 of a batch of 1"));
  EXPECT_TRUE(Fails(align(NAN, 0), "must be finite"));
  EXPECT_TRUE(Fails(align(1e9, 0), "at most 1024 samples"));
}

}  // namespace

}  // namespace tarn::test
