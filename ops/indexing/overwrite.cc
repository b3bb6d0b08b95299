#include "ops/indexing/overwrite.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"
#include "ops/movement/copy.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {

absl::StatusOr<Inferred> Overwrite::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3, 4));
  const TensorDesc& x = inputs[0];
  const TensorDesc& update = inputs[1];
  TARN_RETURN_IF_ERROR(CheckDType("the update", update, {x.dtype}));
  TARN_RETURN_IF_ERROR(
      CheckDType("the starts", inputs[2], {DType::kI64, DType::kI32}));
  const bool lengthens = inputs.size() == 4;
  int64_t least = 0;
  if (lengthens) {
    TARN_ASSIGN_OR_RETURN(least, KnownInt("the length", inputs[3]));
  }
  if (!x.shape) return Inferred::From(inputs, {{x.dtype}});
  Dims dims = *x.shape;
  TARN_ASSIGN_OR_RETURN(const int along, NormalizeAxis(axis, std::ssize(dims)));
  if (along == 0) return Invalid("the axis cannot be 0, which is the batch");
  int64_t size = std::exchange(dims[along], kOpenDim);
  TARN_RETURN_IF_ERROR(CheckDims("the update", update, dims));
  TARN_RETURN_IF_ERROR(CheckDims("the starts", inputs[2], {dims[0]}));
  for (size_t i = 0; update.shape && i < dims.size(); ++i) {
    if (IsOpen(dims[i]) && !IsOpen((*update.shape)[i]))
      dims[i] = (*update.shape)[i];
  }
  if (lengthens)
    size = IsStatic({size, least}) ? std::max(size, least) : kOpenDim;
  dims[along] = size;
  if (update.shape && !IsOpen(size) && (*update.shape)[along] > size) {
    return Invalid("the update ", ToString(update), " does not fit in ",
                   ToString(x.dtype, dims));
  }
  Inferred inferred = Inferred::From(inputs, {{x.dtype, dims}});
  if (lengthens) {
    inferred.wanted_values = {3};
    inferred.appends_along = along;
  }
  return inferred;
}

absl::Status Overwrite::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  const int along = FromFront(axis, y.rank());
  const int64_t size = y.dims[along];
  const int64_t length = args.inputs[1].dims[along];
  const TensorView& x = args.inputs[0];
  const int64_t kept = x.dims[along];
  if (x.data != y.data)
    CopyTensor(x, Narrowed(y, along, 0, kept), args.threads);
  constexpr uint64_t kZero = 0;
  FillTensor(&kZero, Narrowed(y, along, kept, size - kept), args.threads);
  for (int64_t item = 0; item < y.dims[0]; ++item) {
    int64_t start = IntAt(args.inputs[2], item);
    if (circular) {
      start = (start % size + size) % size;
    } else if (start < 0 || start > size - length) {
      return Invalid(length, " positions from ", start, " on do not fit axis ",
                     along, " of ", ToString(y.dims));
    }
    const TensorView from = Narrowed(args.inputs[1], 0, item, 1);
    const TensorView to = Narrowed(y, 0, item, 1);
    const int64_t head = std::min(length, size - start);
    CopyTensor(Narrowed(from, along, 0, head), Narrowed(to, along, start, head),
               args.threads);
    if (head == length) continue;
    CopyTensor(Narrowed(from, along, head, length - head),
               Narrowed(to, along, 0, length - head), args.threads);
  }
  return absl::OkStatus();
}

}  // namespace tarn
