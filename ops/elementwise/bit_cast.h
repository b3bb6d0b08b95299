// The same bits, seen as elements of another type of the same size.

#ifndef TARN_OPS_ELEMENTWISE_BIT_CAST_H_
#define TARN_OPS_ELEMENTWISE_BIT_CAST_H_

#include "engine/graph/op.h"

namespace tarn {

struct BitCast {
  static constexpr absl::string_view kName = "BitCast";

  void Fields(FieldVisitor& visit) { visit("to", to); }
  bool operator==(const BitCast&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  DType to = DType::kF32;
};

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_BIT_CAST_H_
