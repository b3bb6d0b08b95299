#include "ops/indexing/tflite.h"

#include <algorithm>
#include <limits>

#include "engine/base/status.h"
#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/find.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/range.h"
#include "ops/indexing/reverse_sequence.h"
#include "ops/indexing/scatter.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/regroup.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

// x with the axes from `middle` to `last` moved in front of those from `first`.
Var* RotateAxes(GraphBuilder& builder, Var* x, int64_t rank, int64_t first,
                int64_t middle, int64_t last) {
  if (first == middle || middle == last) return x;
  Dims perm = FirstAxes(rank);
  std::rotate(perm.begin() + first, perm.begin() + middle, perm.begin() + last);
  return builder.Apply(Transpose{perm}, {x});
}

// Input `i`, with `other` in place of its negative indices.
Var* NegativeIndicesAs(TfliteNode& node, int i, Var* other) {
  const Formula indices(node.builder(), node.ints(i));
  return node.builder().Apply(
      Elemwise{Elemwise::Mode::kWhere},
      {indices.With(Elemwise::Mode::kLess, 0.0), other, indices});
}

absl::StatusOr<Vars> ImportGather(TfliteNode& node) {
  const auto& options = node.options<tflite::GatherOptions>();
  GraphBuilder& builder = node.builder();
  const int64_t rank = node.rank(0);
  TARN_ASSIGN_OR_RETURN(const int64_t axis,
                        NormalizeAxis(options.axis(), rank));
  const int64_t shared = FromFront(options.batch_dims(), node.rank(1));
  Var* indices = SizeOf(node.input_type(1).dtype) == 2
                     ? Formula(builder, node.stored(1)).To(DType::kI32)
                     : node.stored(1);
  if (shared == 0)
    return builder.ApplyAll(Gather{axis}, {node.stored(0), indices});
  if (shared < 0 || shared > axis || shared > node.rank(1)) {
    return Invalid("batch_dims cannot be ", options.batch_dims(), " for axis ",
                   axis, " and indices ", ToString(node.shape(1)));
  }
  // Tuples index the axis that follows the shared ones.
  Var* picked = builder.Apply(
      Gather{shared, IndexMode::kTuples},
      {RotateAxes(builder, node.stored(0), rank, shared, axis, axis + 1),
       builder.Apply(Unsqueeze{}, {indices, builder.Ints({-1})})});
  const int64_t own = node.rank(1) - shared;
  return Vars{RotateAxes(builder, picked, rank - 1 + own, shared, shared + own,
                         axis + own)};
}

absl::StatusOr<Vars> ImportGatherNd(TfliteNode& node) {
  return node.builder().ApplyAll(Gather{.mode = IndexMode::kTuples},
                                 {node.stored(0), node.stored(1)});
}

// Only the rows that are picked are dequantized.
absl::StatusOr<Vars> ImportEmbeddingLookup(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const auto rows_of = [&](Var* table) {
    return Formula(builder, builder.Apply(Gather{}, {table, node.stored(0)}));
  };
  const TfliteType& table = node.input_type(1);
  if (!table.is_quantized() || node.output_type().dtype != DType::kF32) {
    return Vars{rows_of(node.stored(1))};
  }
  const auto& [scales, zero_points, axis] = table.quantization;
  if (scales.size() == 1 && table.dtype == DType::kU8) {
    // The first dynamic-range files call their signed weights unsigned.
    return Vars{
        rows_of(node.stored(1)).Then(BitCast{DType::kI8}).To(DType::kF32) *
        scales[0]};
  }
  if (scales.size() == 1)
    return Vars{node.Converted(1, rows_of(node.stored(1)))};
  if (axis != 0 || std::ranges::count(zero_points, 0) != std::ssize(scales)) {
    return Vars{rows_of(node.input(1))};
  }
  Dims column(table.shape.size(), 1);
  column[0] = std::ssize(scales);
  return Vars{rows_of(node.stored(1)).To(DType::kF32) *
              rows_of(builder.Constant(Tensor::Of<float>(column, scales)))};
}

absl::StatusOr<Vars> ImportScatterNd(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  Var* updates = node.stored(1);
  Var* zeros = builder.Apply(
      Expand{}, {builder.Scalar(updates->desc.dtype, 0), node.ints(2)});
  return builder.ApplyAll(Scatter{.mode = IndexMode::kTuples,
                                  .reduction = Scatter::Reduction::kAdd},
                          {zeros, node.stored(0), updates});
}

// What an empty segment holds.
template <class T>
T Identity(Scatter::Reduction reduction) {
  using enum Scatter::Reduction;
  if (reduction == kMin) return std::numeric_limits<T>::max();
  if (reduction == kMax) return std::numeric_limits<T>::lowest();
  return reduction == kMul ? 1 : 0;
}

// A negative segment drops its values. Here they go to one more at the end.
template <Scatter::Reduction kReduction>
absl::StatusOr<Vars> ImportUnsortedSegments(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  const Formula count = Formula(builder, node.ints(2)).Then(Regroup{});
  Var* shape = builder.Apply(
      Concat{},
      {count + 1.0, builder.Apply(Shape{.start = node.rank(1)}, {x})});
  const double empty = IsFloat(x->desc.dtype)
                           ? double{Identity<float>(kReduction)}
                           : Identity<int32_t>(kReduction);
  Var* all = builder.Apply(
      Scatter{.reduction = kReduction},
      {builder.Apply(Expand{}, {builder.Scalar(x->desc.dtype, empty), shape}),
       NegativeIndicesAs(node, 1, count), x});
  return builder.ApplyAll(Slice{}, {all, builder.Ints({0}), count});
}

