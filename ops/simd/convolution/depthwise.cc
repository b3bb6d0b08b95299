#include "ops/simd/convolution/depthwise.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/convolution/depthwise.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/convolution/depthwise_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

constexpr int kGeneralColumns = 8;

// The outputs of a general tile lie this far apart. At the dilation, one's taps
// are the next one's too.
int64_t OutputGap(const Depthwise& job) {
  const bool fills_tiles =
      job.columns.size() / job.x.dilation >= kGeneralColumns * 3 / 4;
  return job.x.stride == 1 && fills_tiles ? job.x.dilation : 1;
}

// Outputs along a row, for a window of any shape and one vector of channels.
template <class T>
class GeneralTile {
 public:
  using R = Reals<T>;
  using Vector = typename R::Vector;

  static HWY_NOINLINE void Run(const Depthwise& job, int64_t y, int64_t x,
                               int64_t columns, int64_t gap,
                               IndexRange channels, const OutputRows& output) {
    const IndexRange planes = PlaneTaps(job);
    const IndexRange rows = {job.y.FirstTap(y), job.y.EndTap(y)};
    const Clamping<T> clamping(output);
    for (int64_t c = channels.begin; c < channels.end; c += R::kLanes) {
      const int64_t lanes = std::min<int64_t>(R::kLanes, channels.end - c);
      const auto to_inputs = [&](int64_t outputs) {
        return job.group_outputs == 1
                   ? outputs
                   : outputs / job.group_outputs * job.group_inputs;
      };
      GeneralTile tile(job, x, gap, to_inputs(lanes),
                       {static_cast<const T*>(output.bias), c, lanes});
      for (int64_t k = planes.begin; k < planes.end; ++k) {
        for (int64_t j = rows.begin; j < rows.end; ++j) {
          const T* row = job.input.At<T>(
              InputPlane(job, k), job.y.Start(y) + j * job.y.dilation, 0);
          for (int64_t member = 0; member < job.group_inputs; ++member) {
            tile.AddRow(row + to_inputs(c), member,
                        WeightsOf<T>(job, c) +
                            ((member * job.z.window + k) * job.y.window + j) *
                                job.x.window * R::kLanes);
          }
        }
      }
      if (output.residual != nullptr) {
        tile.sums_.AddResidual(static_cast<const T*>(output.residual) + c,
                               gap * output.residual_stride, 0, 1, columns,
                               lanes);
      }
      tile.sums_.Clamp(clamping);
      tile.sums_.Store(static_cast<T*>(output.data) + c, gap * output.stride, 0,
                       1, columns, lanes);
    }
  }

 private:
  using TileSums = Sums<T, 1, kGeneralColumns, true>;
  static constexpr int kTapsTogether = 4;

  HWY_INLINE GeneralTile(const Depthwise& job, int64_t x, int64_t gap,
                         int64_t lanes, const TileSums& sums)
      : job_(job),
        start_(job.x.Start(x)),
        step_(gap * job.x.stride),
        lanes_(lanes),
        sums_(sums) {}

  HWY_INLINE void AddRow(const T* row, int64_t member, const T* weights) {
    const WindowAxis& axis = job_.x;
    const auto add = [&]<int kTaps>(int64_t tap, auto load) TARN_INLINE_LAMBDA {
      AddTaps<kTaps>(row, start_ + tap * axis.dilation,
                     weights + tap * R::kLanes, load);
    };
    int64_t tap = 0;
    if (job_.group_outputs == 1 && (R::kMasksAreFree || lanes_ == R::kLanes)) {
      const auto load = [&](const T* pixel) TARN_INLINE_LAMBDA {
        return R::kMasksAreFree ? R::LoadFirst(pixel, lanes_) : R::Load(pixel);
      };
      for (; step_ == axis.dilation && tap + kTapsTogether <= axis.window;
           tap += kTapsTogether) {
        add.template operator()<kTapsTogether>(tap, load);
      }
      for (; tap < axis.window; ++tap) add.template operator()<1>(tap, load);
      return;
    }
    const Shuffle shuffle = Spreading(job_, member);
    for (; tap < axis.window; ++tap) {
      add.template operator()<1>(tap, [&](const T* pixel) TARN_INLINE_LAMBDA {
        Vector in = R::LoadFirst(pixel, lanes_);
        if constexpr (!R::kIsHalf) in = hn::TableLookupLanes(in, shuffle);
        return in;
      });
    }
  }

