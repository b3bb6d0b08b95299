#include "ops/elementwise/bit_cast.h"

#include <algorithm>
#include <cstdint>

#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<Inferred> BitCast::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  if (SizeOf(inputs[0].dtype) != SizeOf(to)) {
    return Invalid("the elements of ", ToString(inputs[0]),
                   " are not the size of ", Name(to));
  }
  return Inferred::From(inputs, {{to, inputs[0].shape}});
}

absl::Status BitCast::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const uint8_t* from = args.inputs[0].as<uint8_t>();
  const int64_t bytes = args.inputs[0].bytes();
  if (to == DType::kBool) {
    // The conversion leaves only 0 and 1, as a bool must be.
    std::copy_n(from, bytes, args.outputs[0].as<bool>());
  } else {
    std::copy_n(from, bytes, args.outputs[0].as<uint8_t>());
  }
  return absl::OkStatus();
}

}  // namespace tarn
