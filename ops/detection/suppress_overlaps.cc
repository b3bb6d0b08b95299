#include "ops/detection/suppress_overlaps.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/detection/suppression.h"

namespace tarn {
namespace {

Box BoxOf(const float* numbers, bool by_centre) {
  if (by_centre) {
    const float half_width = numbers[2] / 2;
    const float half_height = numbers[3] / 2;
    return {numbers[1] - half_height, numbers[0] - half_width,
            numbers[1] + half_height, numbers[0] + half_width};
  }
  return {std::min(numbers[0], numbers[2]), std::min(numbers[1], numbers[3]),
          std::max(numbers[0], numbers[2]), std::max(numbers[1], numbers[3])};
}

}  // namespace

absl::StatusOr<Inferred> SuppressOverlaps::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 5));
  constexpr const char* kRoles[] = {
      "the boxes", "the scores", "the most boxes for a class",
      "the overlap threshold", "the score threshold"};
  for (int i = 0; i < 5; ++i) {
    TARN_RETURN_IF_ERROR(
        CheckDType(kRoles[i], inputs[i], {i == 2 ? DType::kI64 : DType::kF32}));
    if (i >= 2 && inputs[i].is_static() &&
        ElementCount(*inputs[i].shape) != 1) {
      return Invalid(kRoles[i], " must be one number, not ",
                     ToString(inputs[i]));
    }
  }
  TARN_RETURN_IF_ERROR(CheckRank(kRoles[1], inputs[1], 3, 3));
  Dims sizes = inputs[1].shape.value_or(Dims(3, kOpenDim));
  const int64_t boxes = sizes[2];
  TARN_RETURN_IF_ERROR(CheckDims(kRoles[0], inputs[0], {sizes[0], boxes, 4}));
  if (boxes > INT32_MAX)
    return Unsupported("the boxes are too many: ", ToString(inputs[0]));

  Inferred inferred = Inferred::From(
      inputs,
      {{DType::kI64, Dims{ElementCount(sizes), 3}}, {DType::kI64, Dims{1}}});
  if (inferred.validated) {
    inferred.scratch_size.shared =
        boxes * int64_t{sizeof(Box) + 2 * sizeof(Detection)} +
        SuppressionScratchBytes(boxes);
    // At worst every box is compared with every kept one, a vector at a time.
    inferred.flops = static_cast<double>(ElementCount(sizes)) *
                     static_cast<double>(boxes) / 16;
  }
  return inferred;
}

absl::Status SuppressOverlaps::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  const TensorView& scores = args.inputs[1];
  const auto count = static_cast<int32_t>(scores.dims[2]);
  const auto most = static_cast<size_t>(
      std::clamp<int64_t>(*args.inputs[2].as<int64_t>(), 0, count));
  const float max_overlap = *args.inputs[3].as<float>();
  const float min_score = *args.inputs[4].as<float>();
  auto* const boxes = args.SharedScratch<Box>();
  auto* const candidates = reinterpret_cast<Detection*>(boxes + count);
  Detection* const kept = candidates + count;

  int64_t* row = args.outputs[0].as<int64_t>();
  int64_t rows = 0;
  for (int64_t image = 0;
       count > 0 && scores.dims[1] > 0 && image < scores.dims[0]; ++image) {
    for (int64_t box = 0; box < count; ++box) {
      boxes[box] = BoxOf(args.inputs[0].as<float>() + (image * count + box) * 4,
                         by_centre);
    }
    for (int64_t label = 0; label < scores.dims[1]; ++label) {
      const float* line =
          scores.as<float>() + (image * scores.dims[1] + label) * count;
      size_t found = 0;
      for (int32_t box = 0; box < count; ++box) {
        if (line[box] > min_score) candidates[found++] = {line[box], 0, box};
      }
      const int64_t chosen = Suppress(boxes, {candidates, found}, max_overlap,
                                      {kept, std::min(most, found)},
                                      reinterpret_cast<float*>(kept + count));
      for (int64_t i = 0; i < chosen; ++i, ++rows) {
        *row++ = image;
        *row++ = label;
        *row++ = kept[i].box;
      }
    }
  }
  *args.outputs[1].as<int64_t>() = rows;
  return absl::OkStatus();
}

}  // namespace tarn
