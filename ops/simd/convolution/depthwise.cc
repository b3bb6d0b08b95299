#include "ops/simd/convolution/depthwise.h"

#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/convolution/depthwise.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/matmul/output_rows-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// Two output rows share most of their input rows, if registers allow.
constexpr int kTileRows = kRegisters >= 32 ? 2 : 1;

// Where masks are free the unrolled tiles take the last, partial vector too.
constexpr bool kMasksAreFree = HWY_TARGET <= HWY_AVX3;

// The output pixels of a tile, for all its channels.
struct Place {
  int64_t y;
  int64_t x;
  int64_t rows;
  int64_t columns;
  IndexRange planes;  // Taps along z.
  OutputRows output;
};

template <bool kPartial>
HWY_INLINE Vec LoadChannels(const float* from, int64_t lanes) {
  return kPartial ? LoadFirst(kFloats, from, lanes) : hn::LoadU(kFloats, from);
}

template <int kRows, int kColumns, bool kPartial>
struct Sums {
  HWY_INLINE Sums(const Place& place, int64_t channel, int64_t lanes) {
    const Vec bias =
        place.output.bias == nullptr
            ? hn::Zero(kFloats)
            : LoadChannels<kPartial>(place.output.bias + channel, lanes);
    TARN_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i) {
      at[i / kColumns][i % kColumns] = bias;
    }
  }

  // Leaves any residual or other activation to Finish.
  HWY_INLINE void Store(const Depthwise& job, const Place& place,
                        int64_t channel, int64_t lanes) {
    const OutputRows& output = place.output;
    if (output.activation.kind == Activation::Kind::kClamp &&
        output.residual == nullptr) {
      const Vec low = Splat(output.activation.alpha);
      const Vec high = Splat(output.activation.beta);
      TARN_UNROLL
      for (int i = 0; i < kRows * kColumns; ++i) {
        Vec& sum = at[i / kColumns][i % kColumns];
        sum = Within(sum, low, high);
      }
    }
    const int64_t stride = output.stride;
    const int64_t row_stride = job.x.output * stride;
    const int64_t rows = place.rows;
    const int64_t columns = place.columns;
    float* const first = output.data + channel;
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r == rows) break;
      float* to = first + r * row_stride;
      TARN_UNROLL
      for (int i = 0; i < kColumns; ++i, to += stride) {
        if (i == columns) break;
        StoreFirst(at[r][i], kFloats, to, kPartial ? lanes : kLanes);
      }
    }
  }

  Vec at[kRows][kColumns];
};

HWY_INLINE bool IsInside(int64_t position, const WindowAxis& axis) {
  return static_cast<uint64_t>(position) < static_cast<uint64_t>(axis.input);
}

// The taps of one plane, for one input channel of each group.
HWY_INLINE const float* WeightsOf(const Depthwise& job, int64_t channel,
                                  int64_t member, int64_t plane_tap) {
  const int64_t planes =
      (channel * job.group_inputs + member * kLanes) * job.z.window +
      plane_tap * kLanes;
  return job.weights + planes * job.y.window * job.x.window;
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

HWY_INLINE int64_t InputPlane(const Depthwise& job, int64_t plane_tap) {
  return job.z.Start(job.plane) + plane_tap * job.z.dilation;
}

// Adds one row of a window of any shape, with a load for every tap.
template <int kColumns>
HWY_INLINE void AddTaps(const Depthwise& job, int64_t first_output,
                        const float* row, int64_t lanes, const float* weights,
                        Shuffle shuffle, Vec (&sums)[kColumns]) {
  for (int64_t tap = 0; tap < job.x.window; ++tap) {
    const Vec weight = hn::Load(kFloats, weights + tap * kLanes);
    int64_t x = job.x.Start(first_output) + tap * job.x.dilation;
    TARN_UNROLL
    for (int i = 0; i < kColumns; ++i, x += job.x.stride) {
      if (!IsInside(x, job.x)) continue;
      const Vec in =
          LoadFirst(kFloats, row + x * job.input.pixel_stride, lanes);
      sums[i] = hn::MulAdd(hn::TableLookupLanes(in, shuffle), weight, sums[i]);
    }
  }
}

template <int kColumns>
void GeneralTile(const Depthwise& job, const Place& place,
                 IndexRange channels) {
  for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, channels.end - c);
    const int64_t first_input = c / job.group_outputs * job.group_inputs;
    const int64_t inputs = lanes / job.group_outputs * job.group_inputs;
    Sums<1, kColumns, true> sums(place, c, lanes);
    for (int64_t k = place.planes.begin; k < place.planes.end; ++k) {
      for (int64_t j = 0; j < job.y.window; ++j) {
        const int64_t y = job.y.Start(place.y) + j * job.y.dilation;
        if (!IsInside(y, job.y)) continue;
        for (int64_t member = 0; member < job.group_inputs; ++member) {
          AddTaps(job, place.x,
                  job.input.At(InputPlane(job, k), y, 0) + first_input, inputs,
                  WeightsOf(job, c, member, k) + j * job.x.window * kLanes,
                  Spreading(job, member), sums.at[0]);
        }
      }
    }
    sums.Store(job, place, c, lanes);
  }
}

