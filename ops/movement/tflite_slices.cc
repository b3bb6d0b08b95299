#include "ops/movement/tflite_slices.h"

#include <bit>

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/int_list.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/unsqueeze.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

// A bound past the end of every axis.
constexpr int64_t kFarEnd = kMaxElements;

Var* Choose(GraphBuilder& builder, Var* condition, Var* chosen, Var* other) {
  return builder.Apply(Elemwise{Elemwise::Mode::kWhere},
                       {condition, chosen, other});
}

// What the entries of a STRIDED_SLICE do, which its masks alone decide.
struct StridedEntries {
  // Of those that cut an axis: which entry each is, its axis and its step, and
  // whether it starts or stops at the axis's end, or takes one index.
  Dims entries, axes, steps, starts_at_end, stops_at_end, takes_one;
  Dims dropped_axes;  // Of the input.
  Dims new_axes;      // Of the result.
};

absl::StatusOr<StridedEntries> ReadEntries(
    const tflite::StridedSliceOptions& options, DimsView strides,
    int64_t rank) {
  const auto has = [](int32_t mask, int64_t i) { return (mask >> i & 1) != 0; };
  const int64_t count = std::ssize(strides);
  int64_t cuts = 0;
  int64_t ellipses = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (has(options.ellipsis_mask(), i)) {
      ++ellipses;
    } else if (!has(options.new_axis_mask(), i)) {
      ++cuts;
    }
  }
  if (cuts > rank || ellipses > 1) {
    return Invalid("it cuts ", cuts, " of ", rank, " axes, with ", ellipses,
                   " ellipses");
  }
  StridedEntries read;
  int64_t axis = 0;
  int64_t result_axis = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (has(options.ellipsis_mask(), i)) {
      axis += rank - cuts;
      result_axis += rank - cuts;
      continue;
    }
    if (has(options.new_axis_mask(), i)) {
      read.new_axes.push_back(result_axis++);
      continue;
    }
    const bool takes_one = has(options.shrink_axis_mask(), i);
    if (takes_one) read.dropped_axes.push_back(axis);
    result_axis += takes_one ? 0 : 1;
    read.entries.push_back(i);
    read.axes.push_back(axis++);
    read.steps.push_back(takes_one ? 1 : strides[i]);
    read.starts_at_end.push_back(has(options.begin_mask(), i) ? 1 : 0);
    read.stops_at_end.push_back(has(options.end_mask(), i) ? 1 : 0);
    read.takes_one.push_back(takes_one ? 1 : 0);
  }
  return read;
}

// Bounds may be computed from open sizes, so this is arithmetic in the graph.
Vars BoundsOf(TfliteNode& node, const StridedEntries& read,
              bool ends_are_sizes) {
  GraphBuilder& builder = node.builder();
  const auto list = [&](DimsView values) {
    return Formula(builder, builder.Ints(values));
  };
  const auto of_cuts = [&](int input) {
    return Formula(builder, builder.Apply(Gather{}, {node.ints(input),
                                                     list(read.entries)}));
  };
  const auto where = [&](DimsView flags, Var* chosen, Var* other) {
    if (std::ranges::count(flags, 1) == 0) return other;
    return Choose(builder, list(flags).To(DType::kBool), chosen, other);
  };
  Dims first;
  Dims last;
  for (const int64_t step : read.steps) {
    first.push_back(step > 0 ? 0 : kFarEnd);
    last.push_back(step > 0 ? kFarEnd : -kFarEnd);
  }
  const Formula starts(builder,
                       where(read.starts_at_end, list(first), of_cuts(1)));
  Var* ends = where(read.stops_at_end, list(last),
                    ends_are_sizes ? starts + of_cuts(2) : of_cuts(2));
  if (!read.dropped_axes.empty()) {
    // What follows the index -1 is not 0.
    Var* next = Choose(builder, starts.With(Elemwise::Mode::kEqual, -1.0),
                       list(last), starts + 1.0);
    ends = where(read.takes_one, next, ends);
  }
  return {starts, ends, list(read.axes), list(read.steps)};
}

// Puts the channels first if the input was made so.
absl::StatusOr<int64_t> SplitAxis(TfliteNode& node, int axis_input, int input) {
  TARN_ASSIGN_OR_RETURN(const int64_t axis,
                        node.KnownInt(axis_input, "the axis"));
  node.FollowInputOrder();
  return node.Axis(axis, node.rank(input));
}

}  // namespace

absl::StatusOr<Vars> ImportReverse(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const Dims axes, node.KnownInts(1, "the axes"));
  GraphBuilder& builder = node.builder();
  const auto each = [&](int64_t value) {
    return builder.Ints(Dims(axes.size(), value));
  };
  return builder.ApplyAll(Slice{}, {node.stored(0), each(-1), each(-kFarEnd),
                                    builder.Ints(axes), each(-1)});
}

// A size of -1 takes the rest.
absl::StatusOr<Vars> ImportSlice(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const Formula starts(builder, node.ints(1));
  const Formula sizes(builder, node.ints(2));
  Var* ends = Choose(builder, sizes.With(Elemwise::Mode::kLess, 0.0),
                     builder.Ints({kFarEnd}), starts + sizes);
  return builder.ApplyAll(Slice{}, {node.stored(0), starts, ends});
}

absl::StatusOr<Vars> ImportStridedSlice(TfliteNode& node) {
  const auto& options = node.options<tflite::StridedSliceOptions>();
  TARN_ASSIGN_OR_RETURN(const Dims strides, node.KnownInts(3, "the strides"));
  TARN_ASSIGN_OR_RETURN(const StridedEntries read,
                        ReadEntries(options, strides, node.rank(0)));
  GraphBuilder& builder = node.builder();
  Var* y = node.stored(0);
  if (!read.axes.empty()) {
    Vars inputs = BoundsOf(node, read, options.offset());
    inputs.insert(inputs.begin(), y);
    y = builder.Apply(Slice{}, inputs);
  }
  if (!read.dropped_axes.empty()) {
    y = builder.Apply(Squeeze{}, {y, builder.Ints(read.dropped_axes)});
  }
  if (read.new_axes.empty()) return Vars{y};
  return builder.ApplyAll(Unsqueeze{}, {y, builder.Ints(read.new_axes)});
}

absl::StatusOr<Vars> ImportSplit(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const int64_t axis, SplitAxis(node, 0, 1));
  return node.builder().ApplyAll(Split{axis, node.output_count()},
                                 {node.stored(1)});
}

// A size of -1 takes what the others leave.
absl::StatusOr<Vars> ImportSplitV(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const int64_t axis, SplitAxis(node, 2, 0));
  GraphBuilder& builder = node.builder();
  Var* x = node.stored(0);
  const Formula sizes(builder, node.ints(1));
  const Formula rest = Formula(builder, x).Then(Shape{axis, axis + 1}) -
                       sizes.Then(Reduce{}) - 1.0;
  return builder.ApplyAll(
      Split{axis, node.output_count()},
      {x,
       Choose(builder, sizes.With(Elemwise::Mode::kEqual, -1.0), rest, sizes)});
}

absl::StatusOr<Vars> ImportUnpack(TfliteNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t axis = node.options<tflite::UnpackOptions>().axis();
  TARN_ASSIGN_OR_RETURN(
      Vars parts,
      builder.ApplyAll(Split{axis, node.output_count()}, {node.stored(0)}));
  Var* axes = builder.Ints({axis});
  for (Var*& part : parts) part = builder.Apply(Squeeze{}, {part, axes});
  return parts;
}

}  // namespace tarn
