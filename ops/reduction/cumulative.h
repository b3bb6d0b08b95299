// (x, axis): the running sum or product along an axis, or the logarithm of
// the running sum of exponentials. Integers wrap around.

#ifndef TARN_OPS_REDUCTION_CUMULATIVE_H_
#define TARN_OPS_REDUCTION_CUMULATIVE_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct Cumulative {
  static constexpr absl::string_view kName = "Cumulative";

  enum class Mode : uint8_t { kSum, kProduct, kLogSumExp };
  static constexpr const char* kModeNames[] = {"sum", "product", "log_sum_exp"};

  void Fields(FieldVisitor& visit) {
    visit("mode", mode, kModeNames);
    visit("exclusive", exclusive);
    visit("reverse", reverse);
  }
  bool operator==(const Cumulative&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Mode mode = Mode::kSum;
  bool exclusive = false;  // Whether a result leaves out its own element.
  bool reverse = false;    // Whether it runs from the end.
};

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_CUMULATIVE_H_
