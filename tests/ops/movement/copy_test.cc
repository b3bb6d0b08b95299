#include "ops/movement/copy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "engine/tensor/layout.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"
#include "tests/support/testing.h"

namespace tarn {
namespace {

// Where the element with this row-major index lies, in elements.
int64_t OffsetOf(int64_t index, DimsView dims, DimsView strides) {
  int64_t offset = 0;
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) {
    offset += index % dims[axis] * strides[axis];
  }
  return offset;
}

// Random bytes, and a view of some of them with its axes in a random order.
struct Scattered {
  Scattered(DType dtype, const Dims& dims, bool is_source,
            std::mt19937& random) {
    Dims order = FirstAxes(std::ssize(dims));
    std::shuffle(order.begin(), order.end(), random);
    Dims room = dims;
    for (int64_t& size : room) size += random() % 5 == 0 ? 3 : 0;
    bytes.resize(ElementCount(room) * SizeOf(dtype));
    for (uint8_t& byte : bytes) byte = random();
    view = {dtype, dims, StridesInOrder(room, order), bytes.data()};
    for (int axis = 0; is_source && axis < view.rank(); ++axis) {
      const auto twist = random() % 12;
      if (twist > 1) continue;
      view.data = Narrowed(view, axis, dims[axis] - 1, 1).data;
      view.strides[axis] *= twist == 0 ? 0 : -1;
    }
  }

  int64_t ByteOf(int64_t index) const {
    return view.as<uint8_t>() - bytes.data() +
           OffsetOf(index, view.dims, view.strides) * SizeOf(view.dtype);
  }

  std::vector<uint8_t> bytes;
  TensorView view;
};

void CheckRandomCopies() {
  constexpr int64_t kSizes[] = {1, 2, 2, 3, 3, 4, 5, 8, 13, 16, 35, 67, 300};
  constexpr DType kTypes[] = {DType::kF32, DType::kF32, DType::kI32,
                              DType::kU8,  DType::kF16, DType::kI64};
  const auto threads = *ThreadPool::Create(3);
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    Dims dims(random() % 6);
    do {
      for (int64_t& size : dims) size = kSizes[random() % std::size(kSizes)];
    } while (ElementCount(dims) > 30000);
    const DType dtype = kTypes[random() % std::size(kTypes)];
    const Scattered from(dtype, dims, /*is_source=*/true, random);
    const Scattered to(dtype, dims, /*is_source=*/false, random);
    std::vector<uint8_t> expected = to.bytes;
    for (int64_t i = 0; i < ElementCount(dims); ++i) {
      std::memcpy(&expected[to.ByteOf(i)], &from.bytes[from.ByteOf(i)],
                  SizeOf(dtype));
    }
    CopyTensor(from.view, to.view, *threads);
    ASSERT_TRUE(to.bytes == expected)
        << ToString(dtype, dims) << " from " << ToString(from.view.strides)
        << " to " << ToString(to.view.strides);
  }
}

TEST(CopyTensor, MovesEveryElementAndNothingElse) {
  test::ForEachIsa(CheckRandomCopies);
}

TEST(CopyTensor, TurnsPlanesOfBytesIntoPixels) {
  test::ForEachIsa([] {
    for (const int64_t channels : {3, 16, 37}) {
      const Dims dims = {2, channels, 45};
      const Tensor planes = test::RandomTensor(DType::kU8, dims, 1);
      std::vector<uint8_t> pixels(planes.size());
      const Dims strides = {channels * 45, 1, channels};
      CopyTensor(planes.view(), {DType::kU8, dims, strides, pixels.data()},
                 ThreadPool());
      for (int64_t i = 0; i < planes.size(); ++i) {
        ASSERT_EQ(pixels[OffsetOf(i, dims, strides)],
                  planes.data<uint8_t>()[i]);
      }
    }
  });
}

TEST(ReshapedStrides, ShowTheSameElementsInTheSameOrder) {
  std::mt19937 random(2);
  const auto random_shape = [&] {
    Dims dims(1 + random() % 5, 1);
    for (const int factor : {2, 2, 2, 3, 3}) {
      dims[random() % dims.size()] *= factor;
    }
    return dims;
  };
  for (int round = 0; round < 2000; ++round) {
    const Dims dims = random_shape();
    const Dims target = random_shape();
    Dims strides =
        Scattered(DType::kU8, dims, /*is_source=*/true, random).view.strides;
    if (!ReshapedStrides(dims, strides, target)) {
      strides = StridesThatReshape(dims, strides, target);
      ASSERT_TRUE(IsDense(dims, strides));
    }
    const auto reshaped = ReshapedStrides(dims, strides, target);
    ASSERT_TRUE(reshaped) << ToString(dims) << " to " << ToString(target);
    for (int64_t i = 0; i < ElementCount(dims); ++i) {
      ASSERT_EQ(OffsetOf(i, target, *reshaped), OffsetOf(i, dims, strides));
    }
  }
}

TEST(ReshapedStrides, MergeThePixelsOfChannelsLast) {
  const Dims dims = {2, 8, 3, 5};
  EXPECT_EQ(ReshapedStrides(dims, ChannelsLastStrides(dims), {2, 8, 15}),
            ChannelsLastStrides({2, 8, 15}));
  EXPECT_FALSE(ReshapedStrides(dims, ChannelsLastStrides(dims), {2, 120}));
}

TEST(StridesThatReshape, KeepAShuffleChannelsLast) {
  const Dims shuffled = {1, 4, 2, 3, 5};
  const Dims target = {1, 8, 3, 5};
  const Dims wanted = StridesThatReshape(shuffled, {120, 1, 4, 40, 8}, target);
  EXPECT_EQ(DescribeLayout(target, *ReshapedStrides(shuffled, wanted, target)),
            "channels-last");
}

}  // namespace

}  // namespace tarn
