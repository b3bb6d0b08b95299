#include "engine/compiler/plan_limits.h"

#include <algorithm>

#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

double Elements(const Var* var, const Bounds& bounds) {
  return static_cast<double>(ElementCount(*bounds.Largest(var).shape));
}

absl::Status CheckTensor(const Var* var, const Bounds& bounds,
                         const Limits& limits) {
  const double bytes =
      Elements(var, bounds) * static_cast<double>(SizeOf(var->desc.dtype));
  if (bytes <= static_cast<double>(limits.max_plan_bytes)) {
    return absl::OkStatus();
  }
  std::string what = absl::StrCat("tensor ", Quote(var->name), ", ",
                                  ToString(bounds.Largest(var)), ",");
  if (!var->desc.is_static() && !IsStatic(bounds.ShapeOf(var).open)) {
    const BoundedShape& shape = bounds.ShapeOf(var);
    const auto axis =
        std::ranges::find_if(shape.open, IsOpen) - shape.open.begin();
    absl::StrAppend(&what, " bounded by ", shape.source,
                    " (max_dims can lower ", Quote(shape.NameOfBound(axis)),
                    "),");
  }
  return CheckPlanBytes(what, bytes, limits);
}

// Checks a node's outputs, and gives its work: at least one operation for each
// element that it reads or writes, in its scratch too.
absl::StatusOr<double> CheckNode(const Node& node, const Bounds& bounds,
                                 const Limits& limits) {
  double read = 0;
  for (const Var* input : node.inputs) read += Elements(input, bounds);
  double written = 0;
  for (const Var* output : node.outputs) {
    TARN_RETURN_IF_ERROR(CheckTensor(output, bounds, limits));
    written += Elements(output, bounds);
  }
  TARN_ASSIGN_OR_RETURN(
      const Inferred inferred,
      node.op.InferOutputAttrsFallible(bounds.IsConsistent(node)
                                           ? bounds.LargestInputs(node)
                                           : node.InputDescs()));
  if (written == 0) return 0;  // It will not run.
  const double scratch =
      static_cast<double>(inferred.scratch_size.Total(1)) / sizeof(float);
  return std::max({inferred.flops, read, written, scratch});
}

}  // namespace

absl::Status CheckPlanBytes(absl::string_view what, double bytes,
                            const Limits& limits) {
  if (bytes <= static_cast<double>(limits.max_plan_bytes)) {
    return absl::OkStatus();
  }
  return PastLimit("max_plan_bytes", what, " would take ", bytes,
                   " bytes of memory, which is more than ",
                   limits.max_plan_bytes);
}

absl::Status CheckWithinLimits(const Graph& graph, const Bounds& bounds) {
  const Limits& limits = graph.limits();
  for (const Var* input : graph.inputs()) {
    TARN_RETURN_IF_ERROR(CheckTensor(input, bounds, limits));
  }
  double flops = 0;
  for (const Node& node : graph.nodes()) {
    const absl::StatusOr<double> work = CheckNode(node, bounds, limits);
    if (!work.ok()) return WithContext(work.status(), Describe(node.origin));
    flops += *work;
    if (flops > static_cast<double>(limits.max_plan_flops)) {
      return PastLimit(
          "max_plan_flops", Describe(node.origin), ": a run would take ", flops,
          " operations up to here, which is more than ", limits.max_plan_flops);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
