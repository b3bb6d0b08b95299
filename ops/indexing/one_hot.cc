#include "ops/indexing/one_hot.h"

#include <cstddef>
#include <cstring>

#include "engine/base/status.h"
#include "ops/movement/copy.h"
#include "ops/movement/int_list.h"

namespace tarn {

absl::StatusOr<Inferred> OneHot::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(
      CheckDType("the indices", inputs[0], {DType::kI64, DType::kI32}));
  TARN_RETURN_IF_ERROR(CheckDims("the values", inputs[2], {2}));
  TARN_ASSIGN_OR_RETURN(const int64_t depth, KnownInt("the depth", inputs[1]));
  TensorDesc y{inputs[2].dtype, inputs[0].shape};
  if (y.shape) {
    TARN_ASSIGN_OR_RETURN(const int along,
                          NormalizeAxis(axis, std::ssize(*y.shape) + 1));
    y.shape->insert(y.shape->begin() + along, depth);
  }
  return IsOpen(depth) ? Inferred::Awaiting({1}, {y})
                       : Inferred::From(inputs, {y});
}

absl::Status OneHot::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  const int along = FromFront(axis, y.rank());
  const int64_t depth = y.dims[along];
  const int64_t inner = ElementCount(DimsView(y.dims).subspan(along + 1));
  const int64_t element = SizeOf(y.dtype);
  const std::byte* values = args.inputs[2].as<std::byte>();
  FillTensor(values, y, args.threads);
  for (int64_t i = 0, count = args.inputs[0].size(); i < count; ++i) {
    int64_t index = IntAt(args.inputs[0], i);
    if (index < 0) index += depth;
    if (index < 0 || index >= depth) continue;
    const int64_t offset = (i / inner * depth + index) * inner + i % inner;
    std::memcpy(y.as<std::byte>() + offset * element, values + element,
                element);
  }
  return absl::OkStatus();
}

}  // namespace tarn
