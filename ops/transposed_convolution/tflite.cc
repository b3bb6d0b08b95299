#include "ops/transposed_convolution/tflite.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/tflite.h"
#include "ops/indexing/gather.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/quantization/tflite.h"
#include "ops/transposed_convolution/transposed_convolution.h"
#include "ops/window/tflite.h"

namespace tarn {
namespace {

// The builtin operators take the output's shape first.
constexpr int kOutputShape = 0;

// `perm` brings the weights to [inputs, outputs, window...].
absl::StatusOr<Var*> Spread(const TfliteProduct& product,
                            TransposedConvolution op, DimsView perm) {
  TfliteNode& node = product.node;
  const int64_t rank = std::ssize(perm);
  TARN_RETURN_IF_ERROR(node.CheckRank(product.input, rank, rank));
  TARN_RETURN_IF_ERROR(node.CheckRank(product.weights, rank, rank));
  node.PutChannelsFirst(rank);
  Vars inputs = {node.input(product.input), product.Weights(perm)};
  TARN_ASSIGN_OR_RETURN(Var * bias, product.Bias());
  op.bias = bias != nullptr;
  if (op.bias) inputs.push_back(bias);
  return node.builder().Apply(op, inputs);
}

// Where the output's shape is computed, the sizes that its tensor declares may
// be placeholders, unless it also says which are open.
Dims KnownShape(const TfliteNode& node) {
  const Dims& declared = node.output_type().open_shape;
  return node.KnownInts(kOutputShape, "the output's shape")
      .value_or(IsStatic(declared) ? Dims(declared.size(), kOpenDim)
                                   : declared);
}

// Cuts `y`, which lacks no position and has `spare` more at its ends, to the
// spatial sizes of `shape`. The odd position goes from the end.
Var* CutToShape(GraphBuilder& builder, Var* y, DimsView spare, Var* shape) {
  Dims axes = FirstAxes(std::ssize(spare) + 2);
  axes.erase(axes.begin(), axes.begin() + 2);
  Var* sizes = builder.Apply(Gather{}, {shape, builder.Ints(axes)});
  const Formula whole(builder, builder.Apply(Shape{.start = 2}, {y}));
  const Formula starts =
      (whole - builder.Ints(spare) - sizes).With(Elemwise::Mode::kMax, 0.0) /
      2.0;
  return builder.Apply(Slice{},
                       {y, starts, starts + sizes, builder.Ints(axes)});
}

template <class Options>
absl::StatusOr<Vars> SpreadToShape(TfliteNode& node, const Options& options,
                                   TransposedConvolution op, DimsView perm) {
  TARN_RETURN_IF_ERROR(PaddingOf(options.padding()).status());
  op.strides.insert(op.strides.end(), {options.stride_h(), options.stride_w()});
  Dims sizes = KnownShape(node);
  if (sizes.empty()) sizes.assign(perm.size(), kOpenDim);
  if (sizes.size() != perm.size()) {
    return Invalid("the output cannot have the shape ", ToString(sizes));
  }
  sizes = Dims(sizes.begin() + 1, sizes.end() - 1);
  if (IsStatic(sizes)) {
    op.output_sizes = sizes;
    op.padding = Padding::kSameUpper;  // It says which end is cut more.
  } else {
    for (const int64_t stride : op.strides)
      op.output_padding.push_back(stride - 1);
  }
  TARN_ASSIGN_OR_RETURN(
      Var * y,
      Spread({node, /*input=*/2, /*weights=*/1, /*bias=*/3}, op, perm));
  TARN_ASSIGN_OR_RETURN(Vars activated,
                        WithActivation(node, options.activation(), y));
  if (IsStatic(sizes)) return activated;

  GraphBuilder& builder = node.builder();
  Var* shape = builder.Apply(
      Gather{},
      {node.ints(kOutputShape), builder.Ints(ChannelsFirst(std::ssize(perm)))});
  // The Reshape refuses a shape that is out of the window's reach.
  return builder.ApplyAll(
      Reshape{},
      {CutToShape(builder, activated[0], op.output_padding, shape), shape});
}

absl::StatusOr<Vars> ImportTransposeConv(TfliteNode& node) {
  return SpreadToShape(node, node.options<tflite::TransposeConvOptions>(), {},
                       {3, 0, 1, 2});
}

absl::StatusOr<Vars> ImportConv3DTranspose(TfliteNode& node) {
  const auto& options = node.options<tflite::Conv3DOptions>();
  return SpreadToShape(
      node, options,
      {.strides = {options.stride_d()},
       .dilations = {options.dilation_d(), options.dilation_h(),
                     options.dilation_w()}},
      {4, 3, 0, 1, 2});
}

// MediaPipe's. Its options are the padding, and the strides across and down.
absl::StatusOr<Vars> ImportTransposeBias(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const Dims options, node.CustomInts(3));
  TransposedConvolution op = {.strides = {options[2], options[1]}};
  TARN_ASSIGN_OR_RETURN(op.padding, CustomPaddingOf(options[0]));
  TARN_ASSIGN_OR_RETURN(Var * y, Spread({node}, op, {3, 0, 1, 2}));
  return Vars{y};
}

constexpr TfliteMapping kTransposedConvolutionMappings[] = {
    {"CONV_3D_TRANSPOSE", 3, 4, ImportConv3DTranspose},
    {"Convolution2DTransposeBias", 2, 3, ImportTransposeBias},
    {"TRANSPOSE_CONV", 3, 4, ImportTransposeConv},
};

}  // namespace

absl::Span<const TfliteMapping> TransposedConvolutionTfliteMappings() {
  return kTransposedConvolutionMappings;
}

}  // namespace tarn
