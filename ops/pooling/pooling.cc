#include "ops/pooling/pooling.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "ops/pooling/checks.h"
#include "ops/pooling/problem.h"
#include "ops/pooling/scalar_pool.h"

namespace tarn {
namespace {

constexpr const char* kModeNames[] = {"max", "average", "average_exclude_pad",
                                      "lp", "signed_lp"};

absl::Status CheckStrictLimits(const Pooling& op, const WindowAxes& axes) {
  const bool is_3d_average = axes.size() == 3 && op.mode != Pooling::Mode::kMax;
  for (const WindowAxis& axis : axes) {
    const int64_t pad = std::max(axis.pad_begin, axis.pad_end);
    if (op.padding == Padding::kExplicit && pad > axis.window / 2) {
      return Invalid("a strict pool pads by at most half its window, but pads ",
                     ToString(op.pads), " go with window ",
                     ToString(op.window));
    }
    if (is_3d_average && !IsOpen(axis.input) && axis.window > axis.input) {
      return Invalid(
          "the window of a strict 3-D average must fit the unpadded "
          "input, but ",
          axis.window, " exceeds ", axis.input);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void Pooling::Fields(FieldVisitor& visit) {
  visit("mode", mode, kModeNames);
  visit("window", window);
  visit("strides", strides);
  visit("dilations", dilations);
  visit("pads", pads);
  visit("padding", padding, kPaddingNames);
  visit("ceil_mode", ceil_mode);
  // Stored as a list of at most one value.
  Dims divisors(divisor_override ? 1 : 0, divisor_override.value_or(0));
  visit("divisor_override", divisors);
  divisor_override =
      divisors.empty() ? std::nullopt : std::optional(divisors[0]);
  visit("zero_point", zero_point);
  visit("p", p);
  visit("strict", strict);
  visit("spatial_rank", spatial_rank);
  visit("format", format, kPoolFormatNames);
  visit("indices", indices, kPoolIndicesNames);
}

absl::StatusOr<Inferred> Pooling::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(pooling::CheckModeAndInput(*this, x));
  if (!IsStatic(window)) {
    return Invalid("the window must be at least 1, not [",
                   absl::StrJoin(window, ","), "]");
  }
  std::optional<Dims> sizes = pooling::SpatialSizes(*this, x);
  if (!sizes) return Inferred::From(inputs, pooling::Outputs(*this, x, {}));

  TARN_ASSIGN_OR_RETURN(const WindowAxes axes,
                        pooling::WindowsOf(*this, *sizes));
  if (strict) TARN_RETURN_IF_ERROR(CheckStrictLimits(*this, axes));
  std::ranges::transform(axes, sizes->begin(), &WindowAxis::output);
  Inferred inferred =
      Inferred::From(inputs, pooling::Outputs(*this, x, *sizes));
  if (x.shape) {
    TARN_RETURN_IF_ERROR(
        CheckWindowFits(axes, *x.shape, *inferred.outputs[0].shape));
  }
  if (inferred.validated) {
    inferred.flops = pooling::Flops(pooling::ProblemOf(*this, *x.shape));
  }
  return inferred;
}

absl::Status Pooling::ApplyOnPhysicalTensor(const RunArgs& args) const {
  pooling::ScalarPool(pooling::ProblemOf(*this, args.inputs[0].dims), args);
  return absl::OkStatus();
}

}  // namespace tarn
