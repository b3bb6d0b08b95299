// What the importer asks for where it unfolds loops and sequences. A stack is a
// tensor whose first axis counts its items.

#include "ops/control/onnx.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/int_list.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportOneElement(OnnxNode& node) {
  Var* x = node.input(0);
  if (x->desc.shape == Dims()) return Vars{x};
  return node.builder().ApplyAll(Reshape{}, {x, node.builder().Ints({})});
}

// Items side by side along a new axis.
absl::StatusOr<Vars> ImportStack(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t axis = node.Int("axis", 0);
  Vars parts;
  for (Var* item : node.inputs()) {
    parts.push_back(builder.Apply(Unsqueeze{}, {item, builder.Ints({axis})}));
  }
  return builder.ApplyAll(Concat{axis}, parts);
}

absl::StatusOr<Vars> ImportLength(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* axis =
      builder.Scalar(DType::kI64, static_cast<double>(node.Int("axis", 0)));
  return builder.ApplyAll(Gather{},
                          {builder.Apply(Shape{}, {node.input(0)}), axis});
}

// Item i along an axis, perhaps counted from its end.
absl::StatusOr<Vars> ImportItem(OnnxNode& node) {
  Formula index(node.builder(), node.input(1));
  if (node.Int("reverse", 0) != 0)
    index = index.Then(Elemwise::Mode::kNeg) - 1.0;
  return node.builder().ApplyAll(Gather{node.Int("axis", 0)},
                                 {node.input(0), index});
}

// Moves the first axis of a stack to `axis`, and perhaps merges it with the
// next one there.
absl::StatusOr<Vars> ImportArrangeStack(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* stack = node.input(0);
  if (node.Int("reverse", 0) != 0) {
    Var* last = builder.Ints({-1});
    stack = builder.Apply(Slice{}, {stack, last, builder.Ints({INT64_MIN}),
                                    builder.Ints({0}), last});
  }
  const bool merges = node.Int("merges", 0) != 0;
  int64_t axis = node.Int("axis", 0);
  if (axis != 0) {
    if (!stack->desc.shape)
      return Unsupported("the rank of its items must be known on loading");
    Dims perm = FirstAxes(std::ssize(*stack->desc.shape));
    TARN_ASSIGN_OR_RETURN(
        axis, NormalizeAxis(axis, std::ssize(perm) - (merges ? 1 : 0)));
    std::rotate(perm.begin(), perm.begin() + 1, perm.begin() + axis + 1);
    stack = builder.Apply(Transpose{perm}, {stack});
  }
  return Vars{
      merges ? builder.Apply(Regroup{.first = axis, .last = axis + 2}, {stack})
             : stack};
}

// The stack of x's slices along an axis.
absl::StatusOr<Vars> ImportSlices(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  if (!x->desc.shape)
    return Unsupported("the rank of its input must be known on loading");
  Dims perm = FirstAxes(std::ssize(*x->desc.shape));
  TARN_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis(node.Int("axis", 0), std::ssize(perm)));
  std::rotate(perm.begin(), perm.begin() + axis, perm.begin() + axis + 1);
  Var* stack = builder.Apply(Transpose{perm}, {x});
  if (node.Int("keepdims", 1) == 0) return Vars{stack};
  return builder.ApplyAll(Unsqueeze{}, {stack, builder.Ints({axis + 1})});
}

constexpr OnnxMapping kControlMappings[] = {
    {"ArrangeStack", 1, 1, ImportArrangeStack, kTarnOnnxDomain},
    {"Item", 2, 2, ImportItem, kTarnOnnxDomain},
    {"Length", 1, 1, ImportLength, kTarnOnnxDomain},
    {"OneElement", 1, 1, ImportOneElement, kTarnOnnxDomain},
    {"Slices", 1, 1, ImportSlices, kTarnOnnxDomain},
    {"Stack", 1, INT32_MAX, ImportStack, kTarnOnnxDomain},
};

}  // namespace

absl::Span<const OnnxMapping> ControlOnnxMappings() { return kControlMappings; }

}  // namespace tarn
