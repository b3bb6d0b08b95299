#include "ops/indexing/triangle.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"

namespace tarn {

absl::StatusOr<Inferred> Triangle::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_RETURN_IF_ERROR(CheckRank("the input", inputs[0], 2, kMaxRank));
  TARN_RETURN_IF_ERROR(KnownInt("k", inputs[1]).status());
  return Inferred::From(inputs, {{inputs[0].dtype, inputs[0].shape}});
}

absl::Status Triangle::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  const int64_t rows = y.dims[y.rank() - 2];
  const int64_t columns = y.dims.back();
  const int64_t k = std::clamp(IntAt(args.inputs[1], 0), -rows, columns);
  const int64_t element = SizeOf(y.dtype);
  std::memcpy(y.data, args.inputs[0].data, y.bytes());
  for (int64_t row = 0, count = y.size() / columns; row < count; ++row) {
    std::byte* to = y.as<std::byte>() + row * columns * element;
    const int64_t edge =
        std::clamp<int64_t>(row % rows + k + (upper ? 0 : 1), 0, columns);
    if (upper) {
      std::memset(to, 0, edge * element);
    } else {
      std::memset(to + edge * element, 0, (columns - edge) * element);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
