#include "ops/movement/split.h"

#include <algorithm>
#include <optional>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {
namespace {

constexpr int64_t kMaxParts = 1 << 16;

Dims EqualSizes(int64_t total, int64_t parts) {
  if (parts == 1) return {total};
  Dims sizes(parts, kOpenDim);
  if (IsOpen(total)) return sizes;
  const int64_t each = CeilDiv(total, parts);
  for (int64_t& size : sizes) {
    size = std::min(each, total);
    total -= size;
  }
  return sizes;
}

absl::Status CheckSizes(DimsView sizes, int64_t total, int64_t parts) {
  if (std::ssize(sizes) != parts) {
    return Invalid(parts, " parts need as many sizes, not ", ToString(sizes));
  }
  if (!IsStatic(sizes) || IsOpen(total)) return absl::OkStatus();
  Checked sum = 0;
  for (const int64_t size : sizes) sum = sum + size;
  if (sum.value() == total) return absl::OkStatus();
  return Invalid("sizes ", ToString(sizes), " must add up to ", total);
}

}  // namespace

absl::StatusOr<Inferred> Split::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1, 2));
  if (parts < 1 || parts > kMaxParts) {
    return Invalid("there must be 1 to ", kMaxParts, " parts, not ", parts);
  }
  std::optional<Dims> sizes;
  if (inputs.size() == 2) {
    TARN_ASSIGN_OR_RETURN(sizes, KnownInts("the sizes", inputs[1], kMaxParts));
    if (!sizes) sizes = Dims(parts, kOpenDim);
  }
  const TensorDesc& x = inputs[0];
  Inferred inferred = ShapedByTheRest(inputs, x.shape);
  inferred.outputs.resize(parts, {x.dtype, x.shape});
  inferred.bound = Inferred::Bound::kInputSizes;
  if (!x.shape) return inferred;

  TARN_ASSIGN_OR_RETURN(const int along,
                        NormalizeAxis(axis, std::ssize(*x.shape)));
  const int64_t total = (*x.shape)[along];
  if (!sizes) sizes = EqualSizes(total, parts);
  TARN_RETURN_IF_ERROR(CheckSizes(*sizes, total, parts));
  for (int64_t i = 0; i < parts; ++i) {
    (*inferred.outputs[i].shape)[along] = (*sizes)[i];
  }
  return inferred;
}

absl::Status Split::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const int along = FromFront(axis, x.rank());
  int64_t start = 0;
  for (const TensorView& y : args.outputs) {
    CopyTensor(Narrowed(x, along, start, y.dims[along]), y, args.threads);
    start += y.dims[along];
  }
  return absl::OkStatus();
}

}  // namespace tarn
