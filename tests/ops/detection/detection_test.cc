#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/detection/select_detections.h"
#include "ops/detection/suppress_overlaps.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

// The first two boxes overlap by 0.8, and the third stands apart.
std::vector<Tensor> Select(const SelectDetections& op,
                           const std::vector<double>& scores) {
  const Tensor boxes = F32({3, 4}, {0, 0, 1, 5, 0, 0, 1, 4, 7, 7, 8, 8});
  return Must(ApplyHook(op, {boxes, F32({3, 2}, scores)}));
}

TEST(SelectDetections, SuppressesAcrossClasses) {
  const auto y = Select({.max_detections = 3}, {6, 1, 2, 7, 3, 0});
  EXPECT_THAT(Elements(y[0]), ElementsAre(0, 0, 1, 4, 7, 7, 8, 8, 0, 0, 0, 0));
  EXPECT_THAT(Elements(y[1]), ElementsAre(1, 0, 0));
  EXPECT_THAT(Elements(y[2]), ElementsAre(7, 3, 0));
  EXPECT_THAT(Elements(y[3]), ElementsAre(2));
}

TEST(SelectDetections, SuppressesEachClassApart) {
  const auto y =
      Select({.max_detections = 3, .max_per_class = 1}, {6, 1, 2, 7, 3, 0});
  EXPECT_THAT(Elements(y[1]), ElementsAre(1, 0, 0));
  EXPECT_THAT(Elements(y[2]), ElementsAre(7, 6, 0));
  EXPECT_THAT(Elements(y[3]), ElementsAre(2));
}

TEST(SelectDetections, PassesOverNanAndLowScores) {
  const auto y =
      Select({.max_detections = 2, .min_score = 4}, {6, 1, NAN, NAN, 3, 0});
  EXPECT_THAT(Elements(y[2]), ElementsAre(6, 0));
  EXPECT_THAT(Elements(y[3]), ElementsAre(1));
}

// Of two boxes that are rows of corners.
double OverlapOf(const double* a, const double* b) {
  const auto shared = [&](int axis) {
    return std::max(
        0.0, std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]));
  };
  const auto area = [](const double* x) {
    return (x[2] - x[0]) * (x[3] - x[1]);
  };
  return shared(0) * shared(1) / (area(a) + area(b) - shared(0) * shared(1));
}

TEST(SuppressOverlaps, KeepsWhatAPlainGreedySearchKeeps) {
  for (const int64_t count : {0, 1, 17, 300}) {
    std::vector<double> boxes =
        Elements(RandomTensor(DType::kF32, {count, 4}, count));
    for (int64_t i = 0; i < 4 * count; ++i) {
      if (i % 4 >= 2) boxes[i] = boxes[i - 2] + 0.3 + std::abs(boxes[i]) / 4;
    }
    const Tensor scores = RandomTensor(DType::kF32, {1, 1, count}, 5);
    std::vector<double> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int i) { return -scores.DoubleAt(i); });
    std::vector<double> expected;
    std::vector<int64_t> kept;
    for (const auto i : std::vector<int64_t>(order.begin(), order.end())) {
      if (scores.DoubleAt(i) > -0.5 && kept.size() < 60 &&
          std::ranges::none_of(kept, [&](int64_t better) {
            return OverlapOf(&boxes[4 * i], &boxes[4 * better]) > 0.25;
          })) {
        kept.push_back(i);
        expected.insert(expected.end(), {0, 0, static_cast<double>(i)});
      }
    }
    ForEachIsa([&] {
      const auto y = Must(ApplyHook(
          SuppressOverlaps{}, {F32({1, count, 4}, boxes), scores, I64({60}),
                               F32({1}, {0.25}), F32({1}, {-0.5})}));
      std::vector<double> rows = Elements(y[0]);
      rows.resize(3 * static_cast<size_t>(y[1].DoubleAt(0)));
      EXPECT_EQ(rows, expected) << count;
    });
  }
}

}  // namespace
}  // namespace tarn::test
