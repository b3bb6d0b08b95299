// Works out the picks that pool along a row; see simd::pooling::RowPlan.

#ifndef TARN_OPS_POOLING_ROW_PLAN_H_
#define TARN_OPS_POOLING_ROW_PLAN_H_

#include <cstdint>

#include "ops/pooling/problem.h"
#include "ops/pooling/segments.h"
#include "ops/simd/pooling/loops.h"

namespace tarn::pooling {

// A row of pixels with its padding written out, and its levels (schedule.h).
struct RowFormat {
  int64_t channels;
  int levels;
  int64_t level_distance;  // In floats, from one level of a row to the next.
  int lanes;
};

// Positions in the plan count from the start of the segment's leading padding.
simd::pooling::RowPlan PlanRow(const Axis& axis, const Segment& segment,
                               const RowFormat& format);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_ROW_PLAN_H_
