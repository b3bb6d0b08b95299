#include "ops/resampling/tflite.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/regroup.h"
#include "ops/movement/tflite.h"
#include "ops/movement/transpose.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"

namespace tarn {
namespace {

// Input 1 has a start and an end for each axis.
absl::StatusOr<Vars> PadWith(TfliteNode& node, Pad::Mode mode, Var* value) {
  // An image's pads may then become those of the next convolution.
  const int64_t rank = node.rank(0);
  if (rank == 4) node.PutChannelsFirst(rank);
  Dims axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    axes.push_back(*node.Axis(axis, rank));
  }
  GraphBuilder& builder = node.builder();
  return builder.ApplyAll(
      Pad{mode},
      {node.stored(0),
       Formula(builder, node.ints(1)).Then(Transpose{}).Then(Regroup{}), value,
       builder.Ints(axes)});
}

absl::StatusOr<Vars> ImportPad(TfliteNode& node) {
  return PadWith(node, Pad::Mode::kConstant,
                 node.HasInput(2) ? node.list(2) : StoredZero(node, 0));
}

absl::StatusOr<Vars> ImportMirrorPad(TfliteNode& node) {
  const bool repeats_edge =
      node.options<tflite::MirrorPadOptions>().mode() != 0;
  return PadWith(node,
                 repeats_edge ? Pad::Mode::kSymmetric : Pad::Mode::kReflect,
                 StoredZero(node, 0));
}

template <class Options>
absl::StatusOr<Resize> ReadResize(TfliteNode& node,
                                  Resize::Coordinates half_pixel) {
  const auto& options = node.options<Options>();
  if (options.align_corners() && options.half_pixel_centers()) {
    return Invalid("align_corners and half_pixel_centers exclude each other");
  }
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
  node.PutChannelsFirst(4);
  Resize op = {.coordinates = Resize::Coordinates::kAsymmetric, .axes = {2, 3}};
  if (options.half_pixel_centers()) op.coordinates = half_pixel;
  if (options.align_corners())
    op.coordinates = Resize::Coordinates::kAlignCorners;
  return op;
}

absl::StatusOr<Vars> ImportResizeBilinear(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(Resize op, ReadResize<tflite::ResizeBilinearOptions>(
                                       node, Resize::Coordinates::kHalfPixel));
  op.interpolation = Interpolation::kLinear;
  return node.builder().ApplyAll(op, {node.input(0), node.ints(1)});
}

absl::StatusOr<Vars> ImportResizeNearest(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(Resize op,
                        ReadResize<tflite::ResizeNearestNeighborOptions>(
                            node, Resize::Coordinates::kHalfPixelUnshifted));
  op.rounding = op.coordinates == Resize::Coordinates::kAlignCorners
                    ? Resize::Rounding::kHalfUp
                    : Resize::Rounding::kDown;
  return node.builder().ApplyAll(op, {node.stored(0), node.ints(1)});
}

constexpr TfliteMapping kResamplingMappings[] = {
    {"MIRROR_PAD", 2, 2, ImportMirrorPad},
    {"PAD", 2, 3, ImportPad},
    {"PADV2", 2, 3, ImportPad},
    {"RESIZE_BILINEAR", 2, 2, ImportResizeBilinear},
    {"RESIZE_NEAREST_NEIGHBOR", 2, 2, ImportResizeNearest},
};

}  // namespace

absl::Span<const TfliteMapping> ResamplingTfliteMappings() {
  return kResamplingMappings;
}

}  // namespace tarn
