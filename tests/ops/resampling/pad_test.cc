#include "ops/resampling/pad.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "engine/graph/eager.h"
#include "engine/tensor/layout.h"
#include "ops/resampling/kernels.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// The position that `i` shows of an axis of `size`, or -1 for the constant.
int64_t Source(Pad::Mode mode, int64_t i, int64_t size) {
  if (mode == Pad::Mode::kConstant) return i >= 0 && i < size ? i : -1;
  if (mode == Pad::Mode::kEdge || size == 1) {
    return std::clamp<int64_t>(i, 0, size - 1);
  }
  if (mode == Pad::Mode::kSymmetric) {
    i = (i % (2 * size) + 2 * size) % (2 * size);
    return i < size ? i : 2 * size - 1 - i;
  }
  const int64_t period = mode == Pad::Mode::kWrap ? size : 2 * size - 2;
  i = (i % period + period) % period;
  return i < size ? i : period - i;
}

Tensor Reference(Pad::Mode mode, const Tensor& x, const Dims& pads,
                 double value) {
  const int rank = x.rank();
  const Dims strides = PlainStrides(x.dims());
  Dims dims = x.dims();
  for (int i = 0; i < rank; ++i) dims[i] += pads[i] + pads[rank + i];
  std::vector<double> values;
  for (int64_t index = 0; index < ElementCount(dims); ++index) {
    int64_t offset = 0;
    bool inside = true;
    for (int64_t i = rank - 1, rest = index; i >= 0; rest /= dims[i--]) {
      const int64_t cropped = std::max<int64_t>(-pads[i], 0);
      const int64_t kept =
          x.dims()[i] - cropped + std::min<int64_t>(pads[rank + i], 0);
      const int64_t source =
          Source(mode, rest % dims[i] - pads[i] - cropped, kept);
      inside &= source >= 0;
      offset += (cropped + source) * strides[i];
    }
    values.push_back(inside ? x.DoubleAt(offset) : value);
  }
  return MakeTensor(x.dtype(), dims, values);
}

TEST(Pad, AgreesWithLoopsEvenWhereMarginsAreWiderThanTheInput) {
  std::mt19937 random(1);
  for (int round = 0; round < 120; ++round) {
    Dims dims(1 + random() % 4);
    Dims pads(2 * dims.size());
    for (int64_t& size : dims) size = 1 + random() % 5;
    for (size_t i = 0; i < pads.size(); ++i) {
      const bool crops = dims[i % dims.size()] > 2 && random() % 4 == 0;
      pads[i] = crops ? -1 : random() % 2 * (random() % 10);
    }
    const auto mode = static_cast<Pad::Mode>(round % 5);
    const DType dtype = round % 3 == 0 ? DType::kI8 : DType::kF32;
    const Tensor x = RandomTensor(dtype, dims, round);
    SCOPED_TRACE(ToString(dims) + " by " + ToString(pads));
    EXPECT_THAT(
        CheckKernels({kPadKernel}, {Pad{mode},
                                    {x, I64(pads), MakeTensor(dtype, {}, {7})},
                                    {1},
                                    {Reference(mode, x, pads, 7)},
                                    0}),
        testing::ElementsAre("pad"));
  }
}

TEST(Pad, OnlyAConstantCanReplaceEverything) {
  const Tensor x = F32({2}, {1, 2});
  EXPECT_TRUE(Close(Must(ApplyHook(Pad{}, {x, I64({-3, 4})})).front(),
                    F32({3}, {0, 0, 0})));
  EXPECT_TRUE(Fails(ApplyHook(Pad{Pad::Mode::kEdge}, {x, I64({-3, 4})}),
                    "leave nothing"));
  EXPECT_TRUE(Fails(ApplyHook(Pad{}, {x, I64({INT64_MAX, 1})}), "too large"));
}

}  // namespace

}  // namespace tarn::test
