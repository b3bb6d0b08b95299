#include "ops/resampling/onnx.h"

#include <cstdint>
#include <vector>

#include "engine/base/status.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/onnx_operands.h"
#include "ops/movement/shape.h"
#include "ops/resampling/affine_grid.h"
#include "ops/resampling/grid_sample.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"
#include "ops/resampling/roi_align.h"

namespace tarn {
namespace {

// Before opset 13, an empty tensor stood for an input that was left out.
Var* UnlessEmpty(Var* x) {
  const bool empty =
      x != nullptr && x->desc.is_static() && ElementCount(*x->desc.shape) == 0;
  return empty ? nullptr : x;
}

absl::StatusOr<Vars> ImportAffineGrid(OnnxNode& node) {
  return node.builder().ApplyAll(AffineGrid{node.Int("align_corners", 0) != 0},
                                 node.inputs());
}

// Half of the change goes at each end, and an odd position at the far one.
absl::StatusOr<Vars> ImportCenterCropPad(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  Var* sizes = builder.Apply(Shape{}, {x});
  Var* axes = nullptr;
  if (node.Has("axes")) {
    axes = builder.Ints(node.Ints("axes"));
    sizes = builder.Apply(Gather{}, {sizes, axes});
  }
  const Formula change =
      Formula(builder, node.input(1)).To(DType::kI64) - sizes;
  Var* before = change / builder.Ints({2});
  Var* after = change - before;
  return builder.ApplyAll(Pad{},
                          Present({x, builder.Apply(Concat{}, {before, after}),
                                   builder.Scalar(x->desc.dtype, 0), axes}));
}

absl::StatusOr<Vars> ImportGridSample(OnnxNode& node) {
  static constexpr const char* kOldNames[] = {"nearest", "bilinear", "bicubic"};
  return node.builder().ApplyAll(
      GridSample{
          node.Choice("mode", Interpolation::kLinear,
                      node.opset() < 20 ? kOldNames : kInterpolationNames),
          node.Choice("padding_mode", GridSample::Outside::kZeros,
                      GridSample::kOutsideNames),
          node.Int("align_corners", 0) != 0},
      node.inputs());
}

absl::StatusOr<Vars> ImportPad(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  Var* value = UnlessEmpty(node.input(2));
  if (node.opset() < 11) {
    value = builder.Scalar(x->desc.dtype, node.Float("value", 0));
  } else if (value == nullptr && node.input(3) != nullptr) {
    value = builder.Scalar(x->desc.dtype, 0);
  }
  return builder.ApplyAll(
      Pad{node.Choice("mode", Pad::Mode::kConstant,
                      absl::MakeSpan(Pad::kModeNames).first(4))},
      Present({x, IntsOperand(node, "pads", 1, /*since=*/11), value,
               node.input(3)}));
}

// Resize blends bytes itself. 16-bit integers go through floats, and are
// rounded.
absl::StatusOr<Vars> ApplyResize(const Resize& op, Vars operands,
                                 GraphBuilder& builder) {
  const DType dtype = operands[0]->desc.dtype;
  if (op.interpolation == Interpolation::kNearest || !IsInteger(dtype) ||
      SizeOf(dtype) != 2) {
    return builder.ApplyAll(op, operands);
  }
  operands[0] = Formula(builder, operands[0]).To(DType::kF32);
  const Formula resized(builder, builder.Apply(op, operands));
  return Vars{resized.Then(Elemwise::Mode::kRound).To(dtype)};
}

// Also Resize in opset 10.
absl::StatusOr<Vars> ImportUpsample(OnnxNode& node) {
  Var* scales = node.input(1);
  if (node.opset() < 9) {
    const std::vector<float> listed = node.Floats("scales");
    scales = node.builder().Constant(
        Tensor::Of<float>({std::ssize(listed)}, listed));
  }
  return ApplyResize(
      {.interpolation =
           node.Choice("mode", Interpolation::kNearest, {"nearest", "linear"}),
       .coordinates = Resize::Coordinates::kAsymmetric,
       .rounding = Resize::Rounding::kUpIfShrinking},
      {node.input(0), scales}, node.builder());
}

absl::StatusOr<Vars> ImportResize(OnnxNode& node) {
  if (node.opset() < 11) return ImportUpsample(node);
  Resize op;
  op.interpolation = node.Choice("mode", op.interpolation, kInterpolationNames);
  op.coordinates =
      node.Choice("coordinate_transformation_mode", op.coordinates,
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                   "tf_half_pixel_for_nn", "align_corners", "asymmetric",
                   "tf_crop_and_resize"});
  op.rounding =
      node.Choice("nearest_mode", op.rounding,
                  {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  op.aspect = node.Choice("keep_aspect_ratio_policy", op.aspect,
                          {"stretch", "not_larger", "not_smaller"});
  op.axes = node.Ints("axes");
  op.antialias = node.Int("antialias", 0) != 0;
  op.exclude_outside = node.Int("exclude_outside", 0) != 0;
  op.cubic_a = node.Float("cubic_coeff_a", op.cubic_a);
  op.outside_value = node.Float("extrapolation_value", 0);

  Var* scales = UnlessEmpty(node.input(2));
  Var* sizes = UnlessEmpty(node.input(3));
  if ((scales == nullptr) == (sizes == nullptr)) {
    return Invalid("exactly one of scales and sizes must be given");
  }
  Vars operands = {node.input(0), scales != nullptr ? scales : sizes};
  TARN_RETURN_IF_ERROR(
      CheckDType(scales != nullptr ? "scales" : "sizes", operands[1]->desc,
                 {scales != nullptr ? DType::kF32 : DType::kI64}));
  if (op.coordinates == Resize::Coordinates::kCrop) {
    if (node.input(1) == nullptr) {
      return Invalid("tf_crop_and_resize needs a roi");
    }
    operands.push_back(Formula(node.builder(), node.input(1)).To(DType::kF32));
  }
  return ApplyResize(op, operands, node.builder());
}

absl::StatusOr<Vars> ImportRoiAlign(OnnxNode& node) {
  return node.builder().ApplyAll(
      RoiAlign{
          .mode = node.Choice("mode", RoiAlign::Mode::kAverage, {"avg", "max"}),
          .height = node.Int("output_height", 1),
          .width = node.Int("output_width", 1),
          .samples = node.Int("sampling_ratio", 0),
          .scale = node.Float("spatial_scale", 1),
          .half_pixel =
              node.Choice("coordinate_transformation_mode", node.opset() >= 16,
                          {"output_half_pixel", "half_pixel"})},
      node.inputs());
}

constexpr OnnxMapping kResamplingMappings[] = {
    {"AffineGrid", 2, 2, ImportAffineGrid, "", false, "no f64"},
    {"CenterCropPad", 2, 2, ImportCenterCropPad},
    {"GridSample", 2, 2, ImportGridSample, "", false,
     "no f64 or integers; up to 3 spatial axes"},
    {"Pad", 1, 4, ImportPad},
    {"Resize", 1, 4, ImportResize, "", false,
     "f64, and integers of 32 bits or more, by nearest only; roi known when "
     "planning"},
    {"RoiAlign", 3, 3, ImportRoiAlign, "", false, "no f64"},
    {"Upsample", 1, 2, ImportUpsample},
};

}  // namespace

absl::Span<const OnnxMapping> ResamplingOnnxMappings() {
  return kResamplingMappings;
}

}  // namespace tarn
