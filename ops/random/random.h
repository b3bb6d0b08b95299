// Random(shape): numbers that are uniform in [0, 1), or normal with mean 0 and
// deviation 1. Each is a hash of its index and of RunArgs::random_key, so the
// number of threads does not matter. They are not fit for cryptography.

#ifndef TARN_OPS_RANDOM_RANDOM_H_
#define TARN_OPS_RANDOM_RANDOM_H_

#include "engine/graph/op.h"

namespace tarn {

struct Random {
  static constexpr absl::string_view kName = "Random";

  void Fields(FieldVisitor& visit) {
    visit("normal", normal);
    visit("dtype", dtype);
    visit("seed", seed);
  }
  bool operator==(const Random&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  bool normal = false;
  DType dtype = DType::kF32;  // Or f64.
  float seed = 0;             // The model's own, beside the session's.
};

}  // namespace tarn

#endif  // TARN_OPS_RANDOM_RANDOM_H_
