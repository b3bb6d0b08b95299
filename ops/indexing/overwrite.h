// Overwrite(x, update, starts): x, with a stretch along `axis` replaced by the
// update, which for item b of the batch (axis 0) begins at starts[b]. This is
// how a decoder extends its cache of keys and values.
//
// With a fourth input, a number, x is first lengthened to that with zeros.

#ifndef TARN_OPS_INDEXING_OVERWRITE_H_
#define TARN_OPS_INDEXING_OVERWRITE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Overwrite {
  static constexpr absl::string_view kName = "Overwrite";

  int64_t axis = 1;
  // Whether a stretch wraps around. If not, one that does not fit fails the
  // run.
  bool circular = false;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("circular", circular);
  }
  bool operator==(const Overwrite&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_OVERWRITE_H_
