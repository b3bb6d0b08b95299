#include "ops/pooling/backward.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "engine/base/status.h"
#include "ops/pooling/check_indices.h"
#include "ops/pooling/checks.h"
#include "ops/pooling/problem.h"
#include "ops/pooling/window_walk.h"

namespace tarn {
namespace pooling {
namespace {

// Planes go together only while their sums, in double, suit the cache.
constexpr int64_t kMostSumsAtOnce = 1 << 18;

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
        std::min(ElementCount(*x.shape),
                 std::max(ElementCount(*SpatialSizes(options, x)),
                          kMostSumsAtOnce)) *
        int64_t{sizeof(double)};
  }
  return inferred;
}

// Sums the gradients of a few planes at a time in double, side by side, and
// then narrows them.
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
    const int64_t together =
        std::clamp<int64_t>(kMostSumsAtOnce / size, 1, kPlanesAtOnce);
    const int64_t parts = CeilDiv(problem_.channels, together);
    args_.threads.ParallelForRanges(
        problem_.batch * parts, CeilDiv(kTapsPerTask, size * together),
        [&](int64_t begin, int64_t end, int worker) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t first = i % parts * together;
            Propagate(i / parts, first,
                      std::min(together, problem_.channels - first),
                      args_.WorkerScratch<double>(worker));
          }
        });
  }

 private:
  void Propagate(int64_t image, int64_t first, int64_t planes,
                 double* sums) const {
    const int64_t x_offset = x_strides_.PlaneOffset(image, first);
    const int64_t dy_offset = dy_strides_.PlaneOffset(image, first);
    const T* dy = args_.inputs[1].as<T>();
    const int64_t size = problem_.input_plane_size();
    std::fill_n(sums, size * planes, 0);
    const auto spread = [&](const Spatial& out, const Window& window) {
      if (window.is_empty() && problem_.indices == PoolIndices::kNone) return;
      const int64_t at = dy_offset + dy_strides_.Offset(out);
      std::array<double, kPlanesAtOnce> gradients;
      for (int64_t c = 0; c < planes; ++c)
        gradients[c] = Widened<T>(dy[at + c * dy_strides_.channel]);
      if (problem_.reduction == Problem::Reduction::kSum)
        return Share(window, planes, gradients, sums);
      const auto winners = FindWinners(window, x_offset, at, planes);
      for (int64_t c = 0; c < planes; ++c) {
        if (winners[c] != kNoIndex)
          sums[winners[c] * planes + c] += gradients[c];
      }
    };
    const int64_t rows = problem_.axes[0].output * problem_.axes[1].output;
    for (int64_t row = 0; problem_.axes[2].output > 0 && row < rows; ++row)
      ForEachWindowInRow(problem_, row, spread);
    // In a plain tensor of either format, a plane's elements are evenly spaced.
    T* dx = args_.outputs[0].as<T>() + x_offset;
    for (int64_t c = 0; c < planes; ++c) {
      for (int64_t i = 0; i < size; ++i) {
        dx[c * x_strides_.channel + i * x_strides_.spatial.back()] =
            T(static_cast<Widened<T>>(sums[i * planes + c]));
      }
    }
  }

  void Share(const Window& window, int64_t planes,
             std::array<double, kPlanesAtOnce> gradients, double* sums) const {
    const auto share = [&](auto count) {
      for (int64_t c = 0; c < count; ++c) gradients[c] /= window.divisor();
      window.ForEachTap([&](const Spatial& at) {
        double* to = sums + numbering_.Offset(at) * count;
        for (int64_t c = 0; c < count; ++c) to[c] += gradients[c];
      });
    };
    // Compilers vectorize the loops of a known length.
    planes == kPlanesAtOnce
        ? share(std::integral_constant<int64_t, kPlanesAtOnce>())
        : share(planes);
  }

  std::array<int64_t, kPlanesAtOnce> FindWinners(const Window& window,
                                                 int64_t x_offset,
                                                 int64_t dy_offset,
                                                 int64_t planes) const {
    std::array<int64_t, kPlanesAtOnce> winners;
    const T* x = args_.inputs[0].as<T>() + x_offset;
    if constexpr (std::is_same_v<T, float>) {
      if (arg_max_ != nullptr) {
        std::array<float, kPlanesAtOnce> maxima;
        auto job = window.ForArgMax(x, x_strides_, numbering_);
        job.values = maxima.data();
        job.indices = winners.data();
        arg_max_(job, planes, {x_strides_.channel, 1, 1, 0});
        return winners;
      }
    }
    for (int64_t c = 0; c < planes; ++c) {
      winners[c] = problem_.indices == PoolIndices::kPlane
                       ? args_.inputs[2]
                             .as<int64_t>()[dy_offset + c * dy_strides_.channel]
                       : numbering_.Offset(*window.FindMaximum(
                             x + c * x_strides_.channel, x_strides_));
    }
    return winners;
  }

  const Problem& problem_;
  const RunArgs& args_;
  Strides x_strides_;
  Strides dy_strides_;
  Strides numbering_;
  simd::pooling::ArgMaxFunction arg_max_ =
      problem_.indices == PoolIndices::kNone && SuitsArgMax(problem_)
          ? simd::pooling::ArgMaxLoop()
          : nullptr;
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
