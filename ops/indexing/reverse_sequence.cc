#include "ops/indexing/reverse_sequence.h"

#include "engine/base/status.h"
#include "ops/movement/copy.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {

absl::StatusOr<Inferred> ReverseSequence::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(
      CheckDType("the lengths", inputs[1], {DType::kI64, DType::kI32}));
  if (x.shape) {
    TARN_ASSIGN_OR_RETURN(
        const Dims axes,
        NormalizeAxes({batch_axis, time_axis}, std::ssize(*x.shape)));
    TARN_RETURN_IF_ERROR(
        CheckDims("the lengths", inputs[1], {(*x.shape)[axes[0]]}));
  }
  return Inferred::From(inputs, {{x.dtype, x.shape}});
}

absl::Status ReverseSequence::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const int batch = FromFront(batch_axis, x.rank());
  const int time = FromFront(time_axis, x.rank());
  const int64_t steps = x.dims[time];
  for (int64_t item = 0; item < x.dims[batch]; ++item) {
    const int64_t length = IntAt(args.inputs[1], item);
    if (length < 0 || length > steps) {
      return Invalid("a length must be from 0 to ", steps, ", not ", length);
    }
    const TensorView from = Narrowed(x, batch, item, 1);
    const TensorView to = Narrowed(args.outputs[0], batch, item, 1);
    CopyTensor(Reversed(Narrowed(from, time, 0, length), time),
               Narrowed(to, time, 0, length), args.threads);
    CopyTensor(Narrowed(from, time, length, steps - length),
               Narrowed(to, time, length, steps - length), args.threads);
  }
  return absl::OkStatus();
}

}  // namespace tarn
