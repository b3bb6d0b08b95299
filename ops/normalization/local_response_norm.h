// Divides each element of f32 x[N,C,...] by (bias + alpha * m)^beta, where m is
// the mean square over a window of `size` channels around it. The window sees
// zeros past the ends, and an even one reaches further up than down.

#ifndef TARN_OPS_NORMALIZATION_LOCAL_RESPONSE_NORM_H_
#define TARN_OPS_NORMALIZATION_LOCAL_RESPONSE_NORM_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct LocalResponseNorm {
  static constexpr absl::string_view kName = "LocalResponseNorm";

  void Fields(FieldVisitor& visit) {
    visit("size", size);
    visit("alpha", alpha);
    visit("beta", beta);
    visit("bias", bias);
  }
  bool operator==(const LocalResponseNorm&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
};

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_LOCAL_RESPONSE_NORM_H_
