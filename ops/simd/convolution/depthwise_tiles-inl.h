// The unrolled tiles of depthwise.h, for windows of the usual shapes.

#if defined(TARN_OPS_SIMD_CONVOLUTION_DEPTHWISE_TILES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_CONVOLUTION_DEPTHWISE_TILES_INL_H_
#undef TARN_OPS_SIMD_CONVOLUTION_DEPTHWISE_TILES_INL_H_
#else
#define TARN_OPS_SIMD_CONVOLUTION_DEPTHWISE_TILES_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "ops/simd/convolution/depthwise.h"
#include "ops/simd/math/reals-inl.h"
#include "ops/simd/matmul/output_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

HWY_INLINE bool IsInside(int64_t position, const WindowAxis& axis) {
  return static_cast<uint64_t>(position) < static_cast<uint64_t>(axis.input);
}

// The taps along z that are not in the padding.
HWY_INLINE IndexRange PlaneTaps(const Depthwise& job) {
  return {job.z.FirstTap(job.plane), job.z.EndTap(job.plane)};
}

HWY_INLINE int64_t InputPlane(const Depthwise& job, int64_t plane_tap) {
  return job.z.Start(job.plane) + plane_tap * job.z.dilation;
}

// Those of the vector that starts at `channel`.
template <class T>
HWY_INLINE const T* WeightsOf(const Depthwise& job, int64_t channel) {
  return static_cast<const T*>(job.weights) + channel * job.group_inputs *
                                                  job.z.window * job.y.window *
                                                  job.x.window;
}

// Gives each lane input channel `member` of its group.
HWY_INLINE auto Spreading(const Depthwise& job, int64_t member) {
  const hn::RebindToSigned<Floats> d;
  const int shift = std::countr_zero(static_cast<uint64_t>(job.group_outputs));
  const auto firsts = hn::Mul(hn::ShiftRightSame(hn::Iota(d, 0), shift),
                              hn::Set(d, job.group_inputs));
  return hn::IndicesFromVec(kFloats, hn::Add(firsts, hn::Set(d, member)));
}
using Shuffle = decltype(Spreading(std::declval<Depthwise>(), 0));

template <class T>
struct Clamping {
  explicit Clamping(const OutputRows& output)
      : low(Reals<T>::Splat(output.activation.alpha)),
        high(Reals<T>::Splat(output.activation.beta)),
        has_low(output.activation.kind == Activation::Kind::kClamp),
        has_high(has_low && output.activation.beta != kInfinity) {}

  typename Reals<T>::Vector low;
  typename Reals<T>::Vector high;
  bool has_low;
  bool has_high;
};

// If kPartial, only some of each vector's lanes may exist.
template <class T, int kRows, int kColumns, bool kPartial>
struct Sums {
  using R = Reals<T>;

  HWY_INLINE Sums(const T* biases, int64_t channel, int64_t lanes) {
    const auto bias =
        biases == nullptr
            ? R::Zero()
            : R::LoadFirst(biases + channel, kPartial ? lanes : R::kLanes);
    TARN_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i) Sum(i) = bias;
  }

  HWY_INLINE void AddResidual(const T* first, int64_t stride,
                              int64_t row_stride, int64_t rows, int64_t columns,
                              int64_t lanes) {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r > 0 && r == rows) break;
      const T* from = first + r * row_stride;
      TARN_UNROLL
      for (int i = 0; i < kColumns; ++i, from = Opaque(from + stride)) {
        if (i > 0 && i == columns) break;
        at[r][i] =
            Add(at[r][i], kPartial ? R::LoadFirst(from, lanes) : R::Load(from));
      }
    }
  }

  HWY_INLINE void Clamp(const Clamping<T>& clamping) {
    if (!clamping.has_low) return;
    TARN_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i)
      Sum(i) = AtLeast(Sum(i), clamping.low);
    if (!clamping.has_high) return;
    TARN_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i)
      Sum(i) = AtMost(Sum(i), clamping.high);
  }

  HWY_INLINE void Store(T* first, int64_t stride, int64_t row_stride,
                        int64_t rows, int64_t columns, int64_t lanes) const {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r > 0 && r == rows) break;
      T* to = first + r * row_stride;
      TARN_UNROLL
      for (int i = 0; i < kColumns; ++i) {
        if (i > 0 && i == columns) break;
        if constexpr (kPartial) {
          R::StoreFirst(at[r][i], std::exchange(to, to + stride), lanes);
        } else {
          R::StoreAndStep(at[r][i], to, stride);
        }
      }
    }
  }

  HWY_INLINE typename R::Vector& Sum(int i) {
    return at[i / kColumns][i % kColumns];
  }

  typename R::Vector at[kRows][kColumns];
};

