#include "ops/resampling/resize_axis.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/resampling/filter.h"

namespace tarn {
namespace {

// Tables of taps hold 32-bit indices.
constexpr int64_t kMaxSize = 1 << 30;

absl::Status SetLength(double length, double rounded, ResizeAxis& axis) {
  if (!(rounded >= 0 && rounded <= kMaxSize) || axis.input > kMaxSize ||
      (axis.input == 0 && rounded > 0)) {
    return Invalid("cannot resize an axis from ", axis.input, " to ", length,
                   "; sizes must be from 1 to ", kMaxSize);
  }
  axis.length = length;
  axis.output = static_cast<int64_t>(rounded);
  return absl::OkStatus();
}

absl::Status ApplyScale(float scale, ResizeAxis& axis) {
  if (!(scale > 0)) return Invalid("a scale must be above 0, not ", scale);
  if (scale == 1) return absl::OkStatus();
  axis.output = kOpenDim;
  if (IsOpen(axis.input)) return absl::OkStatus();
  // Rounded as a float, 10 times 0.7f is the 7 that was meant.
  const double length = static_cast<double>(axis.input) * scale;
  const double meant = length < (1 << 24) ? static_cast<float>(length) : length;
  return SetLength(meant == std::floor(meant) ? meant : length,
                   std::floor(meant), axis);
}

absl::Status ApplySize(int64_t size, ResizeAxis& axis) {
  axis.output = size;
  if (IsOpen(size) || IsOpen(axis.input) || size == axis.input) {
    return absl::OkStatus();
  }
  return SetLength(static_cast<double>(size), static_cast<double>(size), axis);
}

// Gives all listed axes the one scale that fits or covers `box`.
absl::Status ApplyBox(bool fit, DimsView listed, const int64_t* box,
                      ResizeAxes& axes) {
  double scale = fit ? INFINITY : 0;
  bool known = true;
  for (size_t i = 0; i < listed.size(); ++i) {
    ResizeAxis& axis = axes[listed[i]];
    TARN_RETURN_IF_ERROR(CheckShape({box[i]}));
    known &= !IsOpen(box[i]) && !IsOpen(axis.input);
    axis.output = kOpenDim;
    const double own =
        static_cast<double>(box[i]) / static_cast<double>(axis.input);
    scale = fit ? std::min(scale, own) : std::max(scale, own);
  }
  for (size_t i = 0; known && i < listed.size(); ++i) {
    ResizeAxis& axis = axes[listed[i]];
    const double length = scale * static_cast<double>(axis.input);
    TARN_RETURN_IF_ERROR(SetLength(length, std::floor(length + 0.5), axis));
  }
  return absl::OkStatus();
}

// A scale a little above 1 leaves the size of an axis as it is. ONNX's text
// still resamples it, but in these cases PyTorch and ONNX Runtime both do not.
void DropIdleScales(const Resize& op, ResizeAxes& axes) {
  if (op.coordinates == Resize::Coordinates::kCrop ||
      op.coordinates == Resize::Coordinates::kHalfPixelSymmetric) {
    return;
  }
  const auto stays = [](const ResizeAxis& a) { return a.output == a.input; };
  const bool copies = op.interpolation != Interpolation::kCubic &&
                      std::ranges::all_of(axes, stays);
  if (!copies && !op.antialias) return;
  for (ResizeAxis& axis : axes) {
    if (stays(axis)) axis.length = static_cast<double>(axis.input);
  }
}

double Nearest(Resize::Rounding rounding, bool shrinks, double coordinate) {
  // A scale is a float: errors below its precision must not change the pick.
  const double x =
      coordinate < (1 << 22) ? static_cast<float>(coordinate) : coordinate;
  switch (rounding) {
    case Resize::Rounding::kHalfDown:
      return std::ceil(x - 0.5);
    case Resize::Rounding::kHalfUp:
      return std::floor(x + 0.5);
    case Resize::Rounding::kDown:
      return std::floor(x);
    case Resize::Rounding::kUp:
      return std::ceil(x);
    case Resize::Rounding::kUpIfShrinking:
      break;
  }
  return shrinks ? std::ceil(x) : std::floor(x);
}

// How many times wider than usual the filter is.
double Spread(const Resize& op, const ResizeAxis& axis) {
  return op.antialias
             ? std::max(1.0, static_cast<double>(axis.input) / axis.length)
             : 1;
}

}  // namespace

double ResizeAxis::Coordinate(const Resize& op, int64_t i) const {
  const auto x = static_cast<double>(i);
  const auto size = static_cast<double>(input);
  const auto gaps = static_cast<double>(output - 1);
  const double centre = (x + 0.5) * size / length;
  switch (op.coordinates) {
    case Resize::Coordinates::kHalfPixel:
      return centre - 0.5;
    case Resize::Coordinates::kHalfPixelSymmetric:
      return centre - 0.5 +
             size / 2 * (1 - static_cast<double>(output) / length);
    case Resize::Coordinates::kHalfPixelOrFirst:
      return output > 1 ? centre - 0.5 : 0;
    case Resize::Coordinates::kHalfPixelUnshifted:
      return centre;
    case Resize::Coordinates::kAlignCorners:
      return output > 1 ? x * (size - 1) / gaps : 0;
    case Resize::Coordinates::kAsymmetric:
      return x * size / length;
    case Resize::Coordinates::kCrop:
      break;
  }
  if (output <= 1) return (start + end) / 2 * (size - 1);
  return start * (size - 1) + x * (end - start) * (size - 1) / gaps;
}

int64_t ResizeAxis::TapCount(const Resize& op) const {
  if (op.interpolation == Interpolation::kNearest || !is_resized()) return 1;
  const double reach = Filter{op.interpolation}.radius() * Spread(op, *this);
  return 2 * static_cast<int64_t>(std::ceil(reach));
}

void ResizeAxis::FillTaps(const Resize& op, int32_t* index,
                          float* weight) const {
  const Filter filter{op.interpolation, op.cubic_a};
  const int64_t taps = TapCount(op);
  const double spread = Spread(op, *this);
  const auto last = static_cast<double>(input - 1);
  for (int64_t i = 0; i < output; ++i) {
    const double x = is_resized() ? Coordinate(op, i) : static_cast<double>(i);
    if (taps == 1) {
      const double pick = Nearest(op.rounding, output < input, x);
      index[i] = static_cast<int32_t>(std::clamp(pick, 0.0, last));
      continue;
    }
    const double first = std::floor(x) + 1 - static_cast<double>(taps) / 2;
    double total = 0;
    for (int64_t t = 0; t < taps; ++t) {
      const double tap = first + static_cast<double>(t);
      const double inside = std::clamp(tap, 0.0, last);
      const bool dropped = op.exclude_outside && inside != tap;
      index[t * output + i] = static_cast<int32_t>(inside);
      total += weight[t * output + i] =
          dropped ? 0 : static_cast<float>(filter.Weight((tap - x) / spread));
    }
    if (total == 0 || (spread == 1 && !op.exclude_outside)) continue;
    for (int64_t t = 0; t < taps; ++t) {
      weight[t * output + i] /= static_cast<float>(total);
    }
  }
}

absl::StatusOr<ResizeAxes> ResolveResize(
    const Resize& op, DimsView dims, absl::Span<const TensorView> operands) {
  const int64_t rank = std::ssize(dims);
  TARN_ASSIGN_OR_RETURN(
      const Dims listed,
      NormalizeAxes(op.axes.empty() ? FirstAxes(rank) : op.axes, rank));
  ResizeAxes axes;
  for (const int64_t dim : dims) {
    axes.push_back({dim, dim, static_cast<double>(dim)});
  }

  const TensorView& target = operands[0];
  const bool keeps_aspect =
      target.dtype == DType::kI64 && op.aspect != Resize::Aspect::kStretch;
  if (keeps_aspect) {
    TARN_RETURN_IF_ERROR(ApplyBox(op.aspect == Resize::Aspect::kFit, listed,
                                  target.as<int64_t>(), axes));
  }
  for (size_t i = 0; i < listed.size(); ++i) {
    ResizeAxis& axis = axes[listed[i]];
    if (target.dtype == DType::kF32) {
      TARN_RETURN_IF_ERROR(ApplyScale(target.as<float>()[i], axis));
    } else if (!keeps_aspect) {
      TARN_RETURN_IF_ERROR(ApplySize(target.as<int64_t>()[i], axis));
    }
    if (operands.size() < 2) continue;
    axis.start = operands[1].as<float>()[i];
    axis.end = operands[1].as<float>()[listed.size() + i];
    if (!std::isfinite(axis.start + axis.end) || axis.input > kMaxSize) {
      return Invalid("cannot crop an axis of ", axis.input, " from ",
                     axis.start, " to ", axis.end);
    }
  }
  DropIdleScales(op, axes);
  return axes;
}

absl::StatusOr<ResizeAxes> ResolveResize(const Resize& op, Descs inputs) {
  absl::InlinedVector<Tensor, 2> aligned;
  absl::InlinedVector<TensorView, 2> operands;
  for (const TensorDesc& input : inputs.subspan(1)) {
    const Tensor& known = input.value ? *input.value : *input.partial_value;
    TARN_ASSIGN_OR_RETURN(aligned.emplace_back(), known.Aligned());
    operands.push_back(aligned.back().view());
  }
  return ResolveResize(op, *inputs[0].shape, operands);
}

}  // namespace tarn
