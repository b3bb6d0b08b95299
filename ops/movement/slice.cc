#include "ops/movement/slice.h"

#include <array>
#include <cstddef>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/slice_region.h"

namespace tarn {

absl::StatusOr<Inferred> Slice::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3, 5));
  TARN_ASSIGN_OR_RETURN(const auto region, SliceRegion::Of(inputs));
  std::optional<Dims> shape;
  if (region) {
    shape = region->dims;
  } else if (inputs[0].shape) {
    shape.emplace(inputs[0].shape->size(), kOpenDim);
  }
  Inferred inferred = ShapedByTheRest(inputs, shape);
  inferred.bound = Inferred::Bound::kInputSizes;
  return inferred;
}

absl::Status Slice::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  std::array<Dims, 4> lists;
  const size_t count = args.inputs.size() - 1;
  for (size_t i = 0; i < count; ++i) lists[i] = ReadInts(args.inputs[i + 1]);
  TARN_ASSIGN_OR_RETURN(const SliceRegion region,
                        SliceRegion::Of(x.dims, {lists.data(), count}));
  CopyTensor({x.dtype, region.dims, region.Strides(x.strides),
              x.as<std::byte>() + region.Offset(x.strides) * SizeOf(x.dtype)},
             args.outputs[0], args.threads);
  return absl::OkStatus();
}

}  // namespace tarn
