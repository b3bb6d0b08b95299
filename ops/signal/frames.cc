#include "ops/signal/frames.h"

#include <algorithm>
#include <cstddef>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"

namespace tarn {
namespace {

absl::StatusOr<int64_t> KnownPositive(absl::string_view role,
                                      const TensorDesc& desc) {
  TARN_ASSIGN_OR_RETURN(const int64_t number, KnownInt(role, desc));
  if (IsOpen(number) || number > 0) return number;
  return Invalid(role, " must be positive, not ", number);
}

}  // namespace

absl::StatusOr<Inferred> Frames::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckRank("the signal", inputs[0], 3, 3));
  TARN_ASSIGN_OR_RETURN(const int64_t step,
                        KnownPositive("the step", inputs[1]));
  TARN_ASSIGN_OR_RETURN(const int64_t length,
                        KnownPositive("the length", inputs[2]));
  const Dims x = inputs[0].shape.value_or(Dims(3, kOpenDim));
  int64_t frames = kOpenDim;
  if (IsStatic({x[1], step, length})) {
    if (length > x[1]) {
      return Invalid("a frame of ", length, " does not fit the signal ",
                     ToString(x));
    }
    frames = (x[1] - length) / step + 1;
  }
  Inferred inferred = Inferred::From(
      inputs, {{inputs[0].dtype, Dims{x[0], frames, length, x[2]}}});
  inferred.wanted_values = {1, 2};
  return inferred;
}

absl::Status Frames::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  const int64_t step = IntAt(args.inputs[1], 0);
  const int64_t sample_bytes = x.dims[2] * SizeOf(x.dtype);
  auto* to = y.as<std::byte>();
  for (int64_t n = 0; n < y.dims[0]; ++n) {
    for (int64_t frame = 0; frame < y.dims[1]; ++frame) {
      const int64_t first = n * x.dims[1] + frame * step;
      to = std::copy_n(x.as<std::byte>() + first * sample_bytes,
                       y.dims[2] * sample_bytes, to);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
