#include "ops/pooling/tflite.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/tflite.h"
#include "ops/indexing/range.h"
#include "ops/movement/regroup.h"
#include "ops/pooling/max_unpool.h"
#include "ops/pooling/pooling.h"
#include "ops/window/tflite.h"

namespace tarn {
namespace {

template <Pooling::Mode kMode, bool kOfSquares = false>
absl::StatusOr<Vars> ImportPool(TfliteNode& node) {
  const auto& options = node.options<tflite::Pool2DOptions>();
  Pooling op = {.mode = kMode,
                .window = {options.filter_height(), options.filter_width()},
                .strides = {options.stride_h(), options.stride_w()}};
  TARN_ASSIGN_OR_RETURN(op.padding, PaddingOf(options.padding()));
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
  node.PutChannelsFirst(4);
  const Formula x(node.builder(), node.input(0));
  return WithActivation(
      node, options.activation(),
      kOfSquares ? (x * x).Then(op).Then(Elemwise::Mode::kSqrt) : x.Then(op));
}

// MediaPipe's pool and its inverse. Their indices are floats that count within
// a window, row by row, and a tenth more.
struct IndexedWindows {
  static absl::StatusOr<IndexedWindows> Of(TfliteNode& node) {
    // The padding, the strides and the window across and down, the activation.
    TARN_ASSIGN_OR_RETURN(const Dims options, node.CustomInts(6));
    IndexedWindows read = {{.window = {options[4], options[3]},
                            .strides = {options[2], options[1]},
                            .indices = PoolIndices::kPlane},
                           options[5]};
    TARN_ASSIGN_OR_RETURN(read.pool.padding, CustomPaddingOf(options[0]));
    TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
    if (!IsStatic(node.shape(0)))
      return Unsupported("its input has open sizes");
    node.PutChannelsFirst(4);
    return read;
  }

  absl::StatusOr<WindowAxes> On(DimsView image) const {
    return ResolveWindow({.window = pool.window,
                          .strides = pool.strides,
                          .padding = pool.padding},
                         image);
  }

  Pooling pool;
  int64_t activation;
};

// 0, 1, ... in this shape.
Formula Counting(GraphBuilder& builder, const Dims& shape) {
  const auto number = [&](int64_t value) {
    return builder.Scalar(DType::kI64, static_cast<double>(value));
  };
  return Formula(builder,
                 builder.Apply(Range{}, {number(0), number(ElementCount(shape)),
                                         number(1)}))
      .Then(Regroup{.sizes = shape});
}

// Where in the image so many windows start, as a row or as a column.
Formula WindowStarts(GraphBuilder& builder, const WindowAxis& axis,
                     const Dims& shape) {
  return Counting(builder, shape) * static_cast<double>(axis.stride) -
         static_cast<double>(axis.pad_begin);
}

absl::StatusOr<Vars> ImportPoolWithArgmax(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const IndexedWindows read, IndexedWindows::Of(node));
  const Dims shape = node.shape(0);
  TARN_ASSIGN_OR_RETURN(const WindowAxes axes, read.On({shape[1], shape[2]}));
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const Vars pooled,
                        builder.ApplyAll(read.pool, {node.input(0)}));
  const Formula in_plane(builder, pooled[1]);
  const auto width = static_cast<double>(shape[2]);
  const Formula row =
      in_plane / width - WindowStarts(builder, axes[0], {axes[0].output, 1});
  const Formula column = in_plane.With(Elemwise::Mode::kMod, width) -
                         WindowStarts(builder, axes[1], {axes[1].output});
  TARN_ASSIGN_OR_RETURN(
      Vars outputs,
      WithActivation(node,
                     static_cast<tflite::Activation>(
                         std::clamp<int64_t>(read.activation, -1, INT8_MAX)),
                     pooled[0]));
  outputs.push_back(
      (row * static_cast<double>(axes[1].window) + column).To(DType::kF32) +
      0.1);
  return outputs;
}

absl::StatusOr<Vars> ImportUnpool(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const IndexedWindows read, IndexedWindows::Of(node));
  TARN_RETURN_IF_ERROR(node.CheckRank(1, 4, 4));
  const Dims& window = read.pool.window;
  if (window != read.pool.strides) {
    return Unsupported("its strides differ from its window");
  }
  const Dims shape = node.shape(0);
  GraphBuilder& builder = node.builder();
  const auto across = static_cast<double>(window[1]);
  const auto down = static_cast<double>(window[0]);
  const Formula in_window = Formula(builder, node.input(1)).To(DType::kI64);
  // Each plane's rows follow those of the one before.
  const Formula row =
      Counting(builder, {shape[0], shape[3], shape[1], 1}) * down +
      in_window / across;
  const Formula column = Counting(builder, {shape[2]}) * across +
                         in_window.With(Elemwise::Mode::kMod, across);
  return builder.ApplyAll(
      MaxUnpool{.window = window, .strides = window},
      {node.input(0), row * (static_cast<double>(shape[2]) * across) + column});
}

constexpr TfliteMapping kPoolingMappings[] = {
    {"AVERAGE_POOL_2D", 1, 1, ImportPool<Pooling::Mode::kAverageExcludePad>},
    {"L2_POOL_2D", 1, 1, ImportPool<Pooling::Mode::kAverageExcludePad, true>},
    {"MAX_POOL_2D", 1, 1, ImportPool<Pooling::Mode::kMax>},
    {.name = "MaxPoolingWithArgmax2D",
     .min_inputs = 1,
     .max_inputs = 1,
     .import = ImportPoolWithArgmax,
     .limits = "no open sizes"},
    {.name = "MaxUnpooling2D",
     .min_inputs = 2,
     .max_inputs = 2,
     .import = ImportUnpool,
     .limits = "no open sizes; strides equal to the window"},
};

}  // namespace

absl::Span<const TfliteMapping> PoolingTfliteMappings() {
  return kPoolingMappings;
}

}  // namespace tarn