// The starts are clamped so that the update fits.
absl::StatusOr<Vars> ImportDynamicUpdateSlice(TfliteNode& node) {
  const Dims whole = node.shape(0);
  const Dims part = node.shape(1);
  TARN_RETURN_IF_ERROR(node.CheckRank(1, node.rank(0), node.rank(0)));
  // Trailing axes that the update fills need no coordinates.
  int64_t axes = std::ssize(whole);
  while (axes > 0 && whole[axes - 1] == part[axes - 1] &&
         !IsOpen(part[axes - 1])) {
    --axes;
  }
  Var* update = node.stored(1);
  if (axes == 0) return Vars{update};

  GraphBuilder& builder = node.builder();
  const auto number = [&](int64_t value) {
    return builder.Scalar(DType::kI64, static_cast<double>(value));
  };
  const Formula sizes = Formula(builder, update).Then(Shape{});
  const Formula room = Formula(builder, node.stored(0)).Then(Shape{}) - sizes;
  const Formula starts = Formula(builder, node.ints(2))
                             .With(Elemwise::Mode::kMin, room)
                             .With(Elemwise::Mode::kMax, 0.0);
  Var* grid = builder.Apply(
      Concat{},
      {builder.Apply(Shape{.end = axes}, {update}), builder.Ints({1})});
  Vars coordinates;
  for (int64_t axis = 0; axis < axes; ++axis) {
    const auto entry = [&](Var* list) {
      return builder.Apply(Gather{}, {list, number(axis)});
    };
    Dims line(axes + 1 - axis, 1);
    line[0] = -1;
    const Formula steps(
        builder, builder.Apply(Range{}, {number(0), entry(sizes), number(1)}));
    coordinates.push_back(builder.Apply(
        Expand{},
        {(steps + entry(starts)).Then(Regroup{.sizes = line}), grid}));
  }
  return builder.ApplyAll(
      Scatter{.mode = IndexMode::kTuples},
      {node.stored(0), builder.Apply(Concat{-1}, coordinates), update});
}

absl::StatusOr<Vars> ImportOneHot(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const auto listed = [&](int i) {
    return builder.Apply(Regroup{}, {node.stored(i)});
  };
  Var* depth = builder.Apply(Regroup{.sizes = {}}, {node.ints(1)});
  return builder.ApplyAll(OneHot{node.options<tflite::OneHotOptions>().axis()},
                          {NegativeIndicesAs(node, 0, depth), depth,
                           builder.Apply(Concat{}, {listed(3), listed(2)})});
}

absl::StatusOr<Vars> ImportRange(TfliteNode& node) {
  return node.builder().ApplyAll(Range{},
                                 {node.input(0), node.input(1), node.input(2)});
}

absl::StatusOr<Vars> ImportReverseSequence(TfliteNode& node) {
  const auto& options = node.options<tflite::ReverseSequenceOptions>();
  return node.builder().ApplyAll(
      ReverseSequence{options.batch_dim(), options.seq_dim()},
      {node.stored(0), node.ints(1)});
}

absl::StatusOr<Vars> ImportWhere(TfliteNode& node) {
  return Vars{NonZeroPositions(node.builder(), node.input(0))};
}

absl::StatusOr<Vars> ImportUnique(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 1, 1));
  if (node.output_count() != 2)
    return Invalid("it must have 2 outputs, not ", node.output_count());
  GraphBuilder& builder = node.builder();
  Var* x = node.stored(0);
  TARN_ASSIGN_OR_RETURN(const Vars found,
                        builder.ApplyAll(FindUnique{.sorted = false}, {x}));
  return Vars{
      builder.Apply(Gather{0}, {x, FoundPart(builder, found[0], found[3])}),
      Formula(builder, found[2]).To(node.output_type(1).dtype)};
}

constexpr TfliteMapping kIndexingMappings[] = {
    {"DYNAMIC_UPDATE_SLICE", 3, 3, ImportDynamicUpdateSlice},
    {"EMBEDDING_LOOKUP", 2, 2, ImportEmbeddingLookup},
    {"GATHER", 2, 2, ImportGather},
    {"GATHER_ND", 2, 2, ImportGatherNd},
    {"ONE_HOT", 4, 4, ImportOneHot},
    {"RANGE", 3, 3, ImportRange},
    {"REVERSE_SEQUENCE", 2, 2, ImportReverseSequence},
    {"SCATTER_ND", 3, 3, ImportScatterNd},
    {"UNIQUE", 1, 1, ImportUnique},
    {"UNSORTED_SEGMENT_MAX", 3, 3,
     ImportUnsortedSegments<Scatter::Reduction::kMax>},
    {"UNSORTED_SEGMENT_MIN", 3, 3,
     ImportUnsortedSegments<Scatter::Reduction::kMin>},
    {"UNSORTED_SEGMENT_PROD", 3, 3,
     ImportUnsortedSegments<Scatter::Reduction::kMul>},
    {"UNSORTED_SEGMENT_SUM", 3, 3,
     ImportUnsortedSegments<Scatter::Reduction::kAdd>},
    {"WHERE", 1, 1, ImportWhere},
};

}  // namespace

absl::Span<const TfliteMapping> IndexingTfliteMappings() {
  return kIndexingMappings;
}

}  // namespace tarn
