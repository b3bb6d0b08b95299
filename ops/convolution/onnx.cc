#include "ops/convolution/onnx.h"

#include "engine/base/status.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/deformed_patches.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/squeeze.h"
#include "ops/window/onnx.h"

namespace tarn {

absl::StatusOr<Convolution> ReadConvolution(OnnxNode& node,
                                            const Var* weights) {
  Dims declared = node.Ints("kernel_shape");
  if (!declared.empty()) {
    declared.insert(declared.begin(), 2, kOpenDim);
    TARN_RETURN_IF_ERROR(
        CheckDims("by kernel_shape, the weights", weights->desc, declared));
  }
  return Convolution{.strides = node.Ints("strides"),
                     .dilations = node.Ints("dilations"),
                     .pads = node.Ints("pads"),
                     .padding = ReadAutoPad(node, kOnnxPaddingNames),
                     .groups = node.Int("group", 1)};
}

namespace {

absl::StatusOr<Vars> ImportConv(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(Convolution op, ReadConvolution(node, node.input(1)));
  op.epilogue.bias = node.input(2) != nullptr;
  return node.builder().ApplyAll(op, node.inputs());
}

// The patches are gathered, and then multiplied as matrices.
absl::StatusOr<Vars> ImportDeformConv(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const Convolution usual,
                        ReadConvolution(node, node.input(1)));
  Var* window = builder.Apply(Shape{.start = 2}, {node.input(1)});
  const DeformedPatches op = {usual.strides, usual.dilations, usual.pads,
                              node.Int("offset_group", 1)};
  const Formula moved(
      builder, builder.Apply(op, {node.input(0), node.input(2), window}));
  Formula patches = moved.Then(Regroup{.first = 3});
  if (node.input(4) != nullptr) {
    const Formula mask = Formula(builder, node.input(4))
                             .Then(Regroup{.first = 2})
                             .Then(Regroup{1, 2, {op.groups, 1, -1}});
    patches = (patches.Then(Regroup{1, 2, {op.groups, -1}}) * mask)
                  .Then(Regroup{1, 3});
  }
  Var* filters = Formula(builder, node.input(1))
                     .Then(Regroup{.first = 1})
                     .Then(Regroup{0, 1, {usual.groups, -1}});
  Formula y(builder,
            builder.Apply(MatMul{}, {filters, patches.Then(Regroup{
                                                  1, 3, {usual.groups, -1}})}));
  y = y.Then(Regroup{1, 3});
  if (node.input(3) != nullptr)
    y = y + builder.Apply(Regroup{.sizes = {-1, 1}}, {node.input(3)});
  return builder.ApplyAll(
      Reshape{}, {y, builder.Apply(Concat{}, {y.Then(Shape{.end = 2}),
                                              moved.Then(Shape{.start = 3})})});
}

Var* PartOfSignal(GraphBuilder& builder, Var* signal, Var* begin, Var* end) {
  return builder.Apply(Slice{}, {signal, begin, end, builder.Ints({2})});
}

// The first `length` outputs of each channel's own filter.
Formula FilterEachChannel(GraphBuilder& builder, Var* signal, Var* weights,
                          int64_t dilation, Var* length) {
  Var* zero = builder.Ints({0});
  if (weights->desc.is_static()) {
    // One more output, which is cut off, lets an empty input through.
    const bool may_be_empty =
        !length->desc.value || length->desc.value->DoubleAt(0) == 0;
    const Convolution op = {.dilations = {dilation},
                            .pads = {0, may_be_empty ? 1 : 0},
                            .groups = weights->desc.shape->front()};
    Var* y = builder.Apply(op, {signal, weights});
    return {builder, may_be_empty ? PartOfSignal(builder, y, zero, length) : y};
  }
  // A Convolution must know its groups, so the windows are gathered instead.
  const auto below = [&](Var* end) {
    return Formula(builder,
                   builder.Apply(Range{}, {zero, end, builder.Ints({1})}));
  };
  const Formula places =
      Formula(builder,
              builder.Apply(Unsqueeze{}, {below(length), builder.Ints({1})})) +
      below(builder.Apply(Shape{.start = 2}, {weights})) *
          builder.Ints({dilation});
  Var* sums =
      builder.Apply(MatMul{.transpose_b = true},
                    {builder.Apply(Gather{2}, {signal, places}), weights});
  return {builder, builder.Apply(Squeeze{}, {sums, builder.Ints({3})})};
}

absl::StatusOr<Vars> ImportCausalConv(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const Formula x(builder, node.input(0));
  const Formula weights(builder, node.input(1));
  TARN_RETURN_IF_ERROR(
      CheckDims("the weights", node.input(1)->desc, {kOpenDim, 1, kOpenDim}));
  const int64_t dilation = node.Int("dilation", 1);
  if (dilation < 1) return Invalid("the dilation cannot be ", dilation);
  Var* history =
      (weights.Then(Shape{.start = 2}) - 1.0) * builder.Ints({dilation});
  Var* past = node.input(3);
  if (past == nullptr) {
    past = builder.Apply(
        Expand{},
        {builder.Scalar(x.dtype(), 0),
         builder.Apply(Concat{}, {x.Then(Shape{.end = 2}), history})});
  }
  const Formula length = x.Then(Shape{.start = 2});
  // The Reshape fails unless the past state is as long as the history.
  Var* signal = builder.Apply(
      Reshape{.allow_zero = true},
      {builder.Apply(Concat{2}, {past, x}),
       builder.Apply(Concat{}, {x.Then(Shape{.end = 2}), length + history})});
  Formula y = FilterEachChannel(builder, signal, weights, dilation, length);
  if (node.input(2) != nullptr)
    y = y + builder.Apply(Regroup{.sizes = {-1, 1}}, {node.input(2)});
  constexpr const char* kActivations[] = {"none", "silu", "swish"};
  if (node.Choice("activation", 0, kActivations) != 0)
    y = y.Then(Elemwise::Mode::kSilu);
  return Vars{y,
              PartOfSignal(builder, signal, length, builder.Ints({INT64_MAX}))};
}

constexpr OnnxMapping kConvolutionMappings[] = {
    {"CausalConvWithState", 2, 4, ImportCausalConv},
    {"Conv", 2, 3, ImportConv},
    {"DeformConv", 3, 5, ImportDeformConv, "", false,
     "no f64; up to 3 spatial axes"},
};

}  // namespace

absl::Span<const OnnxMapping> ConvolutionOnnxMappings() {
  return kConvolutionMappings;
}

}  // namespace tarn
