#include "tests/ops/pooling/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Mode = Pooling::Mode;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// One window along one axis.
struct Line {
  std::vector<int64_t> inside;  // The positions of the taps inside the input.
  int64_t padded = 0;           // How many lie inside the padded input.
  int64_t size = 0;
};
using Lines = std::vector<Line>;

int64_t ValueFor(const Dims& values, size_t axis, int64_t fallback) {
  if (values.empty()) return fallback;
  return values.size() == 1 ? values[0] : values[axis];
}

Lines SlidingLines(const Pooling& op, size_t axis, int64_t input) {
  const int64_t window = ValueFor(op.window, axis, 0);
  const int64_t stride = ValueFor(op.strides, axis, window);
  const int64_t dilation = ValueFor(op.dilations, axis, 1);
  const int64_t span = dilation * (window - 1) + 1;
  int64_t left = ValueFor(op.pads, axis, 0);
  int64_t right = std::ssize(op.pads) == 2 * op.spatial_rank
                      ? op.pads[op.spatial_rank + axis]
                      : left;
  const double room = static_cast<double>(input + left + right - span) / stride;
  const bool ceil = op.ceil_mode && op.padding == Padding::kExplicit;
  auto outputs =
      static_cast<int64_t>(ceil ? std::ceil(room) : std::floor(room)) + 1;
  if (ceil && (outputs - 1) * stride >= input + left) --outputs;
  if (op.padding != Padding::kExplicit && op.padding != Padding::kValid) {
    outputs = (input + stride - 1) / stride;
    int64_t total = std::max<int64_t>(0, (outputs - 1) * stride + span - input);
    if (op.padding == Padding::kSameTorch) {
      total = span - 1;
      if (total % 2 == 1 && stride > 2 && input % stride > 1) --total;
    }
    left = (total + (op.padding == Padding::kSameLower ? 1 : 0)) / 2;
    right = total - left;
  }
  Lines lines;
  for (int64_t out = 0; out < outputs; ++out) {
    Line& line = lines.emplace_back(Line{.size = window});
    for (int64_t tap = 0; tap < window; ++tap) {
      const int64_t at = out * stride - left + tap * dilation;
      if (at >= 0 && at < input) line.inside.push_back(at);
      if (at < input + right) ++line.padded;
    }
  }
  return lines;
}

Lines AdaptiveLines(const AdaptivePooling& op, size_t axis, int64_t input) {
  int64_t outputs = ValueFor(op.output_size, axis, 0);
  if (outputs == -1) outputs = input;
  const bool exact = op.rule == AdaptivePooling::Rule::kExact;
  Lines lines;
  for (int64_t out = 0; out < outputs && (exact || outputs <= input); ++out) {
    const int64_t begin =
        exact ? out * input / outputs : out * (input / outputs);
    const int64_t end = exact
                            ? ((out + 1) * input + outputs - 1) / outputs
                            : begin + input - (outputs - 1) * (input / outputs);
    Line& line = lines.emplace_back();
    for (int64_t at = begin; at < end; ++at) line.inside.push_back(at);
  }
  return lines;
}

// An element of the input, by the three ways to number it.
struct Tap {
  int64_t flat;
  int64_t in_plane;
  int64_t column_major;  // Within the plane.
};

double Divisor(const Pooling& op, const std::vector<const Line*>& box) {
  if (op.divisor_override) return static_cast<double>(*op.divisor_override);
  double divisor = 1;
  for (const Line* line : box) {
    if (op.mode == Mode::kAverageExcludePad) divisor *= line->inside.size();
    if (op.mode == Mode::kAverage) divisor *= line->padded;
    if (op.mode == Mode::kSignedLp) divisor *= 1.0 * line->padded / line->size;
  }
  return divisor;
}

double Average(const Pooling& op, const std::vector<double>& x,
               const std::vector<Tap>& taps, double divisor) {
  const bool is_lp = op.mode == Mode::kLp || op.mode == Mode::kSignedLp;
  double sum = 0;
  for (const Tap& tap : taps) {
    const double value =
        op.mode == Mode::kLp ? std::abs(x[tap.flat]) : x[tap.flat];
    sum += is_lp ? std::pow(value, op.p) : value - op.zero_point;
  }
  const double mean = divisor == 0 ? 0 : sum / divisor;
  return is_lp ? std::pow(mean, 1.0 / op.p) : mean;
}

const Tap* Maximum(const std::vector<double>& x, const std::vector<Tap>& taps) {
  const Tap* best = nullptr;
  for (const Tap& tap : taps) {
    if (!best || std::isnan(x[tap.flat]) || x[tap.flat] > x[best->flat]) {
      best = &tap;
    }
  }
  return best;
}

