#include "ops/detection/onnx.h"

#include <cmath>

#include "engine/base/status.h"
#include "ops/detection/suppress_overlaps.h"
#include "ops/indexing/find.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportNonMaxSuppression(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const auto given_or = [&](int index, DType dtype, double usual) {
    return node.input(index) != nullptr ? node.input(index)
                                        : builder.Scalar(dtype, usual);
  };
  TARN_ASSIGN_OR_RETURN(
      const Vars found,
      builder.ApplyAll(
          SuppressOverlaps{node.Int("center_point_box", 0) != 0},
          {node.input(0), node.input(1), given_or(2, DType::kI64, 0),
           given_or(3, DType::kF32, 0), given_or(4, DType::kF32, -INFINITY)}));
  return Vars{FoundPart(builder, found[0], found[1])};
}

constexpr OnnxMapping kDetectionMappings[] = {
    {"NonMaxSuppression", 2, 5, ImportNonMaxSuppression},
};

}  // namespace

absl::Span<const OnnxMapping> DetectionOnnxMappings() {
  return kDetectionMappings;
}

}  // namespace tarn
