// PlaneSums(x): the sum of each plane of u8 or i8, exactly, in i32. It is the
// integer part of a quantized global average, and has that pool's shape.

#ifndef TARN_OPS_POOLING_PLANE_SUMS_H_
#define TARN_OPS_POOLING_PLANE_SUMS_H_

#include <cstdint>

#include "engine/graph/op.h"
#include "ops/pooling/options.h"

namespace tarn {

struct PlaneSums {
  static constexpr absl::string_view kName = "PlaneSums";

  // No larger plane's sum is sure to fit.
  static constexpr int64_t kMaxPixels = 1 << 23;

  void Fields(FieldVisitor& visit) {
    visit("spatial_rank", spatial_rank);
    visit("format", format, kPoolFormatNames);
  }
  bool operator==(const PlaneSums&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // These are as in Pooling.
  int64_t spatial_rank = 2;
  PoolFormat format = PoolFormat::kChannelsFirst;
};

}  // namespace tarn

#endif  // TARN_OPS_POOLING_PLANE_SUMS_H_
