#include "ops/movement/onnx.h"

#include <cstdint>
#include <optional>

#include "engine/base/status.h"
#include "ops/indexing/range.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/onnx_operands.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

constexpr int64_t kMaxSequenceLength = 4096;

absl::StatusOr<Vars> ImportConcat(OnnxNode& node) {
  if (node.opset() >= 4 && !node.Has("axis")) {
    return Invalid("the attribute axis is required");
  }
  return node.builder().ApplyAll(Concat{node.Int("axis", 1)}, node.inputs());
}

absl::StatusOr<Vars> ImportConstantOfShape(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const std::optional<Tensor> value = node.TensorValue("value");
  if (value && value->size() != 1) {
    return Invalid("the value must have one element, not shape ",
                   ToString(value->dims()));
  }
  return builder.ApplyAll(Expand{},
                          {value ? builder.Constant(value->Reshaped({}))
                                 : builder.Scalar(DType::kF32, 0),
                           node.input(0)});
}

absl::StatusOr<int64_t> BlockSize(OnnxNode& node) {
  constexpr int64_t kLimit = 1 << 16;
  TARN_RETURN_IF_ERROR(CheckRank("the input", node.input(0)->desc, 4, 4));
  const int64_t block = node.Int("blocksize", 0);
  if (block >= 1 && block <= kLimit) return block;
  return Invalid("blocksize must be from 1 to ", kLimit, ", not ", block);
}

// Whether the place within a block is the inner part of a channel's number.
bool BlocksAreInner(OnnxNode& node) {
  return node.Choice("mode", false, {"DCR", "CRD"});
}

absl::StatusOr<Vars> ImportDepthToSpace(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const int64_t block, BlockSize(node));
  Var* x = node.input(0);
  if (BlocksAreInner(node)) {
    x = builder.Apply(Regroup{1, 2, {-1, block, block}}, {x});
    x = builder.Apply(Transpose{{0, 1, 4, 2, 5, 3}}, {x});
  } else {
    x = builder.Apply(Regroup{1, 2, {block, block, -1}}, {x});
    x = builder.Apply(Transpose{{0, 3, 4, 1, 5, 2}}, {x});
  }
  return builder.ApplyAll(Regroup{2, 4}, {builder.Apply(Regroup{4, 6}, {x})});
}

absl::StatusOr<Vars> ImportSpaceToDepth(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const int64_t block, BlockSize(node));
  Var* x = builder.Apply(Regroup{3, 4, {-1, block}}, {node.input(0)});
  x = builder.Apply(Regroup{2, 3, {-1, block}}, {x});
  x = builder.Apply(BlocksAreInner(node) ? Transpose{{0, 1, 3, 5, 2, 4}}
                                         : Transpose{{0, 3, 5, 1, 2, 4}},
                    {x});
  return builder.ApplyAll(Regroup{1, 4}, {x});
}

// Whether a scalar is known to be 0.
bool IsKnownZero(const Var* x) {
  return x != nullptr && x->desc.value && x->desc.value->size() == 1 &&
         x->desc.value->DoubleAt(0) == 0;
}

absl::StatusOr<Vars> ImportDropout(OnnxNode& node) {
  // These matter only in training.
  node.Int("seed", 0);
  node.Float("ratio", 0);
  const bool trains = node.opset() < 7 ? node.Int("is_test", 0) == 0
                                       : node.input(2) != nullptr &&
                                             !IsKnownZero(node.input(2));
  if (trains && !IsKnownZero(node.input(1))) {
    return Unsupported(
        "dropout in training mode is random; export the model "
        "in evaluation mode");
  }
  Var* x = node.input(0);
  if (!node.HasOutput(1)) return Vars{x};
  GraphBuilder& builder = node.builder();
  const DType mask = node.opset() < 10 ? x->desc.dtype : DType::kBool;
  return Vars{x, builder.Apply(Expand{}, {builder.Scalar(mask, 1),
                                          builder.Apply(Shape{}, {x})})};
}

absl::StatusOr<Vars> ImportFlatten(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t axis = node.Int("axis", 1);
  Var* x = node.input(0);
  // The side that cannot be without axes goes first, so the rank never grows.
  if (axis <= 0) {
    x = builder.Apply(Regroup{.first = axis}, {x});
    return builder.ApplyAll(Regroup{.last = -1}, {x});
  }
  if (axis > 1) x = builder.Apply(Regroup{.last = axis}, {x});
  return builder.ApplyAll(Regroup{.first = 1}, {x});
}

absl::StatusOr<Vars> ImportIdentity(OnnxNode& node) {
  return Vars{node.input(0)};
}

absl::StatusOr<Vars> ImportReshape(OnnxNode& node) {
  return node.builder().ApplyAll(
      Reshape{.allow_zero = node.Int("allowzero", 0) != 0},
      {node.input(0), IntsOperand(node, "shape", 1, /*since=*/5)});
}

absl::StatusOr<Vars> ImportShape(OnnxNode& node) {
  return node.builder().ApplyAll(
      Shape{node.Int("start", 0), node.Int("end", kMaxRank)}, node.inputs());
}

absl::StatusOr<Vars> ImportSize(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* flat = builder.Apply(Reshape{}, {node.input(0), builder.Ints({-1})});
  return builder.ApplyAll(Squeeze{}, {builder.Apply(Shape{}, {flat})});
}

