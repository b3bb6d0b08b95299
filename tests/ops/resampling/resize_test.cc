#include "ops/resampling/resize.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "engine/base/target.h"
#include "engine/graph/eager.h"
#include "ops/resampling/kernels.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

// One axis after another, in f64, with half-pixel coordinates. Nearest follows
// the elements' indices, since f64 cannot hold every i64.
Tensor Reference(const Tensor& x, const Dims& sizes, bool linear) {
  std::vector<double> from = Elements(x);
  if (!linear) std::iota(from.begin(), from.end(), 0);
  Dims dims = x.dims();
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t old = std::exchange(dims[axis], sizes[axis]);
    const int64_t inner = ElementCount(DimsView(dims).subspan(axis + 1));
    std::vector<double> to(ElementCount(dims));
    for (int64_t i = 0; i < std::ssize(to); ++i) {
      const auto at = [&](int64_t j) {
        return from[(i / inner / dims[axis] * old +
                     std::clamp<int64_t>(j, 0, old - 1)) *
                        inner +
                    i % inner];
      };
      // The position is numerator / denominator - 1, which keeps both positive.
      const int64_t denominator = 2 * dims[axis];
      const int64_t numerator =
          (2 * (i / inner % dims[axis]) + 1) * old + dims[axis];
      const int64_t low = numerator / denominator - 1;
      const double t = static_cast<double>(numerator % denominator) /
                       static_cast<double>(denominator);
      to[i] = linear ? (1 - t) * at(low) + t * at(low + 1)
                     : at(t > 0.5 ? low + 1 : low);
    }
    from = to;
  }
  if (linear) return MakeTensor(x.dtype(), dims, from);
  Tensor y = Must(Tensor::Allocate(x.dtype(), dims));
  VisitDType(x.dtype(), [&]<class T>(T) {
    std::ranges::transform(from, y.mutable_data<T>(), [&](double index) {
      return x.data<T>()[static_cast<int64_t>(index)];
    });
  });
  return y;
}

void ExpectBothLayouts(const KernelCheck& check) {
  EXPECT_EQ(
      CheckKernels({kResizeChannelsLast, kResizeChannelsFirst}, check).size(),
      2);
}

TEST(Resize, AgreesWithLoopsOnAnyAxes) {
  std::mt19937 random(1);
  for (int round = 0; round < 90; ++round) {
    Dims dims(3 + random() % 3);
    Dims sizes(dims.size());
    for (size_t i = 0; i < dims.size(); ++i) {
      const int limit = i == 1 || i + 1 == dims.size() ? 37 : 5;
      dims[i] = 1 + random() % limit;
      const bool stays = random() % 4 < (i < 2 ? 3u : 1u);
      sizes[i] = stays ? dims[i] : 1 + random() % (2 * limit);
    }
    const bool linear = round % 3 == 0;
    constexpr DType kTypes[] = {DType::kF32, DType::kF32, DType::kU8,
                                DType::kI64};
    const Tensor x =
        RandomTensor(linear ? DType::kF32 : kTypes[round % 4], dims, round);
    SCOPED_TRACE(ToString(x.dtype(), dims) + " to " + ToString(sizes));
    const Resize op{linear ? Interpolation::kLinear : Interpolation::kNearest};
    const Tensor expected = Reference(x, sizes, linear);
    EXPECT_TRUE(Close(Must(ApplyHook(op, {x, I64(sizes)})).front(), expected));
    if (round < 45) ExpectBothLayouts({op, {x, I64(sizes)}, {1}, {expected}});
  }
}

// Doubling has weights that f32 holds, so even the ties are exact.
TEST(Resize, BlendsBytesAndRoundsToEven) {
  for (const DType dtype : {DType::kU8, DType::kI8}) {
    for (const Dims& sizes :
         {Dims{2, 19, 10, 14}, Dims{2, 19, 5, 14}, Dims{4, 38, 10, 14}}) {
      const Tensor x = RandomTensor(dtype, {2, 19, 5, 7}, 1);
      std::vector<double> blended = Elements(
          Reference(F32(x.dims(), Elements(x)), sizes, /*linear=*/true));
      for (double& value : blended) value = std::nearbyint(value);
      ExpectBothLayouts({Resize{Interpolation::kLinear},
                         {x, I64(sizes)},
                         {1},
                         {MakeTensor(dtype, sizes, blended)}});
    }
  }
}

// Large enough to be written past the caches, in rows of every alignment.
TEST(Resize, AgreesWithLoopsOnALargeResult) {
  const Tensor x = RandomTensor(DType::kF32, {1, 3, 9, 11}, 1);
  const Dims sizes = {1, 3, Target::Host().caches.level2 / 5 / 513, 513};
  ExpectBothLayouts({Resize{Interpolation::kLinear},
                     {x, I64(sizes)},
                     {1},
                     {Reference(x, sizes, /*linear=*/true)}});
}

TEST(Resize, WideFiltersAgreeAcrossLayouts) {
  const Tensor x = RandomTensor(DType::kF32, {2, 19, 41, 53}, 1);
  for (const bool antialias : {false, true}) {
    ExpectBothLayouts({Resize{.interpolation = Interpolation::kCubic,
                              .axes = {2, 3},
                              .antialias = antialias},
                       {x, F32({2}, {0.3, 1.7})},
                       {1}});
  }
}

TEST(Resize, ARegionMayBeMirroredAndOverhang) {
  const Resize op{.interpolation = Interpolation::kLinear,
                  .coordinates = Resize::Coordinates::kCrop,
                  .axes = {2},
                  .outside_value = -1};
  ExpectBothLayouts(
      {op,
       {F32({1, 1, 3}, {0, 10, 30}), I64({4}), F32({2}, {1.25, 0.5})},
       {1, 2},
       {F32({1, 1, 4}, {-1, 30, 20, 10})}});
}

TEST(Resize, AScaleMeansItsDecimal) {
  const Tensor x = RandomTensor(DType::kF32, {10}, 1);
  EXPECT_THAT(Must(ApplyHook(Resize{}, {x, F32({1}, {0.7})})).front().dims(),
              ElementsAre(7));
}

TEST(Resize, RefusesImpossibleTargets) {
  const Tensor x = F32({2}, {1, 2});
  for (const double scale : {0.0, -1.0, double{NAN}}) {
    EXPECT_TRUE(Fails(ApplyHook(Resize{}, {x, F32({1}, {scale})}), "above 0"));
  }
  EXPECT_TRUE(
      Fails(ApplyHook(Resize{}, {x, F32({1}, {INFINITY})}), "cannot resize"));
  EXPECT_TRUE(Fails(ApplyHook(Resize{}, {x, I64({-3})}), "cannot resize"));
  EXPECT_TRUE(
      Fails(ApplyHook(Resize{}, {F32({0}, {}), I64({3})}), "cannot resize"));
  EXPECT_TRUE(
      Fails(ApplyHook(Resize{}, {x, I64({3, 3})}), "must have shape [1]"));
}

}  // namespace

}  // namespace tarn::test
