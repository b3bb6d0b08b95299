// Element types, shapes, layouts and tensors.

#include "engine/tensor/tensor.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "engine/tensor/layout.h"
#include "engine/tensor/tensor_desc.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

static_assert(kDTypeOf<BFloat16> == DType::kBF16 && SizeOf(DType::kBF16) == 2);
static_assert(kDTypeOf<bool> == DType::kBool && !IsInteger(DType::kBool));
static_assert(IsFloat(DType::kBF16) && IsInteger(DType::kI8));

TEST(Shape, OpenDimensionsAreNoNumbersThatModelsUse) {
  for (const int64_t dim : Dims{0, -1, INT32_MIN, INT64_MIN, -INT64_MAX}) {
    EXPECT_FALSE(IsOpen(dim)) << dim;
  }
  EXPECT_TRUE(IsOpen(kOpenDim));
  EXPECT_TRUE(IsOpen(NamedDim(5)));
  EXPECT_EQ(DimNameIndex(NamedDim(5)), 5);
}

TEST(Shape, CountsElements) {
  EXPECT_EQ(ElementCount({}), 1);
  EXPECT_EQ(ElementCount({2, 0, 3}), 0);
  EXPECT_EQ(ElementCount({2, NamedDim(0)}), kOpenDim);
}

TEST(Shape, HasLimits) {
  constexpr int64_t kHuge = int64_t{1} << 32;
  EXPECT_TRUE(Succeeds(CheckShape({kMaxElements, 1, kOpenDim})));
  EXPECT_TRUE(Fails(CheckShape({kMaxElements, 2}), "too large"));
  EXPECT_TRUE(Fails(CheckShape({kHuge, kHuge}), "too large"));
  EXPECT_TRUE(Fails(CheckShape({0, kHuge, kHuge}), "too large"));
  EXPECT_TRUE(Fails(CheckShape({2, -1}), "[2,-1] has a negative size"));
  EXPECT_TRUE(Fails(CheckShape(Dims(11, 1)), "11 axes; the limit is 10"));
}

TEST(Shape, BroadcastingKeepsWhatIsKnown) {
  constexpr int64_t kN = NamedDim(0);
  EXPECT_THAT(Must(BroadcastShapes({4, 1, 0}, {3, 1})), ElementsAre(4, 3, 0));
  EXPECT_THAT(Must(BroadcastShapes({kN, kN, kN, kN}, {1, kN, 5, NamedDim(1)})),
              ElementsAre(kN, kN, 5, kOpenDim));
  EXPECT_TRUE(Fails(BroadcastShapes({2, 3}, {0}),
                    "[2,3] and [0] do not broadcast: 3 meets 0"));
}

TEST(Shape, AxesCountFromEitherEnd) {
  EXPECT_EQ(Must(NormalizeAxis(-3, 3)), 0);
  EXPECT_EQ(Must(NormalizeAxis(2, 3)), 2);
  for (const int64_t axis : Dims{3, -4, INT64_MIN, int64_t{1} << 32}) {
    EXPECT_TRUE(Fails(NormalizeAxis(axis, 3), "out of range for 3 axes"));
  }
}

TEST(Shape, PrintsNamesAsText) {
  const TensorDesc desc{DType::kU8, Dims{NamedDim(0), 3, kOpenDim}};
  EXPECT_EQ(ToString(desc), "u8[?,3,?]");
  EXPECT_EQ(ToString(desc, {"n\n"}), R"(u8[n\x0a,3,?])");
  EXPECT_EQ(ToString(TensorDesc{DType::kF16}), "f16[*]");
}

TEST(Layout, NamesTheUsualOnes) {
  const Dims dims = {2, 3, 4, 5};
  EXPECT_THAT(PlainStrides(dims), ElementsAre(60, 20, 5, 1));
  EXPECT_THAT(ChannelsLastStrides(dims), ElementsAre(60, 1, 15, 3));
  EXPECT_EQ(DescribeLayout(dims, {60, 20, 5, 1}), "plain");
  EXPECT_EQ(DescribeLayout(dims, {60, 1, 15, 3}), "channels-last");
  EXPECT_EQ(DescribeLayout(dims, {160, 1, 40, 8}), "channels-last/8");
  EXPECT_EQ(DescribeLayout(dims, {60, 20, 1, 4}), "strides[60,20,1,4]");
  EXPECT_EQ(DescribeLayout({2, 3, 1, 1}, {3, 1, 3, 3}), "plain");
}

TEST(Layout, AxesThatSayNothingFollowTheirPredecessors) {
  EXPECT_THAT(AxisOrder({2, 3, 4, 5}, {60, 1, 15, 3}), ElementsAre(0, 2, 3, 1));
  EXPECT_THAT(AxisOrder({1, 3, 4, 1}, {1, 1, 3, 99}), ElementsAre(0, 2, 3, 1));
  EXPECT_THAT(AxisOrder({2, 3, 4}, {-4, 0, 1}), ElementsAre(0, 1, 2));
}

