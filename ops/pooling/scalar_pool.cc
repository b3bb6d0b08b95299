#include "ops/pooling/scalar_pool.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/pooling/window_walk.h"

namespace tarn::pooling {
namespace {

using Reduction = Problem::Reduction;

template <class T>
T Lowest() {
  if constexpr (std::is_integral_v<T>) {
    return std::numeric_limits<T>::lowest();
  } else {
    return T(-std::numeric_limits<float>::infinity());
  }
}

template <class T>
T Narrow(double value, int64_t zero_point) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(std::clamp<double>(
        std::nearbyint(value) + static_cast<double>(zero_point),
        Limits::lowest(), Limits::max()));
  } else {
    return T(static_cast<Widened<T>>(value));
  }
}

template <class T>
double SumOrNorm(const Problem& problem, const Window& window, const T* plane,
                 const Strides& strides) {
  const double divisor = window.divisor();
  if (divisor == 0) return 0;
  double sum = 0;
  if (problem.reduction == Reduction::kSum) {
    const auto zero = static_cast<double>(problem.zero_point);
    window.ForEachTap([&](const Spatial& at) {
      sum += Widened<T>(plane[strides.Offset(at)]) - zero;
    });
    return sum / divisor;
  }
  const bool keep_sign = problem.reduction == Reduction::kSumOfPowers;
  window.ForEachTap([&](const Spatial& at) {
    const double value = Widened<T>(plane[strides.Offset(at)]);
    sum += std::pow(keep_sign ? value : std::abs(value), problem.p);
  });
  return std::pow(sum / divisor, 1 / problem.p);
}

template <class T>
class Pooler {
 public:
  Pooler(const Problem& problem, const RunArgs& args)
      : problem_(problem),
        x_(args.inputs[0].as<T>()),
        y_(args.outputs[0].as<T>()),
        x_strides_(problem.roles.Arrange(args.inputs[0].strides)),
        y_strides_(problem.roles.Arrange(args.outputs[0].strides)) {
    if (problem.indices == PoolIndices::kNone) return;
    indices_ = args.outputs[1].as<int64_t>();
    index_strides_ = problem.roles.Arrange(args.outputs[1].strides);
    numbering_ = problem.roles.Numbering(problem.indices, args.inputs[0].dims);
  }

  void Run(const ThreadPool& threads) const {
    // Channels that lie side by side are pooled together.
    const int64_t together = x_strides_.channel == 1 ? problem_.channels : 1;
    const int64_t rows = problem_.axes[0].output * problem_.axes[1].output;
    const int64_t grain = CeilDiv(kTapsPerTask / problem_.most_taps() + 1,
                                  problem_.axes[2].output * together);
    threads.ParallelForRanges(problem_.planes() / together * rows, grain,
                              [&](int64_t begin, int64_t end, int /*worker*/) {
                                for (int64_t i = begin; i < end; ++i) {
                                  PoolRow(i / rows * together, together,
                                          i % rows);
                                }
                              });
  }

 private:
  void PoolRow(int64_t first_plane, int64_t planes, int64_t row) const {
    const int64_t image = first_plane / problem_.channels;
    const int64_t first = first_plane % problem_.channels;
    ForEachWindowInRow(
        problem_, row, [&](const Spatial& out, const Window& window) {
          for (int64_t channel = first; channel < first + planes; ++channel) {
            PoolWindow(image, channel, out, window);
          }
        });
  }

  void PoolWindow(int64_t image, int64_t channel, const Spatial& out,
                  const Window& window) const {
    const T* plane = x_ + x_strides_.PlaneOffset(image, channel);
    T& result =
        y_[y_strides_.PlaneOffset(image, channel) + y_strides_.Offset(out)];
    if (problem_.reduction != Reduction::kMax) {
      result = Narrow<T>(SumOrNorm(problem_, window, plane, x_strides_),
                         problem_.zero_point);
      return;
    }
    const std::optional<Spatial> at = window.FindMaximum(plane, x_strides_);
    result = at ? plane[x_strides_.Offset(*at)] : Lowest<T>();
    if (indices_ == nullptr) return;
    indices_[index_strides_.PlaneOffset(image, channel) +
             index_strides_.Offset(out)] =
        at ? numbering_.PlaneOffset(image, channel) + numbering_.Offset(*at)
           : kNoIndex;
  }

  const Problem& problem_;
  const T* x_;
  T* y_;
  int64_t* indices_ = nullptr;
  Strides x_strides_;
  Strides y_strides_;
  Strides index_strides_;
  Strides numbering_;
};

}  // namespace

void ScalarPool(const Problem& problem, const RunArgs& args) {
  VisitPoolType(args.inputs[0].dtype, [&]<class T>(T) {
    Pooler<T>(problem, args).Run(args.threads);
  });
}

}  // namespace tarn::pooling