  // The first output's first tap is at column `x`.
  template <int kTaps, class Load>
  HWY_INLINE void AddTaps(const T* row, int64_t x, const T* taps, Load load) {
    constexpr int kPixels = kGeneralColumns + kTaps - 1;
    Vector weights[kTaps];
    TARN_UNROLL
    for (int tap = 0; tap < kTaps; ++tap)
      weights[tap] = R::Load(taps + tap * R::kLanes);
    const int64_t stride = step_ * job_.input.pixel_stride;
    const T* pixel = row + x * job_.input.pixel_stride;
    const auto add_all = [&](bool are_inside) TARN_INLINE_LAMBDA {
      TARN_UNROLL
      for (int i = 0; i < kPixels; ++i, pixel = Opaque(pixel + stride)) {
        if (!are_inside && !IsInside(x + i * step_, job_.x)) continue;
        const Vector in = load(pixel);
        TARN_UNROLL
        for (int tap = 0; tap < kTaps; ++tap) {
          if (tap > i || i - tap >= kGeneralColumns) continue;
          sums_.Sum(i - tap) = MulAdd(in, weights[tap], sums_.Sum(i - tap));
        }
      }
    };
    x >= 0 && x + (kPixels - 1) * step_ < job_.x.input ? add_all(true)
                                                       : add_all(false);
  }

  const Depthwise& job_;
  int64_t start_;
  int64_t step_;  // Between the outputs' windows.
  int64_t lanes_;
  TileSums sums_;
};

template <class T>
struct Tiling {
  void (*run)(const Depthwise&, const Strip<T>&, const Span&);
  int64_t rows;
  int64_t columns;
};

// The tile's width is that which wastes least at the end of a row.
template <class T, int kWindow, int kStride, int kDilation,
          bool kGrouped = false>
Tiling<T> UnrolledTiling(int64_t width) {
  using Seven = UnrolledTile<T, kWindow, kStride, kDilation, kGrouped, 7>;
  using Eight = UnrolledTile<T, kWindow, kStride, kDilation, kGrouped, 8>;
  if (CeilDiv(width, 7) == CeilDiv(width, 8))
    return {Seven::Run, Seven::kRows, 7};
  return {Eight::Run, Eight::kRows, 8};
}

template <class T>
Tiling<T> ChooseTiling(const Depthwise& job) {
  const Tiling<T> general = {nullptr, 1, kGeneralColumns * OutputGap(job)};
  const auto is = [&](int window, int stride, int dilation) {
    return job.x.window == window && job.x.stride == stride &&
           job.x.dilation == dilation &&
           (job.y.stride == stride || job.y.output == 1) &&
           (job.y.dilation == dilation || job.y.window == 1);
  };
  const int64_t width = job.columns.size();
  if (job.group_inputs != job.group_outputs) return general;
  if constexpr (!Reals<T>::kIsHalf) {
    if (job.group_inputs > 1) {
      if (is(3, 1, 1)) return UnrolledTiling<T, 3, 1, 1, true>(width);
      if (is(3, 2, 1)) return UnrolledTiling<T, 3, 2, 1, true>(width);
      return general;
    }
  }
  if (is(3, 1, 1)) return UnrolledTiling<T, 3, 1, 1>(width);
  if (is(3, 2, 1)) return UnrolledTiling<T, 3, 2, 1>(width);
  if (is(3, 1, 2)) return UnrolledTiling<T, 3, 1, 2>(width);
  if (is(5, 1, 1)) return UnrolledTiling<T, 5, 1, 1>(width);
  if (is(5, 2, 1)) return UnrolledTiling<T, 5, 2, 1>(width);
  if (is(5, 1, 2)) return UnrolledTiling<T, 5, 1, 2>(width);
  if (is(7, 1, 1)) return UnrolledTiling<T, 7, 1, 1>(width);
  return general;
}

// Without masks, the unrolled tiles take whole vectors. The last channels then
// go in one that steps back over those before, with its weights gathered here.
template <class T>
class LastVector {
 public:
  using R = Reals<T>;