// What the tiles along one or two rows of outputs have in common. Going down,
// the input rows serve the upper row alone, then both, and then the lower.
template <class T>
struct Strip {
  // Input rows that are not padding. Offsets count elements.
  struct Rows {
    int64_t count;
    int64_t pixels;   // From the strip's `input`.
    int64_t weights;  // Of the first one's taps, for the upper row if both.
  };

  Strip(const Depthwise& job, int64_t y, int64_t output_rows,
        const OutputRows& first, const Clamping<T>& clamps)
      : planes(PlaneTaps(job).size()),
        plane_stride(job.z.dilation * job.input.plane_stride),
        plane_weights(job.y.window * job.x.window * Reals<T>::kLanes),
        vector_weights(job.group_inputs * job.z.window * plane_weights),
        row_stride(job.y.dilation * job.input.row_stride),
        pixel_stride(job.input.pixel_stride),
        input(job.input.Offset(InputPlane(job, PlaneTaps(job).begin),
                               job.y.Start(y), 0)),
        bias(static_cast<const T*>(first.bias)),
        output(static_cast<T*>(first.data)),
        stride(first.stride),
        output_row_stride(job.x.output * first.stride),
        residual(static_cast<const T*>(first.residual)),
        residual_stride(first.residual_stride),
        rows(output_rows),
        clamping(clamps) {
    const int64_t top = job.y.Start(y);
    const int64_t window = job.y.window;
    // Two rows of outputs come only without dilation.
    const int64_t shift = rows > 1 ? job.y.stride : 0;
    const IndexRange inside =
        rows > 1 ? IndexRange{-top, job.y.input - top}
                 : IndexRange{job.y.FirstTap(y), job.y.EndTap(y)};
    const auto between = [&](int64_t begin, int64_t end, int64_t first_tap) {
      begin = std::max(begin, inside.begin);
      return Rows{std::min(end, inside.end) - begin, begin * row_stride,
                  PlaneTaps(job).begin * plane_weights +
                      (begin - first_tap) * job.x.window * Reals<T>::kLanes};
    };
    upper = between(0, rows > 1 ? std::min(shift, window) : window, 0);
    both = between(shift, rows > 1 ? window : 0, 0);
    lower = between(std::max(shift, window), window + shift, shift);
    if (window == 3 && job.z.window == 1 && planes == 1) {
      const auto bits_below = [](int64_t row) {
        return (1U << std::clamp<int64_t>(row, 0, 5)) - 1;
      };
      rows_inside = bits_below(std::min(inside.end, window + shift)) &
                    ~bits_below(inside.begin);
    }
  }

  int64_t planes;
  int64_t plane_stride;
  int64_t plane_weights;
  int64_t vector_weights;
  int64_t row_stride;
  int64_t pixel_stride;
  int64_t input;  // The offset of column 0 in the windows' first row.
  Rows upper;
  Rows both;
  Rows lower;
  // For a flat window of three rows: a bit for each of all those.
  uint32_t rows_inside = 0;

  const T* bias;
  T* output;  // At the job's first column.
  int64_t stride;
  int64_t output_row_stride;
  const T* residual;  // Likewise, or null.
  int64_t residual_stride;
  int64_t rows;
  Clamping<T> clamping;
};

// A part of a strip.
struct Span {
  IndexRange columns;
  IndexRange channels;
  const void* weights;  // Of the first channel.
};

// A window whose width, stride and dilation are known, and so which taps of
// which outputs each input pixel serves.
template <class T, int kWindow, int kStride, int kDilation, bool kGrouped,
          int kColumns>
class UnrolledTile {
  using R = Reals<T>;
  using Vector = typename R::Vector;

 public:
  // Two output rows share most of their input rows, if registers allow.
  static constexpr int kRows =
      VectorRegisters(R::kTileIsa) >= 32 && kDilation == 1 ? 2 : 1;

