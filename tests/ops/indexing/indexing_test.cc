#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/indexing/fold.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/kernels.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/overwrite.h"
#include "ops/indexing/range.h"
#include "ops/indexing/reverse_sequence.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/triangle.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsNan;

Tensor Indices(DimsView dims, const std::vector<double>& values) {
  return MakeTensor(DType::kI32, dims, values);
}

// 0, 1, 2, ...: each element is its own offset.
Tensor Counting(DimsView dims) {
  std::vector<double> values(ElementCount(dims));
  std::iota(values.begin(), values.end(), 0);
  return F32(dims, values);
}

std::vector<double> Result(const Op& op, const std::vector<Tensor>& inputs) {
  return Elements(Must(ApplyHook(op, inputs)).front());
}

TEST(Gather, PicksInEachMode) {
  const Tensor x = Counting({2, 3, 2});
  EXPECT_THAT(Result(Gather{1}, {x, I64({-1, 0})}),
              ElementsAre(4, 5, 0, 1, 10, 11, 6, 7));
  EXPECT_THAT(Result(Gather{1, IndexMode::kElements},
                     {x, Indices({2, 2, 1}, {2, 0, -2, 1})}),
              ElementsAre(4, 0, 8, 8));
  EXPECT_THAT(Result(Gather{1, IndexMode::kTuples},
                     {x, Indices({2, 2}, {2, 1, 0, -1})}),
              ElementsAre(5, 7));
}

TEST(Gather, CrossesBatchesAndThreads) {
  constexpr int64_t kRows = 7;
  constexpr int64_t kColumns = 3001;
  std::vector<double> indices;
  std::vector<double> expected;
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    indices.push_back(static_cast<double>(i * i % kRows));
    expected.push_back(
        static_cast<double>(i * i % kRows * kColumns + i % kColumns));
  }
  const Dims dims = {kRows, kColumns};
  EXPECT_THAT(CheckKernels({kGatherKernel},
                           {.op = Gather{0, IndexMode::kElements},
                            .inputs = {Counting(dims), Indices(dims, indices)},
                            .expected = {F32(dims, expected)},
                            .tolerance = 0}),
              ElementsAre("gather"));
}

TEST(Indexing, AnIndexOutOfRangeIsAnError) {
  const Tensor x = Counting({3});
  for (const IndexMode mode :
       {IndexMode::kSlices, IndexMode::kElements, IndexMode::kTuples}) {
    const Tensor update =
        mode == IndexMode::kTuples ? F32({}, {9}) : F32({1}, {9});
    for (const int64_t index :
         {int64_t{3}, int64_t{-4}, INT64_MIN, INT64_MAX}) {
      EXPECT_TRUE(Fails(ApplyHook(Gather{0, mode}, {x, I64({index})}),
                        "out of range for axis 0 of [3]"));
      EXPECT_TRUE(Fails(ApplyHook(Scatter{0, mode}, {x, I64({index}), update}),
                        "out of range"));
    }
  }
  EXPECT_TRUE(
      Fails(ApplyHook(Gather{}, {Counting({0}), I64({0})}), "out of range"));
  EXPECT_TRUE(Fails(ApplyHook(Gather{0, IndexMode::kElements},
                              {Counting({2, 1}), Indices({1, 2}, {0, 0})}),
                    "no larger"));
  EXPECT_TRUE(Fails(ApplyHook(Gather{0, IndexMode::kTuples}, {x, I64({0, 0})}),
                    "2 coordinates"));
}

TEST(Scatter, AppliesUpdatesInOrder) {
  using Reduction = Scatter::Reduction;
  const std::vector<Tensor> inputs = {Counting({3}), I64({2, 0, -1}),
                                      F32({3}, {5, NAN, 4})};
  const auto scatter = [&](Reduction reduction) {
    return Result(Scatter{.reduction = reduction}, inputs);
  };
  EXPECT_THAT(scatter(Reduction::kNone), ElementsAre(IsNan(), 1, 4));
  EXPECT_THAT(scatter(Reduction::kAdd), ElementsAre(IsNan(), 1, 11));
  EXPECT_THAT(scatter(Reduction::kMul), ElementsAre(IsNan(), 1, 40));
  EXPECT_THAT(scatter(Reduction::kMin), ElementsAre(IsNan(), 1, 2));
  EXPECT_THAT(scatter(Reduction::kMax), ElementsAre(IsNan(), 1, 5));
  EXPECT_THAT(Result(Scatter{}, {Counting({2}), I64({}), F32({0}, {})}),
              ElementsAre(0, 1));
  EXPECT_THAT(CheckKernels({kUpdateKernel}, {Scatter{}, inputs}),
              ElementsAre("update"));
}

TEST(Overwrite, WrapsOnlyIfCircular) {
  const std::vector<Tensor> inputs = {Counting({2, 3}),
                                      F32({2, 2}, {6, 7, 8, 9}), I64({0, 2})};
  EXPECT_THAT(CheckKernels({kUpdateKernel},
                           {.op = Overwrite{.circular = true},
                            .inputs = inputs,
                            .expected = {F32({2, 3}, {6, 7, 2, 9, 4, 8})}}),
              ElementsAre("update"));
  EXPECT_TRUE(Fails(ApplyHook(Overwrite{}, inputs),
                    "2 positions from 2 on do not fit"));
}

TEST(ReverseSequence, ChecksItsLengths) {
  EXPECT_THAT(Result(ReverseSequence{}, {Counting({2, 3}), I64({0, 2})}),
              ElementsAre(0, 1, 2, 4, 3, 5));
  EXPECT_TRUE(Fails(ApplyHook(ReverseSequence{}, {Counting({1, 3}), I64({4})}),
                    "from 0 to 3"));
}

TEST(Range, CountsWithoutOverflow) {
  EXPECT_THAT(
      Result(Range{}, {I64({INT64_MIN}), I64({INT64_MAX}), I64({INT64_MAX})}),
      ElementsAre(-0x1p63, -1, 0x1p63));
  EXPECT_THAT(Result(Range{}, {I64({3}), I64({1}), I64({1})}), IsEmpty());
  EXPECT_TRUE(
      Fails(ApplyHook(Range{}, {I64({0}), I64({1}), I64({0})}), "step is 0"));
  EXPECT_TRUE(
      Fails(ApplyHook(Range{}, {F32({}, {0}), F32({}, {NAN}), F32({}, {1})}),
            "no end"));
}

TEST(OneHot, AnIndexOutOfRangeMarksNothing) {
  EXPECT_THAT(Result(OneHot{0}, {I64({-1, 2, 0}), I64({2}), F32({2}, {5, 7})}),
              ElementsAre(5, 5, 7, 7, 5, 5));
}

TEST(Triangle, TakesAnyDiagonal) {
  const Tensor x = F32({2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(Result(Triangle{}, {x, I64({INT64_MIN})}),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Result(Triangle{}, {x, I64({INT64_MAX})}),
              ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(Result(Triangle{.upper = false}, {x, I64({-1})}),
              ElementsAre(0, 0, 3, 0));
}

TEST(Fold, AddsOverlaps) {
  EXPECT_THAT(Result(Fold{}, {Counting({1, 2, 3}), I64({4}), I64({2})}),
              ElementsAre(0, 4, 6, 5));
  EXPECT_TRUE(
      Fails(ApplyHook(Fold{}, {Counting({1, 3, 3}), I64({4}), I64({2})}),
            "must have shape [1,2,3]"));
}

}  // namespace

}  // namespace tarn::test
