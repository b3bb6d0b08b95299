#include <algorithm>
#include <optional>
#include <vector>

#include "ops/pooling/plane_sums.h"
#include "ops/pooling/problem.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/quantize.h"
#include "ops/resampling/resize.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/integer_product.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// Beyond this, a filter of ones is large, and its sums might wrap around.
constexpr int64_t kMaxAveragedTaps = 1 << 10;

bool IsAverage(const Pooling& op) {
  return op.mode == Pooling::Mode::kAverage ||
         op.mode == Pooling::Mode::kAverageExcludePad;
}

Vars SumPlanes(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Pooling>();
  if (op == nullptr) return {};
  const auto x = Conversion::Dequantizing(node.inputs[0]);
  if (!x) return {};
  const pooling::Problem problem =
      pooling::ProblemOf(*op, *node.inputs[0]->desc.shape);
  const auto pixels = static_cast<double>(problem.input_plane_size());
  if (!problem.IsGlobalAverage() || pixels == 0 ||
      pixels > PlaneSums::kMaxPixels) {
    return {};
  }
  Var* sums = builder.Apply(PlaneSums{problem.roles.spatial_rank(), op->format},
                            {x->input()});
  return {builder.Apply(
      Dequantize{},
      {sums, builder.Scalar(DType::kF32, x->coding.scale / pixels),
       builder.Scalar(DType::kI32,
                      static_cast<double>(x->coding.zero_point) * pixels)})};
}

// The depthwise convolution that has the same windows, if each of those is
// divided by its whole size.
std::optional<Convolution> SameWindows(const pooling::Problem& problem) {
  Convolution window = {.groups = problem.channels};
  Dims ends;
  const int rank = problem.roles.spatial_rank();
  for (const pooling::Axis& axis : absl::MakeSpan(problem.axes).last(rank)) {
    if (axis.counting == pooling::Axis::Counting::kNone ||
        axis.TapsOf(0).divisor != axis.window ||
        axis.TapsOf(axis.output - 1).divisor != axis.window) {
      return std::nullopt;
    }
    window.strides.push_back(axis.stride);
    window.dilations.push_back(axis.dilation);
    window.pads.push_back(axis.pad_begin);
    ends.push_back(std::max<int64_t>(
        0, axis.Extent(axis.output) - axis.pad_begin - axis.input));
  }
  window.pads.insert(window.pads.end(), ends.begin(), ends.end());
  return window;
}

// In floats, which the Quantize then joins.
Var* ConvolveWithOnes(const Pooling& op, const Node& pool, const Conversion& x,
                      GraphBuilder& builder) {
  const Dims& dims = *x.input()->desc.shape;
  const pooling::Problem problem = pooling::ProblemOf(op, dims);
  const int rank = problem.roles.spatial_rank();
  if (op.format != PoolFormat::kChannelsFirst || std::ssize(dims) != rank + 2 ||
      ElementCount(dims) == 0 ||
      std::ranges::max(op.window) > kMaxAveragedTaps) {
    return nullptr;
  }
  Dims filters = {problem.channels, 1};
  for (const pooling::Axis& axis : absl::MakeSpan(problem.axes).last(rank)) {
    filters.push_back(axis.window);
  }
  const int64_t taps = ElementCount(DimsView(filters).subspan(1));
  const std::optional<Convolution> window = SameWindows(problem);
  if (!window || taps > kMaxAveragedTaps || problem.channels > 1 << 16) {
    return nullptr;
  }
  const std::vector<int8_t> ones(problem.channels * taps, 1);
  return IntegerProduct{
      .op = IntegerConvolution{*window},
      .origin = pool.origin,
      .operands = {x.input(),
                   builder.Constant(Tensor::Of<int8_t>(filters, ones)),
                   x.node->inputs[2], builder.Scalar(DType::kI8, 0)},
      .epilogue = {.result = IntegerEpilogue::Result::kFloats},
      .scale = builder.Scalar(DType::kF32,
                              x.coding.scale / static_cast<double>(taps))}
      .Build(builder);
}

// The weights of each output sum to 1, so the scale passes through.
Vars BlendBytes(const Conversion& y, GraphBuilder& builder) {
  const Node& resize = *y.input()->producer;
  const auto x = Conversion::Dequantizing(resize.inputs[0]);
  if (!x || x->coding != y.coding ||
      resize.op.As<Resize>()->coordinates == Resize::Coordinates::kCrop) {
    return {};
  }
  builder.SetOrigin(resize.origin);
  Resize on_bytes = *resize.op.As<Resize>();
  on_bytes.zero_point = y.coding.zero_point;
  return {builder.Apply(on_bytes, {x->input(), resize.inputs[1]})};
}

Vars AverageBytes(const Node& node, Rewriter& builder) {
  const auto y = Conversion::OfQuantize(node);
  if (!y || !y->input()->has_one_use()) return {};
  if (ProducedBy<Resize>(y->input()) != nullptr) return BlendBytes(*y, builder);
  const Pooling* op = ProducedBy<Pooling>(y->input());
  if (op == nullptr || !IsAverage(*op)) return {};
  const Node& pool = *y->input()->producer;
  const auto x = Conversion::Dequantizing(pool.inputs[0]);
  if (!x) return {};
  if (x->coding == y->coding) {
    Pooling on_bytes = *op;
    on_bytes.zero_point = x->coding.zero_point;
    builder.SetOrigin(pool.origin);
    return {builder.Apply(on_bytes, {x->input()})};
  }
  Var* floats = ConvolveWithOnes(*op, pool, *x, builder);
  return floats == nullptr ? Vars{} : Vars{y->ApplyTo(floats, builder)};
}

}  // namespace

constexpr Rewrite kSumPlanes = {"sum_planes", Stage::kFuse, SumPlanes};
constexpr Rewrite kAverageBytes = {"average_bytes", Stage::kFuse, AverageBytes};

}  // namespace tarn
