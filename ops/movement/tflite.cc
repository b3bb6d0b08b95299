// The mappings that reshape, join and repeat. They move stored elements, since
// a converter gives their inputs and outputs one quantization.

#include "ops/movement/tflite.h"

#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/tflite.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tflite_blocks.h"
#include "ops/movement/tflite_slices.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportReshape(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const bool has_operand = node.HasInput(1) && node.rank(1) == 1;
  const auto* stated = node.options<tflite::ReshapeOptions>().new_shape();
  if (!has_operand && tflite::Length(stated) > kMaxRank) {
    return Invalid("the shape has ", tflite::Length(stated), " axes");
  }
  // The oldest files spell a scalar's shape as [0].
  Dims shape = has_operand ? Dims{} : tflite::ToInts(stated);
  if (shape == Dims{0}) shape.clear();
  return builder.ApplyAll(
      Reshape{.allow_zero = true},
      {node.stored(0), has_operand ? node.ints(1) : builder.Ints(shape)});
}

absl::StatusOr<Vars> ImportSqueeze(TfliteNode& node) {
  const auto* stated = node.options<tflite::SqueezeOptions>().squeeze_dims();
  if (tflite::Length(stated) > kMaxRank) {
    return Invalid("it lists ", tflite::Length(stated), " axes");
  }
  Dims axes = tflite::ToInts(stated);
  const Dims shape = node.shape(0);
  for (int64_t& axis : axes) axis = FromFront(axis, std::ssize(shape));
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  if (axes.empty()) {
    // An open axis goes if the file's result has too few to keep it.
    const bool keeps_open_axes = node.output_type().shape.size() ==
                                 shape.size() - std::ranges::count(shape, 1);
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] == 1 || (IsOpen(shape[axis]) && !keeps_open_axes)) {
        axes.push_back(axis);
      }
    }
  }
  if (axes.empty()) return Vars{node.stored(0)};
  return node.builder().ApplyAll(Squeeze{},
                                 {node.stored(0), node.builder().Ints(axes)});
}

absl::StatusOr<Vars> ImportTranspose(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(Dims perm, node.KnownInts(1, "the permutation"));
  for (int64_t& axis : perm) axis = FromFront(axis, std::ssize(perm));
  return node.builder().ApplyAll(Transpose{perm}, {node.stored(0)});
}

// Of an operator that takes a tensor and a list.
template <Operator T>
absl::StatusOr<Vars> ImportWithList(TfliteNode& node) {
  return node.builder().ApplyAll(T{}, {node.stored(0), node.ints(1)});
}

absl::StatusOr<Vars> ImportConcatenation(TfliteNode& node) {
  const auto& options = node.options<tflite::ConcatenationOptions>();
  node.FollowInputOrder();
  TARN_ASSIGN_OR_RETURN(const int64_t axis,
                        node.Axis(options.axis(), node.rank(0)));
  const TfliteType& joined = node.output_type();
  bool needs_reals = options.activation() != tflite::Activation::NONE;
  for (int i = 0; i < node.input_count(); ++i) {
    TARN_RETURN_IF_ERROR(node.CheckRank(i, node.rank(0), node.rank(0)));
    needs_reals |= joined.is_quantized() && node.input_type(i).is_quantized() &&
                   node.input_type(i).quantization != joined.quantization;
  }
  Vars parts;
  for (int i = 0; i < node.input_count(); ++i) {
    parts.push_back(needs_reals ? node.input(i) : node.stored(i));
  }
  return WithActivation(node, options.activation(),
                        node.builder().Apply(Concat{axis}, parts));
}

absl::StatusOr<Vars> ImportPack(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t axis = node.options<tflite::PackOptions>().axis();
  Var* axes = builder.Ints({axis});
  Vars parts;
  for (int i = 0; i < node.input_count(); ++i) {
    parts.push_back(builder.Apply(Unsqueeze{}, {node.stored(i), axes}));
  }
  return builder.ApplyAll(Concat{axis}, parts);
}

absl::StatusOr<Vars> ImportFill(TfliteNode& node) {
  return node.builder().ApplyAll(Expand{}, {node.stored(1), node.ints(0)});
}

