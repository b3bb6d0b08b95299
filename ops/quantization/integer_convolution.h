// IntegerConvolution(x, weights, x_zero_point, weights_zero_point, epilogue
// inputs...): Convolution of u8 or i8 tensors, each less its zero point. The
// sums are exact, and wrap around in i32. Padding is x's zero point.
//
// x has one zero point. The weights have one, or one for each output channel.

#ifndef TARN_OPS_QUANTIZATION_INTEGER_CONVOLUTION_H_
#define TARN_OPS_QUANTIZATION_INTEGER_CONVOLUTION_H_

#include "engine/graph/op.h"
#include "ops/convolution/convolution.h"
#include "ops/quantization/integer_epilogue.h"

namespace tarn {

struct IntegerConvolution {
  static constexpr absl::string_view kName = "IntegerConvolution";

  void Fields(FieldVisitor& visit);
  bool operator==(const IntegerConvolution&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Convolution window = {};  // Without an epilogue of its own.
  IntegerEpilogue epilogue = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_INTEGER_CONVOLUTION_H_
