// WithConversions(inputs...): a float operator together with the Dequantizes
// before it and the Quantize after it. It takes a few elements at a time
// through all three, so memory sees only the bytes. Each step rounds just as it
// would alone.
//
// Only the planner makes these. They are not part of the API.

#ifndef TARN_OPS_QUANTIZATION_WITH_CONVERSIONS_H_
#define TARN_OPS_QUANTIZATION_WITH_CONVERSIONS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/graph/op.h"
#include "ops/elementwise/fused_elemwise.h"

namespace tarn {

// The parameters of a Quantize or a Dequantize of bytes that has one of each.
struct ByteCoding {
  bool operator==(const ByteCoding&) const = default;

  DType dtype = DType::kU8;
  float scale = 1;
  int64_t zero_point = 0;
};

struct WithConversions {
  static constexpr absl::string_view kName = "WithConversions";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const WithConversions&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // A FusedElemwise. Or else an operator that needs no scratch, works in place,
  // and takes each line of its first input alone, with the same other inputs.
  Op op = FusedElemwise{};
  int64_t line_length = 0;  // 0 for a FusedElemwise.
  std::vector<std::optional<ByteCoding>> codings = {};  // None for f32 inputs.
  ByteCoding output = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_WITH_CONVERSIONS_H_
