#include "ops/indexing/onnx.h"

#include <algorithm>
#include <cstdint>

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/find.h"
#include "ops/indexing/fold.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/overwrite.h"
#include "ops/indexing/range.h"
#include "ops/indexing/reverse_sequence.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/triangle.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/onnx_operands.h"
#include "ops/movement/regroup.h"
#include "ops/movement/shape.h"
#include "ops/movement/transpose.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportCol2Im(OnnxNode& node) {
  return node.builder().ApplyAll(
      Fold{node.Ints("strides"), node.Ints("dilations"), node.Ints("pads")},
      node.inputs());
}

// A diagonal is where the two triangles meet.
absl::StatusOr<Vars> ImportEyeLike(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  TARN_RETURN_IF_ERROR(CheckRank("the input", x->desc, 2, 2));
  DType dtype = x->desc.dtype;
  if (node.Has("dtype")) {
    TARN_ASSIGN_OR_RETURN(dtype, DTypeFromOnnx(node.Int("dtype", 0)));
  }
  Var* k = builder.Ints({node.Int("k", 0)});
  Var* ones = builder.Apply(
      Expand{}, {builder.Scalar(dtype, 1), builder.Apply(Shape{}, {x})});
  Var* upper = builder.Apply(Triangle{.upper = true}, {ones, k});
  return builder.ApplyAll(Triangle{.upper = false}, {upper, k});
}

// ONNX calls the first axis that tuples address the number of batch axes.
int64_t IndexedAxis(OnnxNode& node, IndexMode mode) {
  return node.Int(mode == IndexMode::kTuples ? "batch_dims" : "axis", 0);
}

template <IndexMode kMode>
absl::StatusOr<Vars> ImportGather(OnnxNode& node) {
  return node.builder().ApplyAll(Gather{IndexedAxis(node, kMode), kMode},
                                 node.inputs());
}

// The mean of each element and its updates. Integers round down.
Var* ScatterMean(OnnxNode& node, IndexMode mode) {
  GraphBuilder& builder = node.builder();
  const Scatter add = {IndexedAxis(node, mode), mode, Scatter::Reduction::kAdd};
  const DType dtype = node.input(0)->desc.dtype;
  const DType wide = IsFloat(dtype)         ? DType::kF64
                     : dtype == DType::kU64 ? dtype
                                            : DType::kI64;
  const auto total = [&](auto term) {
    return Formula(builder,
                   builder.Apply(add, {term(node.input(0)), node.input(1),
                                       term(node.input(2))}));
  };
  Formula sums =
      total([&](Var* x) -> Var* { return Formula(builder, x).To(wide); });
  const Formula counts = total([&](Var* x) {
    return builder.Apply(
        Expand{}, {builder.Scalar(wide, 1), builder.Apply(Shape{}, {x})});
  });
  if (!IsFloat(dtype)) sums = sums - sums.With(Elemwise::Mode::kMod, counts);
  return (sums / counts).To(dtype);
}

template <IndexMode kMode>
absl::StatusOr<Vars> ImportScatter(OnnxNode& node) {
  if (node.String("reduction", "") == "mean") {
    return Vars{ScatterMean(node, kMode)};
  }
  return node.builder().ApplyAll(
      Scatter{IndexedAxis(node, kMode), kMode,
              node.Choice("reduction", Scatter::Reduction::kNone,
                          Scatter::kReductionNames)},
      node.inputs());
}

absl::StatusOr<Vars> ImportNonZero(OnnxNode& node) {
  return node.builder().ApplyAll(
      Transpose{{1, 0}}, {NonZeroPositions(node.builder(), node.input(0))});
}

// The input along its axis, or flattened if the node states none.
Var* AlongAxis(OnnxNode& node) {
  return node.Has("axis") ? node.input(0)
                          : node.builder().Apply(Regroup{}, {node.input(0)});
}