// A window whose width, stride and dilation are known, and so which taps of
// which outputs each input pixel serves.
template <int kWindow, int kStride, int kDilation, bool kGrouped, int kColumns>
class UnrolledTile {
 public:
  static void Run(const Depthwise& job, const Place& place,
                  IndexRange channels) {
    const int64_t left = job.x.Start(place.x);
    if (kMiddle != 0 && left + kMargin >= 0 &&
        left + kInputs - kMargin <= job.x.input) {
      return RunKnowing<kMiddle>(job, place, channels);
    }
    RunKnowing<0>(job, place, channels);
  }

 private:
  // `kInside` has a bit for each pixel that is known not to be padding.
  template <uint32_t kInside>
  static HWY_NOINLINE void RunKnowing(const Depthwise& job, const Place& place,
                                      IndexRange channels) {
    const int64_t left = job.x.Start(place.x);
    const int64_t top = job.y.Start(place.y);
    const int64_t pixel_stride = job.input.pixel_stride;
    const int64_t row_stride = job.input.row_stride;
    const int64_t span = job.y.span();
    const int64_t first = std::clamp<int64_t>(-left, 0, kInputs);
    const int64_t end = std::clamp<int64_t>(job.x.input - left, 0, kInputs);
    const uint32_t inside = ((1U << end) - 1) >> first << first | kInside;
    const IndexRange rows = {
        std::max<int64_t>(0, -top),
        std::min(span + (place.rows - 1) * kStride, job.y.input - top)};
    const auto serves = [span](int64_t offset) {
      return static_cast<uint64_t>(offset) < static_cast<uint64_t>(span) &&
             offset % kDilation == 0;
    };

    for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
      const int64_t lanes = std::min<int64_t>(kLanes, channels.end - c);
      TileSums sums(place, c, lanes);
      for (int64_t k = place.planes.begin; k < place.planes.end; ++k) {
        const float* row =
            job.input.At(InputPlane(job, k), top + rows.begin, left) + c;
        const float* weights = WeightsOf(job, c, 0, k);
        for (int64_t j = rows.begin; j < rows.end; ++j, row += row_stride) {
          const Line line{row, pixel_stride, inside, lanes, weights, j};
          const bool upper = serves(j);
          if (kTileRows > 1 && serves(j - kStride)) {
            upper ? Add<0, kTileRows>(job, line, sums)
                  : Add<1, kTileRows>(job, line, sums);
          } else if (upper) {
            Add<0, 1>(job, line, sums);
          }
        }
      }
      sums.Store(job, place, c, lanes);
    }
  }

  using TileSums = Sums<kTileRows, kColumns, kMasksAreFree>;
  static constexpr int kInputs =
      (kColumns - 1) * kStride + (kWindow - 1) * kDilation + 1;

  // A core that runs in order, as a phone's small ones do, waits for every load
  // that follows a branch. So on Arm a tile with no padding among these pixels,
  // which is the usual kind, has code that does not test them. With 7 taps,
  // the loads that move up would spill.
  static constexpr int kMargin = kWindow / 2 * kDilation;
  static constexpr uint32_t kMiddle =
      kIsa == Isa::kNeon && kWindow < 7
          ? ((1U << (kInputs - kMargin)) - 1) >> kMargin << kMargin
          : 0;

  // One row of input under the tile.
  struct Line {
    const float* pixels;
    int64_t pixel_stride;
    uint32_t inside;  // A bit for each pixel that is not padding.
    int64_t lanes;
    const float* weights;  // Of its plane, for each group's first input.
    int64_t offset;        // Rows below the top of the tile's first window.
  };

  // Adds the line to output rows [kFirst, kEnd).
  template <int kFirst, int kEnd>
  static HWY_INLINE void Add(const Depthwise& job, const Line& line,
                             TileSums& sums) {
    for (int64_t member = 0; member < (kGrouped ? job.group_inputs : 1);
         ++member) {
      const int64_t taps = job.z.window * job.y.window * kWindow;
      AddMember<kFirst, kEnd>(line, line.weights + member * taps * kLanes,
                              Spreading(job, member), sums);
    }
  }

  template <int kFirst, int kEnd>
  static HWY_INLINE void AddMember(const Line& line, const float* plane_weights,
                                   Shuffle shuffle, TileSums& sums) {
    Vec weights[kTileRows][kWindow];
    TARN_UNROLL
    for (int r = kFirst; r < kEnd; ++r) {
      const int64_t tap_row = (line.offset - r * kStride) / kDilation;
      TARN_UNROLL
      for (int tap = 0; tap < kWindow; ++tap) {
        weights[r][tap] = hn::Load(
            kFloats, plane_weights + (tap_row * kWindow + tap) * kLanes);
      }
    }
    const float* pixel = line.pixels;
    TARN_UNROLL
    for (int x = 0; x < kInputs; ++x, pixel += line.pixel_stride) {
      if (HWY_UNLIKELY((line.inside >> x & 1) == 0)) continue;
      Vec in = LoadChannels<kMasksAreFree>(pixel, line.lanes);
      if (kGrouped) in = hn::TableLookupLanes(in, shuffle);
      TARN_UNROLL
      for (int tap = 0; tap < kWindow; ++tap) {
        const int start = x - tap * kDilation;
        if (start < 0 || start % kStride != 0 || start / kStride >= kColumns) {
          continue;
        }
        TARN_UNROLL
        for (int r = kFirst; r < kEnd; ++r) {
          Vec& sum = sums.at[r][start / kStride];
          sum = hn::MulAdd(in, weights[r][tap], sum);
        }
      }
    }
  }
};