absl::StatusOr<Vars> ImportZerosLike(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  return builder.ApplyAll(Expand{}, {StoredZero(node, 0),
                                     builder.Apply(Shape{}, {node.stored(0)})});
}

Vars ShapeAsDeclared(TfliteNode& node, Var* x) {
  GraphBuilder& builder = node.builder();
  return {
      CastTo(builder, builder.Apply(Shape{}, {x}), node.output_type().dtype)};
}

absl::StatusOr<Vars> ImportShape(TfliteNode& node) {
  return ShapeAsDeclared(node, node.stored(0));
}

absl::StatusOr<Vars> ImportBroadcastArgs(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = builder.Scalar(DType::kBool, 0);
  for (const int i : {0, 1}) x = builder.Apply(Expand{}, {x, node.ints(i)});
  return ShapeAsDeclared(node, x);
}

absl::StatusOr<Vars> ImportRank(TfliteNode& node) {
  return Vars{
      node.builder().Scalar(DType::kI32, static_cast<double>(node.rank(0)))};
}

constexpr TfliteMapping Mover(absl::string_view name, int min_inputs,
                              int max_inputs,
                              absl::StatusOr<Vars> (*import)(TfliteNode&)) {
  return {name, min_inputs, max_inputs, import,
          TfliteMapping::Complex::kPartByPart};
}

constexpr TfliteMapping kMovementMappings[] = {
    {"BATCH_TO_SPACE_ND", 3, 3, ImportBatchToSpace},
    {"BROADCAST_ARGS", 2, 2, ImportBroadcastArgs},
    Mover("BROADCAST_TO", 2, 2, ImportWithList<Expand>),
    {"CONCATENATION", 1, TfliteMapping::kMany, ImportConcatenation},
    {"DEPTH_TO_SPACE", 1, 1, ImportDepthToSpace},
    Mover("EXPAND_DIMS", 2, 2, ImportWithList<Unsqueeze>),
    {"FILL", 2, 2, ImportFill},
    Mover("PACK", 1, TfliteMapping::kMany, ImportPack),
    Mover("RANK", 1, 1, ImportRank),
    Mover("RESHAPE", 1, 2, ImportReshape),
    Mover("REVERSE_V2", 2, 2, ImportReverse),
    Mover("SHAPE", 1, 1, ImportShape),
    Mover("SLICE", 3, 3, ImportSlice),
    {"SPACE_TO_BATCH_ND", 3, 3, ImportSpaceToBatch},
    {"SPACE_TO_DEPTH", 1, 1, ImportSpaceToDepth},
    {"SPLIT", 2, 2, ImportSplit},
    {"SPLIT_V", 3, 3, ImportSplitV},
    Mover("SQUEEZE", 1, 1, ImportSqueeze),
    Mover("STRIDED_SLICE", 4, 4, ImportStridedSlice),
    Mover("TILE", 2, 2, ImportWithList<Tile>),
    Mover("TRANSPOSE", 2, 2, ImportTranspose),
    Mover("UNPACK", 1, 1, ImportUnpack),
    {"ZEROS_LIKE", 1, 1, ImportZerosLike},
};

}  // namespace

absl::Span<const TfliteMapping> MovementTfliteMappings() {
  return kMovementMappings;
}

Var* TransposeTo(GraphBuilder& builder, Var* x, DimsView perm) {
  const int64_t missing =
      x->desc.shape ? std::ssize(perm) - std::ssize(*x->desc.shape) : 0;
  if (missing > 0 && x->is_constant()) {
    Dims dims = *x->desc.shape;
    dims.insert(dims.begin(), missing, 1);
    x = builder.Constant(x->desc.value->Reshaped(dims));
  } else if (missing > 0) {
    x = builder.Apply(Unsqueeze{}, {x, builder.Ints(FirstAxes(missing))});
  }
  return builder.Apply(Transpose{Dims(perm.begin(), perm.end())}, {x});
}

Var* StoredZero(TfliteNode& node, int i) {
  const TfliteType& type = node.input_type(i);
  const int64_t zero =
      type.is_quantized() ? type.quantization.zero_points[0] : 0;
  return node.builder().Scalar(type.dtype, static_cast<double>(zero));
}

}  // namespace tarn
