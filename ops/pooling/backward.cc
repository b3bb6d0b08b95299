#include "ops/pooling/backward.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/pooling/checks.h"
#include "ops/pooling/problem.h"
#include "ops/pooling/scatter.h"
#include "ops/pooling/window_walk.h"

namespace tarn {
namespace pooling {
namespace {

absl::Status CheckOperands(const Pooling& forward, Descs inputs) {
  if (forward.mode == Pooling::Mode::kLp ||
      forward.mode == Pooling::Mode::kSignedLp) {
    return Unsupported("only max and average pools have a backward operator");
  }
  if (forward.indices > PoolIndices::kPlane) {
    return Unsupported("the indices of a backward pool count within a plane");
  }
  const bool has_indices = forward.indices == PoolIndices::kPlane;
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, has_indices ? 3 : 2));
  TARN_RETURN_IF_ERROR(CheckDType("the input", inputs[0], kFloatTypes));
  TARN_RETURN_IF_ERROR(
      CheckDType("the gradient", inputs[1], {inputs[0].dtype}));
  if (!has_indices) return absl::OkStatus();
  return CheckDType("the indices", inputs[2], {DType::kI64});
}

// Holds the gradient and the indices to what `forward` makes of the input.
absl::StatusOr<Inferred> InferBackward(const Op& forward,
                                       const Pooling& options, Descs inputs) {
  TARN_ASSIGN_OR_RETURN(const Inferred pooled,
                        forward.InferOutputAttrsFallible(inputs.first(1)));
  if (const std::optional<Dims>& shape = pooled.outputs[0].shape) {
    TARN_RETURN_IF_ERROR(CheckDims("the gradient", inputs[1], *shape));
    if (inputs.size() == 3) {
      TARN_RETURN_IF_ERROR(CheckDims("the indices", inputs[2], *shape));
    }
  }
  const TensorDesc& x = inputs[0];
  Inferred inferred = Inferred::From(inputs, {{x.dtype, x.shape}});
  if (inferred.validated) {
    inferred.flops = pooled.flops;
    inferred.scratch_size.per_worker =
        ElementCount(*SpatialSizes(options, x)) * int64_t{sizeof(double)};
  }
  return inferred;
}

// Sums the gradient of one plane at a time in double, then narrows it.
template <class T>
class Propagator {
 public:
  Propagator(const Problem& problem, const RunArgs& args)
      : problem_(problem),
        args_(args),
        x_strides_(problem.roles.Arrange(args.inputs[0].strides)),
        dy_strides_(problem.roles.Arrange(args.inputs[1].strides)),
        numbering_(problem.roles.Numbering(PoolIndices::kPlane,
                                           args.inputs[0].dims)) {}

  void Run() const {
    const int64_t size = problem_.input_plane_size();
    args_.threads.ParallelForRanges(
        problem_.planes(), CeilDiv(kTapsPerTask, size),
        [&](int64_t begin, int64_t end, int worker) {
          for (int64_t plane = begin; plane < end; ++plane) {
            Propagate(plane / problem_.channels, plane % problem_.channels,
                      {args_.WorkerScratch<double>(worker),
                       static_cast<size_t>(size)});
          }
        });
  }

 private:
  void Propagate(int64_t image, int64_t channel,
                 absl::Span<double> sums) const {
    const int64_t x_offset = x_strides_.PlaneOffset(image, channel);
    const int64_t dy_offset = dy_strides_.PlaneOffset(image, channel);
    const T* dy = args_.inputs[1].as<T>() + dy_offset;
    std::ranges::fill(sums, 0);
    // In a plain tensor of either format, a plane's elements are evenly spaced.
    if (problem_.indices == PoolIndices::kPlane) {
      Scatter(args_.inputs[2].as<int64_t>() + dy_offset, dy,
              problem_.output_plane_size(), dy_strides_.spatial.back(),
              [&](int64_t index, Widened<T> value) { sums[index] += value; });
    } else {
      Spread(args_.inputs[0].as<T>() + x_offset, dy, sums);
    }
    T* dx = args_.outputs[0].as<T>() + x_offset;
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      dx[i * x_strides_.spatial.back()] = T(static_cast<Widened<T>>(sums[i]));
    }
  }

  void Spread(const T* x, const T* dy, absl::Span<double> sums) const {
    const auto spread = [&](const Spatial& out, const Window& window) {
      const double gradient = Widened<T>(dy[dy_strides_.Offset(out)]);
      if (problem_.reduction == Problem::Reduction::kSum) {
        const double share = gradient / window.divisor();
        window.ForEachTap(
            [&](const Spatial& at) { sums[numbering_.Offset(at)] += share; });
      } else if (const auto at = window.FindMaximum(x, x_strides_)) {
        sums[numbering_.Offset(*at)] += gradient;
      }
    };
    if (problem_.output_plane_size() == 0) return;
    const int64_t rows = problem_.axes[0].output * problem_.axes[1].output;
    for (int64_t row = 0; row < rows; ++row) {
      ForEachWindowInRow(problem_, row, spread);
    }
  }

  const Problem& problem_;
  const RunArgs& args_;
  Strides x_strides_;
  Strides dy_strides_;
  Strides numbering_;
};

absl::Status RunBackward(const Problem& problem, const RunArgs& args) {
  if (problem.indices == PoolIndices::kPlane) {
    TARN_RETURN_IF_ERROR(
        CheckIndices(args.inputs[2], problem.input_plane_size()));
  }
  VisitPoolType(args.inputs[0].dtype, [&]<class T>(T) {
    if constexpr (IsFloat(kDTypeOf<T>)) Propagator<T>(problem, args).Run();
  });
  return absl::OkStatus();
}

}  // namespace
}  // namespace pooling

absl::StatusOr<Inferred> PoolingBackward::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(pooling::CheckOperands(forward, inputs));
  return pooling::InferBackward(forward, forward, inputs);
}

absl::Status PoolingBackward::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return pooling::RunBackward(pooling::ProblemOf(forward, args.inputs[0].dims),
                              args);
}

absl::StatusOr<Inferred> AdaptivePoolingBackward::InferOutputAttrsFallible(
    Descs inputs) const {
  const Pooling options = pooling::WithoutWindows(forward);
  TARN_RETURN_IF_ERROR(pooling::CheckOperands(options, inputs));
  if (!forward.output_size.empty()) {
    return pooling::InferBackward(forward, options, inputs);
  }
  const TensorDesc& x = inputs[0];
  const TensorDesc& dy = inputs[1];
  TARN_RETURN_IF_ERROR(pooling::CheckModeAndInput(options, x));
  if (!x.shape || !dy.is_static()) return Inferred{{{x.dtype, x.shape}}};
  const int rank = static_cast<int>(x.shape->size());
  TARN_RETURN_IF_ERROR(CheckRank("the gradient", dy, rank, rank));
  AdaptivePooling sized = forward;
  sized.output_size = *pooling::SpatialSizes(options, dy);
  return pooling::InferBackward(sized, options, inputs);
}

absl::Status AdaptivePoolingBackward::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  return pooling::RunBackward(
      pooling::ProblemOf(forward, args.inputs[0].dims, args.inputs[1].dims),
      args);
}

}  // namespace tarn
