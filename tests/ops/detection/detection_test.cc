#include <cmath>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/detection/select_detections.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

// The first two boxes overlap by 0.8, and the third stands apart.
std::vector<Tensor> Select(const SelectDetections& op,
                           const std::vector<double>& scores) {
  const Tensor boxes = F32({3, 4}, {0, 0, 1, 5, 0, 0, 1, 4, 7, 7, 8, 8});
  return Must(ApplyEagerly(op, {boxes, F32({3, 2}, scores)}));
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

}  // namespace
}  // namespace tarn::test