absl::StatusOr<Vars> ImportCompress(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_RETURN_IF_ERROR(CheckRank("the condition", node.input(1)->desc, 1, 1));
  Var* chosen =
      builder.Apply(Regroup{}, {NonZeroPositions(builder, node.input(1))});
  return builder.ApplyAll(Gather{node.Int("axis", 0)},
                          {AlongAxis(node), chosen});
}

absl::StatusOr<Vars> ImportUnique(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = AlongAxis(node);
  const int64_t axis = node.Int("axis", 0);
  TARN_ASSIGN_OR_RETURN(
      const Vars found,
      builder.ApplyAll(FindUnique{node.Int("sorted", 1) != 0, axis}, {x}));
  Var* firsts = FoundPart(builder, found[0], found[3]);
  return Vars{builder.Apply(Gather{axis}, {x, firsts}), firsts, found[2],
              FoundPart(builder, found[1], found[3])};
}

absl::StatusOr<Vars> ImportOneHot(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* indices = Formula(builder, node.input(0)).To(DType::kI64);
  Var* depth = Formula(builder, node.input(1)).To(DType::kI64);
  return builder.ApplyAll(OneHot{node.Int("axis", -1)},
                          {indices, depth, node.input(2)});
}

absl::StatusOr<Vars> ImportRange(OnnxNode& node) {
  node.Int("stash_type", 0);  // Range counts in f64, the widest on offer.
  return ImportAs<Range>(node);
}

absl::StatusOr<Vars> ImportReverseSequence(OnnxNode& node) {
  return node.builder().ApplyAll(
      ReverseSequence{node.Int("batch_axis", 1), node.Int("time_axis", 0)},
      node.inputs());
}

absl::StatusOr<Vars> ImportTensorScatter(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* starts = node.input(2);
  if (starts == nullptr) {
    starts = builder.Apply(Expand{},
                           {builder.Scalar(DType::kI64, 0),
                            builder.Apply(Shape{.end = 1}, {node.input(0)})});
  }
  return builder.ApplyAll(
      Overwrite{.axis = node.Int("axis", -2),
                .circular = node.Choice("mode", false, {"linear", "circular"})},
      {node.input(0), node.input(1), starts});
}

absl::StatusOr<Vars> ImportTrilu(OnnxNode& node) {
  Var* k = node.input(1) != nullptr ? node.input(1) : node.builder().Ints({0});
  return node.builder().ApplyAll(Triangle{.upper = node.Int("upper", 1) != 0},
                                 {node.input(0), k});
}

constexpr OnnxMapping kIndexingMappings[] = {
    {"Col2Im", 3, 3, ImportCol2Im, "", false,
     "no f64 or integers; up to 3 spatial axes"},
    {"Compress", 2, 2, ImportCompress},
    {"EyeLike", 1, 1, ImportEyeLike},
    {"Gather", 2, 2, ImportGather<IndexMode::kSlices>},
    {"GatherElements", 2, 2, ImportGather<IndexMode::kElements>},
    {"GatherND", 2, 2, ImportGather<IndexMode::kTuples>},
    {"NonZero", 1, 1, ImportNonZero},
    {"OneHot", 3, 3, ImportOneHot, "", /*takes_half=*/true},
    {"Range", 3, 3, ImportRange},
    {"ReverseSequence", 2, 2, ImportReverseSequence},
    {"Scatter", 3, 3, ImportScatter<IndexMode::kElements>},
    {"ScatterElements", 3, 3, ImportScatter<IndexMode::kElements>},
    {"ScatterND", 3, 3, ImportScatter<IndexMode::kTuples>},
    {"TensorScatter", 2, 3, ImportTensorScatter},
    {"Trilu", 1, 2, ImportTrilu},
    {"Unique", 1, 1, ImportUnique},
};

}  // namespace

absl::Span<const OnnxMapping> IndexingOnnxMappings() {
  return kIndexingMappings;
}

}  // namespace tarn