  static void Run(const Depthwise& job, const Strip<T>& strip,
                  const Span& span) {
    for (int64_t x = span.columns.begin; x < span.columns.end; x += kColumns) {
      const int64_t left = job.x.Start(x);
      const int64_t first = std::clamp<int64_t>(-left, 0, kInputs);
      const int64_t end = std::clamp<int64_t>(job.x.input - left, 0, kInputs);
      const uint32_t inside = ((1U << end) - 1) >> first << first;
      const Place place = {
          static_cast<const T*>(job.input.data) +
              (strip.input + left * strip.pixel_stride),
          strip.output + (x - job.columns.begin) * strip.stride,
          (x - job.columns.begin) * strip.residual_stride,
          std::min<int64_t>(kColumns, span.columns.end - x), inside};
      Span rest = span;
      if (kMiddle != 0 && (inside & kMiddle) == kMiddle &&
          place.columns == kColumns && (!kIsSmall || strip.rows_inside != 0)) {
        const int64_t vectors = span.channels.size() / R::kLanes;
        Span whole = span;
        whole.channels.end = rest.channels.begin += vectors * R::kLanes;
        rest.weights = static_cast<const T*>(span.weights) +
                       vectors * strip.vector_weights;
        if (vectors > 0) RunKnowing<kMiddle>(job, strip, whole, place);
      }
      if (rest.channels.size() > 0) RunKnowing<0>(job, strip, rest, place);
    }
  }

 private:
  template <bool kPartial>
  using TileSums = Sums<T, kRows, kColumns, kPartial>;
  static constexpr int kInputs =
      (kColumns - 1) * kStride + (kWindow - 1) * kDilation + 1;

  // A whole tile with no padding among these pixels, which is the usual kind,
  // has code without tests and masks. A core that runs in order, as a phone's
  // small ones do, waits for every load that follows a branch. With strided
  // groups on x86-64, or 7 taps on Arm, the loads that move up would spill.
  static constexpr int kMargin = kWindow / 2 * kDilation;
  static constexpr uint32_t kMiddle =
      (HWY_ARCH_X86 ? !kGrouped || kStride == 1 : kWindow < 7)
          ? ((1U << (kInputs - kMargin)) - 1) >> kMargin << kMargin
          : 0;

  // With 3x3, such a tile holds all the weights, and has no loop over rows.
  static constexpr bool kIsSmall = kWindow == 3 && kRows == 2 && !kGrouped;

  // One tile, at channel 0.
  struct Place {
    const T* input;
    T* output;
    int64_t residual;  // An offset.
    int64_t columns;
    uint32_t inside;  // A bit for each pixel of a row that is not padding.
  };

  // The input under a tile, in one plane and for one vector of channels.
  struct Patch {
    const T* pixels;
    const T* weights;  // For each group's first input.
    uint32_t inside;
    int64_t lanes;
  };

  // `kInside` has a bit for each pixel that is known not to be padding.
  template <uint32_t kInside>
  static HWY_NOINLINE void RunKnowing(const Depthwise& job,
                                      const Strip<T>& given, const Span& span,
                                      const Place& tile) {
    const Place place = tile;
    const int64_t end = span.channels.end;
    const T* weights = static_cast<const T*>(span.weights);
    for (int64_t c = span.channels.begin; c < end; c += R::kLanes) {
      const Strip<T>& strip = Afresh(given);
      const int64_t lanes = std::min<int64_t>(R::kLanes, end - c);
      TileSums<R::kMasksAreFree && kInside == 0> sums(strip.bias, c, lanes);
      Patch patch = {place.input + c, weights, place.inside | kInside, lanes};
      weights += strip.vector_weights;
      if constexpr (kIsSmall && kInside != 0) {
        AddSmallWindows(strip, patch, Spreading(job, 0), sums);
      } else {
        AddPlanes(job, strip, patch, sums);
      }
      const int64_t columns = kInside != 0 ? kColumns : place.columns;
      if (HWY_UNLIKELY(strip.residual != nullptr)) {
        sums.AddResidual(
            strip.residual + Afresh(tile).residual + c, strip.residual_stride,
            job.x.output * strip.residual_stride, strip.rows, columns, lanes);
      }
      sums.Clamp(strip.clamping);
      sums.Store(place.output + c, strip.stride, strip.output_row_stride,
                 strip.rows, columns, lanes);
    }
  }

