// A Split into many parts, whose sizes are known only in the run, becomes a
// tree of narrow ones: inference allocates for more outputs than a DescList
// holds in place, and a run must not.

#include <algorithm>
#include <cstdint>

#include "ops/elementwise/formula.h"
#include "ops/movement/concat.h"
#include "ops/movement/int_list.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/reduction/reduce.h"
#include "ops/rewrites/movement/rewrites.h"

namespace tarn {
namespace {

// As an i64 vector.
Formula SizesOfParts(const Node& node, const Split& op, Rewriter& builder) {
  if (node.inputs.size() > 1)
    return Formula(builder, node.inputs[1]).To(DType::kI64);
  Var* x = node.inputs[0];
  const int axis = FromFront(op.axis, std::ssize(*x->desc.shape));
  const Formula total = Formula(builder, x).Then(Shape{axis, axis + 1});
  const Formula each =
      (total + builder.Ints({op.parts - 1})) / builder.Ints({op.parts});
  return (total - each * builder.Ints(FirstAxes(op.parts)))
      .Then(Elemwise::Mode::kRelu)
      .With(Elemwise::Mode::kMin, each);
}

Vars NarrowSplit(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Split>();
  if (op == nullptr || node.validated || op->parts <= DescList::kInPlace ||
      !node.inputs[0]->desc.shape) {
    return {};
  }
  const Formula sizes = SizesOfParts(node, *op, builder);
  const int64_t in_group = CeilDiv(op->parts, DescList::kInPlace);
  Vars lists;
  Vars totals;
  for (int64_t first = 0; first < op->parts; first += in_group) {
    lists.push_back(builder.Apply(Slice{}, {sizes, builder.Ints({first}),
                                            builder.Ints({first + in_group})}));
    totals.push_back(builder.Apply(
        Reduce{.mode = Reduce::Mode::kSum, .axes = {0}, .keep_dims = true},
        {lists.back()}));
  }
  const auto split = [&](Var* x, int64_t parts, Var* by) {
    return builder.ApplyAll(Split{op->axis, parts}, {x, by}).value_or(Vars{});
  };
  const Vars groups =
      split(node.inputs[0], std::ssize(lists), builder.Apply(Concat{}, totals));
  Vars parts;
  for (int64_t i = 0; i < std::ssize(groups); ++i) {
    const Vars some = split(
        groups[i], std::min(in_group, op->parts - i * in_group), lists[i]);
    parts.insert(parts.end(), some.begin(), some.end());
  }
  return std::ssize(parts) == op->parts ? parts : Vars{};
}

}  // namespace

constexpr Rewrite kNarrowSplit = {"narrow_split", Stage::kFuse, NarrowSplit,
                                  /*takes_open_sizes=*/true};

}  // namespace tarn