Tensor ToTensor(DType dtype, DimsView dims, std::vector<double> values,
                int64_t zero_point) {
  const double least = dtype == DType::kI8 ? -128 : 0;
  for (double& value : values) {
    if (IsFloat(dtype)) break;
    value = std::clamp(std::nearbyint(value) + zero_point, least, least + 255);
  }
  return MakeTensor(dtype, dims, values);
}

template <class LinesOf>
std::optional<ReferenceResult> Pool(const Pooling& op, const Tensor& input,
                                    const Tensor* dy, LinesOf lines_of) {
  // The tensor is [outer, spatial..., inner].
  const bool last = op.format == PoolFormat::kChannelsLast;
  const int64_t first_axis = input.rank() - op.spatial_rank - (last ? 1 : 0);
  const int64_t inner = last ? input.dims().back() : 1;
  const DimsView sizes =
      DimsView(input.dims()).subspan(first_axis, op.spatial_rank);
  const int64_t plane = ElementCount(sizes);
  Dims shape = input.dims();
  std::vector<Lines> axes;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    axes.push_back(lines_of(axis, sizes[axis]));
    if (axes.back().empty()) return std::nullopt;
    shape[first_axis + axis] = std::ssize(axes.back());
  }

  const std::vector<double> x = Elements(input);
  std::vector<double> y, indices, dx(x.size());
  for (int64_t i = 0; i < ElementCount(shape); ++i) {
    std::vector<const Line*> box(axes.size());
    int64_t outer = i / inner;
    for (size_t axis = axes.size(); axis-- > 0;
         outer /= std::ssize(axes[axis])) {
      box[axis] = &axes[axis][outer % axes[axis].size()];
    }
    const auto flat = [&](int64_t at) {
      return (outer * plane + at) * inner + i % inner;
    };
    std::vector<Tap> taps = {{}};
    int64_t column_step = 1;
    for (size_t axis = 0; axis < axes.size(); column_step *= sizes[axis++]) {
      std::vector<Tap> longer;
      for (const Tap& tap : taps) {
        for (const int64_t at : box[axis]->inside) {
          const int64_t in_plane = tap.in_plane * sizes[axis] + at;
          longer.push_back(
              {flat(in_plane), in_plane, tap.column_major + at * column_step});
        }
      }
      taps = std::move(longer);
    }

    const double gradient = dy ? dy->DoubleAt(i) : 0;
    if (op.mode != Mode::kMax) {
      const double divisor = Divisor(op, box);
      y.push_back(Average(op, x, taps, divisor));
      for (const Tap& tap : taps) dx[tap.flat] += gradient / divisor;
    } else if (const Tap* best = Maximum(x, taps)) {
      y.push_back(x[best->flat] - op.zero_point);
      indices.push_back(op.indices == PoolIndices::kPlane ? best->in_plane
                        : op.indices == PoolIndices::kTensor
                            ? best->flat
                            : flat(best->column_major));
      dx[best->flat] += gradient;
    } else {
      y.push_back(-kInfinity);
      indices.push_back(-1);
    }
  }

  ReferenceResult result = {{ToTensor(input.dtype(), shape, y, op.zero_point)}};
  if (op.indices != PoolIndices::kNone) {
    result.outputs.push_back(MakeTensor(DType::kI64, shape, indices));
  }
  if (dy) result.dx = MakeTensor(input.dtype(), input.dims(), dx);
  return result;
}

}  // namespace

std::optional<ReferenceResult> Reference(const Pooling& op, const Tensor& x,
                                         const Tensor* dy) {
  return Pool(op, x, dy, [&](size_t axis, int64_t size) {
    return SlidingLines(op, axis, size);
  });
}

std::optional<ReferenceResult> Reference(const AdaptivePooling& op,
                                         const Tensor& x, const Tensor* dy) {
  Pooling options;
  if (op.mode == AdaptivePooling::Mode::kAverage) {
    options.mode = Mode::kAverageExcludePad;
  }
  if (op.mode == AdaptivePooling::Mode::kLp) options.mode = Mode::kLp;
  options.zero_point = op.zero_point;
  options.p = op.p;
  options.spatial_rank = op.spatial_rank;
  options.format = op.format;
  options.indices = op.indices;
  return Pool(options, x, dy, [&](size_t axis, int64_t size) {
    return AdaptiveLines(op, axis, size);
  });
}

}  // namespace tarn::test