  template <bool kPartial>
  static HWY_INLINE void AddSmallWindows(const Strip<T>& strip, Patch row,
                                         Shuffle unused,
                                         TileSums<kPartial>& sums) {
    Vector taps[3][3];
    TARN_UNROLL
    for (int i = 0; i < 9; ++i)
      taps[i / 3][i % 3] = R::Load(row.weights + i * R::kLanes);
    const int64_t stride = strip.pixel_stride;
    const int64_t row_stride = strip.row_stride;
    TARN_UNROLL
    for (int y = 0; y < 3 + kStride; ++y) {
      if (HWY_LIKELY((strip.rows_inside >> y & 1) != 0)) {
        const Vector* weights[] = {taps[std::min(y, 2)],
                                   taps[std::max(y - kStride, 0)]};
        if (y < kStride) {
          AddPixels<0, 1>(row, stride, weights, unused, sums);
        } else if (y < 3) {
          AddPixels<0, 2>(row, stride, weights, unused, sums);
        } else {
          AddPixels<1, 2>(row, stride, weights, unused, sums);
        }
      }
      row.pixels = Opaque(row.pixels + row_stride);
    }
  }

  template <bool kPartial>
  static HWY_INLINE void AddPlanes(const Depthwise& job, const Strip<T>& strip,
                                   Patch patch, TileSums<kPartial>& sums) {
    for (int64_t k = strip.planes; k > 0; --k) {
      AddRows<0, 1>(job, strip, strip.upper, patch, sums);
      if constexpr (kRows > 1) {
        AddRows<0, 2>(job, strip, strip.both, patch, sums);
        AddRows<1, 2>(job, strip, strip.lower, patch, sums);
      }
      if (HWY_LIKELY(k == 1)) break;
      patch.pixels += strip.plane_stride;
      patch.weights += strip.plane_weights;
    }
  }

  // Adds input rows to output rows [kFirst, kEnd).
  template <int kFirst, int kEnd, bool kPartial>
  static HWY_INLINE void AddRows(const Depthwise& job, const Strip<T>& strip,
                                 const typename Strip<T>::Rows& rows, Patch row,
                                 TileSums<kPartial>& sums) {
    row.pixels += rows.pixels;
    row.weights += rows.weights;
    for (int64_t left = rows.count; left > 0; --left) {
      for (int64_t member = 0; member < (kGrouped ? job.group_inputs : 1);
           ++member) {
        AddRow<kFirst, kEnd>(
            row, strip.pixel_stride,
            row.weights + member * job.z.window * strip.plane_weights,
            Spreading(job, member), sums);
      }
      row.pixels = Opaque(row.pixels + strip.row_stride);
      row.weights = Opaque(row.weights + kWindow * R::kLanes);
    }
  }

  template <int kFirst, int kEnd, bool kPartial>
  static HWY_INLINE void AddRow(const Patch& row, int64_t pixel_stride,
                                const T* taps, Shuffle shuffle,
                                TileSums<kPartial>& sums) {
    Vector weights[kRows][kWindow];
    TARN_UNROLL
    for (int r = kFirst; r < kEnd; ++r) {
      TARN_UNROLL
      for (int tap = 0; tap < kWindow; ++tap) {
        weights[r][tap] = R::Load(
            taps + (tap - (r - kFirst) * kStride * kWindow) * R::kLanes);
      }
    }
    const Vector* rows[] = {weights[0], weights[kRows - 1]};
    AddPixels<kFirst, kEnd>(row, pixel_stride, rows, shuffle, sums);
  }

  // `weights` has a row of taps for each row of outputs.
  template <int kFirst, int kEnd, bool kPartial>
  static HWY_INLINE void AddPixels(const Patch& row, int64_t pixel_stride,
                                   const Vector* (&weights)[2],
                                   [[maybe_unused]] Shuffle shuffle,
                                   TileSums<kPartial>& sums) {
    const T* pixel = row.pixels;
    TARN_UNROLL
    for (int x = 0; x < kInputs; ++x) {
      if (HWY_UNLIKELY((row.inside >> x & 1) == 0)) {
        pixel += pixel_stride;
        continue;
      }
      Vector in = kPartial
                      ? R::LoadFirst(std::exchange(pixel, pixel + pixel_stride),
                                     row.lanes)
                      : R::LoadAndStep(pixel, pixel_stride);
      if constexpr (kGrouped) in = hn::TableLookupLanes(in, shuffle);
      TARN_UNROLL
      for (int tap = 0; tap < kWindow; ++tap) {
        const int start = x - tap * kDilation;
        if (start < 0 || start % kStride != 0 || start / kStride >= kColumns) {
          continue;
        }
        TARN_UNROLL
        for (int r = kFirst; r < kEnd; ++r) {
          Vector& sum = sums.at[r][start / kStride];
          sum = MulAdd(in, weights[r][tap], sum);
        }
      }
    }
  }
};

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_CONVOLUTION_DEPTHWISE_TILES_INL_H_