absl::StatusOr<Vars> ImportSlice(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* starts = IntsOperand(node, "starts", 1, /*since=*/10);
  Var* ends = IntsOperand(node, "ends", 2, /*since=*/10);
  Var* axes = IntsOperand(node, "axes", 3, /*since=*/10);
  Var* steps = node.input(4);
  if (steps != nullptr && axes == nullptr) {
    TARN_ASSIGN_OR_RETURN(const auto list, KnownInts("steps", steps->desc));
    axes = list ? builder.Ints(FirstAxes(std::ssize(*list)))
                : builder.Apply(Range{}, {builder.Ints({0}),
                                          builder.Apply(Shape{}, {steps}),
                                          builder.Ints({1})});
  }
  return builder.ApplyAll(Slice{},
                          Present({node.input(0), starts, ends, axes, steps}));
}

absl::StatusOr<Vars> ImportSplit(OnnxNode& node) {
  const int64_t parts = node.Int("num_outputs", node.output_count());
  return node.builder().ApplyAll(
      Split{node.Int("axis", 0), parts},
      Present({node.input(0), IntsOperand(node, "split", 1, /*since=*/13)}));
}

// Gives the parts of the sequence, whose number must be known.
absl::StatusOr<Vars> ImportSplitToSequence(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  Var* sizes = node.input(1);
  const int64_t axis = node.Int("axis", 0);
  const bool squeezes = node.Int("keepdims", 1) == 0 && sizes == nullptr;
  if (sizes != nullptr && sizes->desc.is_static() &&
      sizes->desc.shape->size() == 1) {
    return builder.ApplyAll(Split{axis, sizes->desc.shape->front()},
                            {x, sizes});
  }

  std::optional<Dims> each = Dims{1};
  if (sizes != nullptr) {
    TARN_ASSIGN_OR_RETURN(each, KnownInts("the size", sizes->desc, 1));
  }
  int64_t total = kOpenDim;
  if (x->desc.shape) {
    TARN_ASSIGN_OR_RETURN(const int along,
                          NormalizeAxis(axis, std::ssize(*x->desc.shape)));
    total = (*x->desc.shape)[along];
  }
  if (!IsKnown(each) || IsOpen(total)) {
    return Unsupported("the number of parts of ", ToString(x->desc),
                       " must be known on loading");
  }
  const int64_t size = each->front();
  if (size < 1) return Invalid("the size must be positive, not ", size);
  const int64_t count = total / size + (total % size != 0 ? 1 : 0);
  if (count < 1 || count > kMaxSequenceLength) {
    return Unsupported("there must be 1 to ", kMaxSequenceLength,
                       " parts, not ", count);
  }
  Dims list(count, size);
  list.back() = total - (count - 1) * size;
  TARN_ASSIGN_OR_RETURN(Vars parts, builder.ApplyAll(Split{axis, count},
                                                     {x, builder.Ints(list)}));
  if (!squeezes) return parts;
  Var* axes = builder.Ints({axis});
  for (Var*& part : parts) part = builder.Apply(Squeeze{}, {part, axes});
  return parts;
}

absl::StatusOr<Vars> ImportSqueeze(OnnxNode& node) {
  Var* axes = IntsOperand(node, "axes", 1, /*since=*/13);
  // An empty attribute is an absent one.
  if (axes != nullptr && node.opset() < 13 && axes->desc.shape == Dims{0}) {
    axes = nullptr;
  }
  return node.builder().ApplyAll(Squeeze{}, Present({node.input(0), axes}));
}

absl::StatusOr<Vars> ImportTranspose(OnnxNode& node) {
  return node.builder().ApplyAll(Transpose{node.Ints("perm")}, node.inputs());
}

absl::StatusOr<Vars> ImportUnsqueeze(OnnxNode& node) {
  return node.builder().ApplyAll(
      Unsqueeze{}, {node.input(0), IntsOperand(node, "axes", 1, /*since=*/13)});
}

constexpr OnnxMapping kMovementMappings[] = {
    {"Concat", 1, INT32_MAX, ImportConcat},
    {"ConstantOfShape", 1, 1, ImportConstantOfShape},
    {"DepthToSpace", 1, 1, ImportDepthToSpace},
    {"Dropout", 1, 3, ImportDropout, "", false, "not in training mode"},
    {"Expand", 2, 2, ImportAs<Expand>},
    {"Flatten", 1, 1, ImportFlatten},
    {"Identity", 1, 1, ImportIdentity},
    {"Reshape", 1, 2, ImportReshape},
    {"Shape", 1, 1, ImportShape},
    {"Size", 1, 1, ImportSize},
    {"Slice", 1, 5, ImportSlice},
    {"SpaceToDepth", 1, 1, ImportSpaceToDepth},
    {"Split", 1, 2, ImportSplit},
    {"SplitToSequence", 1, 2, ImportSplitToSequence, "", false,
     "the number of parts must be known on loading, unless each is one slice"},
    {"Squeeze", 1, 2, ImportSqueeze},
    {"Tile", 2, 2, ImportAs<Tile>},
    {"Transpose", 1, 1, ImportTranspose},
    {"Unsqueeze", 1, 2, ImportUnsqueeze},
};

}  // namespace

absl::Span<const OnnxMapping> MovementOnnxMappings() {
  return kMovementMappings;
}

}  // namespace tarn
