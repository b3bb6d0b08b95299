#include "ops/reduction/reduce.h"

#include <algorithm>
#include <numeric>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/reduction/reduce_loops.h"

namespace tarn {
namespace {

absl::Status CheckElements(Reduce::Mode mode, const TensorDesc& x) {
  using enum Reduce::Mode;
  if (x.dtype != DType::kBool || mode == kMax || mode == kMin) {
    return absl::OkStatus();
  }
  return Invalid(Reduce::kModeNames[static_cast<int>(mode)],
                 " takes numbers, not ", ToString(x));
}

absl::StatusOr<Reduce> WithAxes(Reduce op, const Tensor& axes) {
  TARN_ASSIGN_OR_RETURN(op.axes, axes.ToInts());
  return op;
}

}  // namespace

absl::StatusOr<Dims> Reduce::ReducedAxes(int rank) const {
  Dims result;
  if (axes.empty() && empty_means_all) {
    result.resize(rank);
    std::iota(result.begin(), result.end(), 0);
  }
  for (const int64_t axis : axes) {
    TARN_ASSIGN_OR_RETURN(const int index, NormalizeAxis(axis, rank));
    const auto place = std::lower_bound(result.begin(), result.end(), index);
    if (place == result.end() || *place != index) result.insert(place, index);
  }
  return result;
}

absl::StatusOr<Inferred> Reduce::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1, axes.empty() ? 2 : 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckElements(mode, x));
  TensorDesc output{x.dtype};

  Reduce op = *this;
  if (inputs.size() == 2) {
    TARN_RETURN_IF_ERROR(CheckDType("the axes", inputs[1], {DType::kI64}));
    TARN_RETURN_IF_ERROR(CheckRank("the axes", inputs[1], 0, 1));
    if (!inputs[1].value) {
      if (keep_dims && x.shape) output.shape = Dims(x.shape->size(), kOpenDim);
      return Inferred::Awaiting({1}, {output});
    }
    TARN_ASSIGN_OR_RETURN(op, WithAxes(op, *inputs[1].value));
  }
  if (op.axes.size() > kMaxRank) {
    return Invalid("at most ", kMaxRank, " axes can be reduced, not ",
                   op.axes.size());
  }
  if (!x.shape) return Inferred::From(inputs, {output});

  TARN_ASSIGN_OR_RETURN(const Dims reduced, op.ReducedAxes(x.shape->size()));
  Dims& shape = output.shape.emplace();
  for (int axis = 0; axis < std::ssize(*x.shape); ++axis) {
    if (!std::binary_search(reduced.begin(), reduced.end(), axis)) {
      shape.push_back((*x.shape)[axis]);
    } else if (keep_dims) {
      shape.push_back(1);
    }
  }
  Inferred inferred = Inferred::From(inputs, {output});
  if (inferred.validated) {
    inferred.flops = static_cast<double>(ElementCount(*x.shape));
  }
  return inferred;
}

absl::StatusOr<Vars> Reduce::ApplyOnVarNode(GraphBuilder& builder,
                                            VarsView inputs) const {
  if (inputs.size() != 2 || !axes.empty() || !inputs[1]->desc.value) {
    return builder.AddNode(*this, inputs);
  }
  TARN_ASSIGN_OR_RETURN(const Reduce op,
                        WithAxes(*this, *inputs[1]->desc.value));
  return builder.AddNode(op, inputs.first(1));
}

// Takes any strides, so that the kernel can call it too.
absl::Status Reduce::ApplyOnPhysicalTensor(const RunArgs& args) const {
  Reduce op = *this;
  if (args.inputs.size() == 2) {
    const int64_t* given = args.inputs[1].as<int64_t>();
    op.axes.assign(given, given + args.inputs[1].size());
  }
  TARN_ASSIGN_OR_RETURN(const Dims reduced,
                        op.ReducedAxes(args.inputs[0].rank()));
  RunReduce(mode, reduced, args.inputs[0], args.outputs[0], args.threads);
  return absl::OkStatus();
}

}  // namespace tarn
