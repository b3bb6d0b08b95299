// Visiting windows one tap at a time, for the scalar loops in both directions.

#ifndef TARN_OPS_POOLING_WINDOW_WALK_H_
#define TARN_OPS_POOLING_WINDOW_WALK_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "engine/tensor/dtype.h"
#include "ops/pooling/problem.h"
#include "ops/simd/pooling/arg_max.h"

namespace tarn::pooling {

// VisitDType for the types that a pool takes.
template <class Visitor>
void VisitPoolType(DType dtype, Visitor visit) {
  VisitDType(dtype, [&]<class T>(T zero) {
    if constexpr (IsFloat(kDTypeOf<T>) ||
                  (IsInteger(kDTypeOf<T>) && sizeof(T) == 1)) {
      visit(zero);
    }
  });
}

// The narrowest type to compute in that holds every T.
template <class T>
using Widened = std::conditional_t<std::is_same_v<T, double>, double, float>;

class Window {
 public:
  Window(const Problem& problem, const std::array<Taps, kSpatialAxes>& taps)
      : problem_(problem), taps_(taps) {}

  int64_t taps(int axis) const { return taps_[axis].count; }
  bool is_empty() const { return taps(0) == 0 || taps(1) == 0 || taps(2) == 0; }
  Spatial first_tap() const {
    return {taps_[0].first, taps_[1].first, taps_[2].first};
  }

  // What a sum over this window is divided by; 0 if there is nothing to count.
  double divisor() const {
    double product = problem_.divisor;
    for (const Taps& taps : taps_) product *= static_cast<double>(taps.divisor);
    return product;
  }

  // Calls `visit(position)` for each tap inside the input, in row-major order.
  template <class Visitor>
  void ForEachTap(Visitor visit) const {
    const auto position = [&](int axis, int64_t tap) {
      return taps_[axis].first + tap * problem_.axes[axis].dilation;
    };
    for (int64_t d = 0; d < taps_[0].count; ++d) {
      for (int64_t h = 0; h < taps_[1].count; ++h) {
        for (int64_t w = 0; w < taps_[2].count; ++w) {
          visit(Spatial{position(0, d), position(1, h), position(2, w)});
        }
      }
    }
  }

  // Where the last NaN lies, or else the first maximum. Nowhere without taps.
  template <class T>
  std::optional<Spatial> FindMaximum(const T* plane,
                                     const Strides& strides) const {
    if (is_empty()) return std::nullopt;
    Spatial winner = first_tap();
    auto best = -std::numeric_limits<Widened<T>>::infinity();
    ForEachTap([&](const Spatial& at) {
      const Widened<T> value = plane[strides.Offset(at)];
      if (value > best || value != value) {
        best = value;
        winner = at;
      }
    });
    return winner;
  }

  // The same search for the vector loop, in a window that is not empty. It has
  // yet to be told where the results go.
  simd::pooling::ArgMaxWindow ForArgMax(const float* plane,
                                        const Strides& strides,
                                        const Strides& numbering) const {
    simd::pooling::ArgMaxWindow job = {
        .from = plane + strides.Offset(first_tap()),
        .number = numbering.Offset(first_tap())};
    for (int i = 0; i < kSpatialAxes; ++i) {
      const int64_t gap =
          std::min(problem_.axes[i].dilation, problem_.axes[i].input);
      job.axes[i] = {taps(i), gap * strides.spatial[i],
                     static_cast<int32_t>(gap * numbering.spatial[i])};
    }
    return job;
  }

 private:
  const Problem& problem_;
  std::array<Taps, kSpatialAxes> taps_;
};

// Calls `visit(output position, window)` along one row of a plane's outputs.
// Rows count through depth and height.
template <class Visitor>
void ForEachWindowInRow(const Problem& problem, int64_t row, Visitor visit) {
  const auto& [depth, height, width] = problem.axes;
  const int64_t d = row / height.output;
  const int64_t h = row % height.output;
  const Taps depth_taps = depth.TapsOf(d);
  const Taps height_taps = height.TapsOf(h);
  for (int64_t w = 0; w < width.output; ++w) {
    visit(Spatial{d, h, w},
          Window(problem, {depth_taps, height_taps, width.TapsOf(w)}));
  }
}

// Planes that go through their windows together, one in each lane.
inline constexpr int64_t kPlanesAtOnce = 16;

// Whether the vector loop's offsets, which have 32 bits, can reach them all.
inline bool SuitsArgMax(const Problem& problem) {
  return problem.input_plane_size() <=
         INT32_MAX / std::max(problem.channels, kPlanesAtOnce);
}

// Taps that are worth handing to another thread.
inline constexpr int64_t kTapsPerTask = 1 << 14;

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_WINDOW_WALK_H_