  LastVector(const Depthwise& job, int64_t first)
      : channel_(job.channels.end - R::kLanes) {
    const int64_t taps = job.z.window * job.y.window * job.x.window;
    is_usable_ = first < job.channels.end && first > job.channels.begin &&
                 job.group_outputs == 1 && taps <= kMaxTaps;
    for (int64_t tap = 0; is_usable_ && tap < taps; ++tap) {
      HWY_ALIGN T both[2 * R::kLanes];
      R::Store(R::Load(WeightsOf<T>(job, first - R::kLanes) + tap * R::kLanes),
               both);
      R::Store(R::Load(WeightsOf<T>(job, first) + tap * R::kLanes),
               both + R::kLanes);
      R::Store(R::Load(both + (job.channels.end - first)),
               weights_ + tap * R::kLanes);
    }
  }

  bool is_usable() const { return is_usable_; }
  IndexRange channels() const { return {channel_, channel_ + R::kLanes}; }
  const T* weights() const { return weights_; }

 private:
  static constexpr int kMaxTaps = 7 * 7;

  HWY_ALIGN T weights_[kMaxTaps * R::kLanes];
  int64_t channel_;
  bool is_usable_;
};

template <class T>
void Convolve(const Depthwise& job) {
  using R = Reals<T>;
  const Tiling<T> tiling = ChooseTiling<T>(job);
  IndexRange whole = job.channels;
  if (!R::kMasksAreFree) whole.end -= whole.size() % R::kLanes;
  if (tiling.run == nullptr) whole.end = whole.begin;
  const LastVector<T> last(job, tiling.run ? whole.end : job.channels.end);
  const bool is_general = whole.end < job.channels.end && !last.is_usable();
  const Clamping<T> clamping(job.output);
  const bool activates = !clamping.has_low && (job.output.slopes != nullptr ||
                                               job.output.activation.kind !=
                                                   Activation::Kind::kNone);
  const int64_t gap = tiling.run == nullptr ? OutputGap(job) : 1;
  // As many tiles at a time as stay in the first-level cache for all that.
  constexpr int64_t kElementsAtOnce = 2048;
  const int64_t step =
      tiling.columns *
      (is_general
           ? 1
           : std::max<int64_t>(1, kElementsAtOnce / tiling.columns /
                                      tiling.rows / job.channels.size()));
  for (int64_t y = job.rows.begin; y < job.rows.end; y += tiling.rows) {
    const int64_t rows = std::min(tiling.rows, job.rows.end - y);
    const OutputRows first =
        job.output.Advanced((y - job.rows.begin) * job.x.output);
    const Strip<T> strip(job, y, rows, first, clamping);
    for (int64_t x = job.columns.begin; x < job.columns.end; x += step) {
      const IndexRange columns = {x, std::min(x + step, job.columns.end)};
      if (whole.size() > 0)
        tiling.run(job, strip,
                   {columns, whole, WeightsOf<T>(job, whole.begin)});
      if (last.is_usable())
        tiling.run(job, strip, {columns, last.channels(), last.weights()});
      for (int64_t r = 0; r < rows && (is_general || activates); ++r) {
        const OutputRows row =
            first.Advanced(r * job.x.output + x - job.columns.begin);
        for (int64_t i = 0; is_general && i < std::min(gap, columns.size());
             ++i) {
          GeneralTile<T>::Run(job, y + r, x + i,
                              CeilDiv(columns.size() - i, gap), gap,
                              {whole.end, job.channels.end}, row.Advanced(i));
        }
        if (activates) {
          ActivateOutput<T>(row.Advanced(0, job.channels.begin), columns.size(),
                            job.channels.size());
        }
      }
    }
  }
}

}  // namespace

void ConvolveFloats(const Depthwise& job) { Convolve<float>(job); }
#if HWY_TARGET == HWY_STATIC_TARGET
void ConvolveHalves(const Depthwise& job) { Convolve<Float16>(job); }
#endif

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void ConvolveDepthwise(const Depthwise& job) {
  TARN_DISPATCH(ConvolveFloats)(job);
}

void ConvolveDepthwiseF16(const Depthwise& job) {
  HWY_STATIC_DISPATCH(ConvolveHalves)(job);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
