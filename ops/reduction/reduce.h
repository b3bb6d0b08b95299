// Folds the elements along some axes into one.
//
// The axes are a parameter, or else a second input. ApplyOnVarNode turns that
// input into the parameter as soon as its value is known, so a rewrite need
// only look at nodes with one input.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_REDUCTION_REDUCE_H_
#define TARN_OPS_REDUCTION_REDUCE_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct Reduce {
  static constexpr absl::string_view kName = "Reduce";

  enum class Mode : uint8_t {
    kSum,
    kMean,
    kMax,  // NaN if any element is.
    kMin,
    kProduct,
    kSumSquares,
    kL1,
    kL2,
    kLogSum,
    kLogSumExp,
  };
  static constexpr const char* kModeNames[] = {
      "sum",         "mean", "max", "min",     "product",
      "sum_squares", "l1",   "l2",  "log_sum", "log_sum_exp"};

  void Fields(FieldVisitor& visit) {
    visit("mode", mode, kModeNames);
    visit("axes", axes);
    visit("keep_dims", keep_dims);
    visit("empty_means_all", empty_means_all);
  }
  bool operator==(const Reduce&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // The axes that it folds in an input of `rank`: from 0, and ascending.
  absl::StatusOr<Dims> ReducedAxes(int rank) const;

  Mode mode = Mode::kSum;
  Dims axes = {};               // Negative ones count from the end.
  bool keep_dims = true;        // Whether the folded axes stay, with size 1.
  bool empty_means_all = true;  // If not, no axes means none.
};

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_REDUCE_H_
