#include "ops/movement/regroup.h"

#include <optional>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/composite/expansion.h"
#include "ops/movement/copying.h"
#include "ops/movement/reshape.h"
#include "ops/movement/reshaped.h"

namespace tarn {
namespace {

// The axes of an input: those that stay on either side, and those between.
struct Parts {
  Dims before;
  std::optional<Dims> regrouped;
  Dims after;
};

// A place between two axes, counted from the front.
absl::StatusOr<int64_t> Boundary(int64_t axis, int64_t rank) {
  if (axis == rank) return rank;
  return NormalizeAxis(axis, rank);
}

// Nothing while the number of axes that stay is unknown.
absl::StatusOr<std::optional<Parts>> PartsOf(const Regroup& op,
                                             const std::optional<Dims>& shape) {
  const int64_t rank = shape ? std::ssize(*shape) : kMaxRank;
  TARN_ASSIGN_OR_RETURN(const int64_t first, Boundary(op.first, rank));
  TARN_ASSIGN_OR_RETURN(
      const int64_t last,
      Boundary(op.last == Regroup::kEnd ? rank : op.last, rank));
  if (!shape) {
    if (op.first < 0 || (op.last >= 0 && last < rank)) return std::nullopt;
    return Parts{Dims(first, kOpenDim), std::nullopt,
                 Dims(rank - last, kOpenDim)};
  }
  if (first > last) {
    return Invalid("axis ", op.first, " of ", ToString(*shape),
                   " comes after axis ", op.last);
  }
  const auto at = [&](int64_t axis) { return shape->begin() + axis; };
  return Parts{Dims(at(0), at(first)), Dims(at(first), at(last)),
               Dims(at(last), at(rank))};
}

}  // namespace

absl::StatusOr<Inferred> Regroup::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  TARN_ASSIGN_OR_RETURN(const std::optional<Parts> parts,
                        PartsOf(*this, inputs[0].shape));
  if (!parts) return CopiedFromFirst(inputs, std::nullopt);
  const Tensor target = Tensor::Borrow(
      TensorView::Plain(DType::kI64, {std::ssize(sizes)}, sizes.data()));
  TARN_ASSIGN_OR_RETURN(
      const Inferred alone,
      Reshape{.allow_zero = true}.InferOutputAttrsFallible(
          {{inputs[0].dtype, parts->regrouped}, TensorDesc::Of(target)}));
  const Dims& middle = *alone.outputs[0].shape;
  Dims dims = parts->before;
  dims.insert(dims.end(), middle.begin(), middle.end());
  dims.insert(dims.end(), parts->after.begin(), parts->after.end());
  return CopiedFromFirst(inputs, dims);
}

absl::StatusOr<Vars> Regroup::ApplyOnVarNode(GraphBuilder& builder,
                                             VarsView inputs) const {
  TARN_ASSIGN_OR_RETURN(const Inferred inferred, InferOnVars(*this, inputs));
  if (!inferred.validated) return builder.AddNode(*this, inputs);
  return Vars{Reshaped(builder, inputs[0], *inferred.outputs[0].shape)};
}

absl::Status Regroup::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyInOrder(args);
}

}  // namespace tarn
