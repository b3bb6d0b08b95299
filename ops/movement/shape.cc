#include "ops/movement/shape.h"

#include <algorithm>
#include <cstdint>

#include "engine/base/status.h"

namespace tarn {
namespace {

DimsView Part(DimsView dims, int64_t start, int64_t end) {
  const int64_t rank = std::ssize(dims);
  const auto clamped = [rank](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  return dims.first(std::max(clamped(start), clamped(end)))
      .subspan(clamped(start));
}

}  // namespace

absl::StatusOr<Inferred> Shape::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  if (!inputs[0].shape) {
    return Inferred::From(inputs, {{DType::kI64, Dims{kOpenDim}}});
  }
  const DimsView sizes = Part(*inputs[0].shape, start, end);
  Inferred inferred =
      Inferred::From(inputs, {{DType::kI64, Dims{std::ssize(sizes)}}});
  inferred.lists_sizes = true;
  return inferred;
}

absl::Status Shape::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const DimsView sizes = Part(args.inputs[0].dims, start, end);
  std::copy(sizes.begin(), sizes.end(), args.outputs[0].as<int64_t>());
  return absl::OkStatus();
}

}  // namespace tarn