// The offset of each element, with the last axis of `order` moving fastest.
std::vector<int64_t> Offsets(DimsView dims, DimsView strides, DimsView order) {
  std::vector<int64_t> offsets = {0};
  for (const int64_t axis : order) {
    std::vector<int64_t> finer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < dims[axis]; ++i) {
        finer.push_back(offset + i * strides[axis]);
      }
    }
    offsets = finer;
  }
  return offsets;
}

std::optional<int64_t> PitchOf(const std::vector<int64_t>& offsets,
                               int64_t row) {
  const int64_t pitch = std::ssize(offsets) > row ? offsets[row] : row;
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    if (offsets[i] != i / row * pitch + i % row) return std::nullopt;
  }
  return pitch >= row ? std::optional(pitch) : std::nullopt;
}

TEST(Layout, AgreesWithEnumerationOnAllSmallLayouts) {
  for (int shape = 0; shape < 27; ++shape) {
    const Dims dims = {1 + shape % 3, 1 + shape / 3 % 3, 1 + shape / 9};
    for (int code = 0; code < 12 * 12 * 12; ++code) {
      const Dims strides = {code % 12 - 2, code / 12 % 12 - 2, code / 144 - 2};
      SCOPED_TRACE(ToString(dims) + ToString(strides));
      std::vector<int64_t> offsets = Offsets(dims, strides, {0, 1, 2});
      const int64_t size = std::ssize(offsets);
      ASSERT_EQ(IsPlain(dims, strides), PitchOf(offsets, size).has_value());
      ASSERT_EQ(RowPitch(dims, strides, 2), PitchOf(offsets, dims[2]));
      ASSERT_EQ(RowPitch(dims, strides, 1),
                PitchOf(Offsets(dims, strides, {0, 2, 1}), dims[1]));
      std::sort(offsets.begin(), offsets.end());
      ASSERT_EQ(IsDense(dims, strides), PitchOf(offsets, size).has_value());
    }
  }
}

TEST(Tensor, CopiesAndReshapesShareTheElements) {
  const Tensor tensor = Must(Tensor::Of<int16_t>({2, 2}, {1, -2, 3, 4}));
  const Tensor flat = Must(tensor.Reshaped({4}));
  EXPECT_EQ(flat.data(), tensor.data());
  EXPECT_EQ(flat.bytes(), 8);
  EXPECT_THAT(Must(flat.ToInts()), ElementsAre(1, -2, 3, 4));
  EXPECT_TRUE(Fails(tensor.Reshaped({3}), "cannot reshape [2,2] to [3]"));
}

TEST(Tensor, MayBeEmpty) {
  EXPECT_EQ(Tensor().size(), 0);
  EXPECT_EQ(Must(Tensor().Reshaped({3, 0})).size(), 0);
  EXPECT_EQ(Must(Tensor::Copy(DType::kF32, {0, 5}, nullptr, 0)).bytes(), 0);
}

TEST(Tensor, RefusesWhatItCannotHold) {
  EXPECT_TRUE(Fails(Tensor::Of<float>({3}, {1, 2}), "takes 12 bytes, not 8"));
  EXPECT_TRUE(Fails(Tensor::Copy(DType::kU8, {3}, nullptr, 3), "is null"));
  EXPECT_TRUE(Fails(Tensor::Within(nullptr, 0, DType::kU8, {3}), "is null"));
  EXPECT_TRUE(Fails(Tensor::Allocate(DType::kF32, {kOpenDim}), "open shape"));
  EXPECT_TRUE(
      Fails(Tensor::Allocate(DType::kF64, {kMaxElements}), "out of memory"));
  EXPECT_TRUE(Fails(F32({1}, {1}).ToInts(), "expected integers, not f32[1]"));
}

TEST(Tensor, StaysWithinItsBuffer) {
  const auto buffer = Must(Buffer::Allocate(16));
  EXPECT_EQ(Must(Tensor::Within(buffer, 8, DType::kF32, {2})).data(),
            buffer->data() + 8);
  for (const int64_t offset : Dims{9, -1, INT64_MAX}) {
    EXPECT_TRUE(Fails(Tensor::Within(buffer, offset, DType::kF32, {2}),
                      "the data ends at 16"));
  }
}

TEST(Tensor, ReadsFromAnyAddress) {
  const auto buffer = Must(Buffer::Allocate(16));
  const int32_t values[] = {7, -9};
  std::memcpy(buffer->data() + 1, values, sizeof(values));
  const Tensor odd = Must(Tensor::Within(buffer, 1, DType::kI32, {2}));
  EXPECT_FALSE(odd.is_aligned());
  EXPECT_THAT(Elements(odd), ElementsAre(7, -9));

  const Tensor aligned = Must(odd.Aligned());
  EXPECT_TRUE(aligned.is_aligned());
  EXPECT_EQ(aligned.data<int32_t>()[1], -9);
  EXPECT_EQ(Must(aligned.Aligned()).data(), aligned.data());
}

TEST(Tensor, ReadsAnyNonzeroByteAsTrue) {
  const uint8_t bytes[] = {0, 1, 200};
  EXPECT_THAT(Elements(Must(Tensor::Copy(DType::kBool, {3}, bytes, 3))),
              ElementsAre(0, 1, 1));
}

}  // namespace
}  // namespace tarn::test