struct Tiling {
  void (*run)(const Depthwise&, const Place&, IndexRange);
  int64_t rows;
  int64_t columns;
};

constexpr Tiling kGeneralTiling = {GeneralTile<8>, 1, 8};

// The tile's width is that which wastes least at the end of a row.
template <int kWindow, int kStride, int kDilation, bool kGrouped = false>
Tiling UnrolledTiling(int64_t width) {
  if (CeilDiv(width, 7) == CeilDiv(width, 8)) {
    return {UnrolledTile<kWindow, kStride, kDilation, kGrouped, 7>::Run,
            kTileRows, 7};
  }
  return {UnrolledTile<kWindow, kStride, kDilation, kGrouped, 8>::Run,
          kTileRows, 8};
}

Tiling ChooseTiling(const Depthwise& job) {
  const auto is = [&](int window, int stride, int dilation) {
    return job.x.window == window && job.x.stride == stride &&
           job.x.dilation == dilation &&
           (job.y.stride == stride || job.y.output == 1) &&
           (job.y.dilation == dilation || job.y.window == 1);
  };
  const int64_t width = job.columns.size();
  if (job.group_inputs != job.group_outputs) return kGeneralTiling;
  if (job.group_inputs > 1) {
    if (is(3, 1, 1)) return UnrolledTiling<3, 1, 1, true>(width);
    if (is(3, 2, 1)) return UnrolledTiling<3, 2, 1, true>(width);
    return kGeneralTiling;
  }
  if (is(3, 1, 1)) return UnrolledTiling<3, 1, 1>(width);
  if (is(3, 2, 1)) return UnrolledTiling<3, 2, 1>(width);
  if (is(3, 1, 2)) return UnrolledTiling<3, 1, 2>(width);
  if (is(5, 1, 1)) return UnrolledTiling<5, 1, 1>(width);
  if (is(5, 2, 1)) return UnrolledTiling<5, 2, 1>(width);
  if (is(5, 1, 2)) return UnrolledTiling<5, 1, 2>(width);
  if (is(7, 1, 1)) return UnrolledTiling<7, 1, 1>(width);
  return kGeneralTiling;
}

// What the tiles left undone, while their pixels are still in the cache.
void Finish(const Depthwise& job, const Place& place) {
  const bool adds = place.output.residual != nullptr;
  if (!adds && place.output.activation.kind == Activation::Kind::kClamp) return;
  const int64_t count = job.channels.size();
  for (int64_t r = 0; r < place.rows; ++r) {
    const OutputRows row =
        place.output.Advanced(r * job.x.output, job.channels.begin);
    for (int64_t i = 0; adds && i < place.columns; ++i) {
      for (int64_t c = 0; c < count; c += kLanes) {
        const OutputRows at = row.Advanced(i, c);
        const int64_t lanes = std::min<int64_t>(kLanes, count - c);
        StoreFirst(hn::Add(LoadFirst(kFloats, at.data, lanes),
                           LoadFirst(kFloats, at.residual, lanes)),
                   kFloats, at.data, lanes);
      }
    }
    ActivateOutput(row, place.columns, count);
  }
}

}  // namespace

void RunDepthwise(const Depthwise& job) {
  const Tiling tiling = ChooseTiling(job);
  IndexRange whole = job.channels;
  if (!kMasksAreFree) whole.end -= whole.size() % kLanes;
  Place place{.planes = {job.z.FirstTap(job.plane), job.z.EndTap(job.plane)}};
  for (int64_t y = job.rows.begin; y < job.rows.end; y += tiling.rows) {
    for (int64_t x = job.columns.begin; x < job.columns.end;
         x += tiling.columns) {
      place.y = y;
      place.x = x;
      place.rows = std::min(tiling.rows, job.rows.end - y);
      place.columns = std::min(tiling.columns, job.columns.end - x);
      place.output = job.output.Advanced((y - job.rows.begin) * job.x.output +
                                         x - job.columns.begin);
      tiling.run(job, place, whole);
      for (int64_t r = 0; r < place.rows && whole.end < job.channels.end; ++r) {
        Place row = place;
        row.y += r;
        row.output = place.output.Advanced(r * job.x.output);
        kGeneralTiling.run(job, row, {whole.end, job.channels.end});
      }
      Finish(job, place);
    }
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void ConvolveDepthwise(const Depthwise& job) {
  TARN_DISPATCH(RunDepthwise)(job);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
