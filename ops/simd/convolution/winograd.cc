#include "ops/simd/convolution/winograd.h"

#include <algorithm>
#include <type_traits>

#include "engine/base/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/convolution/winograd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/reals-inl.h"
#include "ops/simd/matmul/gemm.h"
#include "ops/simd/matmul/output_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// The one-dimensional transforms. Each evaluates polynomials at 0, at pairs of
// opposite points and at infinity; the filter's carries the divisions.
template <class T, int kM>
struct Transforms;

template <class T>
struct Transforms<T, 2> {
  using R = Reals<T>;
  using Vec = typename R::Vector;

  static HWY_INLINE void Filter(const Vec (&g)[3], Vec (&u)[4]) {
    const Vec even = Add(g[0], g[2]);
    u[0] = Neg(g[0]);
    u[1] = Mul(Add(even, g[1]), R::Splat(0.5F));
    u[2] = Mul(Sub(even, g[1]), R::Splat(0.5F));
    u[3] = g[2];
  }
  static HWY_INLINE void Input(const Vec (&d)[4], Vec (&v)[4]) {
    v[0] = Sub(d[2], d[0]);
    v[1] = Add(d[2], d[1]);
    v[2] = Sub(d[2], d[1]);
    v[3] = Sub(d[3], d[1]);
  }
  static HWY_INLINE void Output(const Vec (&p)[4], Vec (&y)[2]) {
    y[0] = Add(Add(p[1], p[2]), p[0]);
    y[1] = Add(Sub(p[1], p[2]), p[3]);
  }
};

template <class T>
struct Transforms<T, 4> {
  using R = Reals<T>;
  using Vec = typename R::Vector;

  // Nearly reciprocal points round less than the textbook's 1 and 2, and their
  // powers are exact even in f16.
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kA2 = kA * kA;
  static constexpr float kB2 = kB * kB;

  // even + point * odd, and even - point * odd.
  static HWY_INLINE void Pair(Vec even, Vec odd, float point, Vec* to) {
    to[0] = MulAdd(odd, R::Splat(point), even);
    to[1] = NegMulAdd(odd, R::Splat(point), even);
  }

  static HWY_INLINE void Filter(const Vec (&g)[3], Vec (&u)[6]) {
    const Vec at_a = R::Splat(1 / (2 * kA2 * (kA2 - kB2)));
    const Vec at_b = R::Splat(1 / (2 * kB2 * (kB2 - kA2)));
    u[0] = Mul(g[0], R::Splat(1 / (kA2 * kB2)));
    Pair(Mul(MulAdd(g[2], R::Splat(kA2), g[0]), at_a), Mul(g[1], at_a), kA,
         u + 1);
    Pair(Mul(MulAdd(g[2], R::Splat(kB2), g[0]), at_b), Mul(g[1], at_b), kB,
         u + 3);
    u[5] = g[2];
  }
  static HWY_INLINE void Input(const Vec (&d)[6], Vec (&v)[6]) {
    const Vec even_a = NegMulAdd(d[2], R::Splat(kB2), d[4]);
    const Vec odd_a = NegMulAdd(d[1], R::Splat(kB2), d[3]);
    v[0] =
        NegMulAdd(NegMulAdd(d[0], R::Splat(kB2), d[2]), R::Splat(kA2), even_a);
    Pair(even_a, odd_a, kA, v + 1);
    Pair(NegMulAdd(d[2], R::Splat(kA2), d[4]),
         NegMulAdd(d[1], R::Splat(kA2), d[3]), kB, v + 3);
    v[5] =
        NegMulAdd(odd_a, R::Splat(kA2), NegMulAdd(d[3], R::Splat(kB2), d[5]));
  }
  static HWY_INLINE void Output(const Vec (&p)[6], Vec (&y)[4]) {
    const Vec even_a = Add(p[1], p[2]);
    const Vec even_b = Add(p[3], p[4]);
    const Vec odd_a = Sub(p[1], p[2]);
    const Vec odd_b = Sub(p[3], p[4]);
    y[0] = Add(Add(even_a, even_b), p[0]);
    y[1] = MulAdd(odd_a, R::Splat(kA), Mul(odd_b, R::Splat(kB)));
    y[2] = MulAdd(even_a, R::Splat(kA2), Mul(even_b, R::Splat(kB2)));
    y[3] = MulAdd(odd_a, R::Splat(kA2 * kA),
                  MulAdd(odd_b, R::Splat(kB2 * kB), p[5]));
  }
};

// Has a value computed by this point. On Arm, GCC would first load a whole
// tile, and spill most of it.
template <class T>
HWY_INLINE typename Reals<T>::Vector Settled(typename Reals<T>::Vector value) {
#if HWY_ARCH_ARM_A64
  auto lanes = Reals<T>::LanesOf(value).raw;
  asm volatile("" : "+w"(lanes));
  Reals<T>::LanesOf(value).raw = lanes;
#endif
  return value;
}

// Applies a transform down the columns of a square, then along its rows. It
// loads column by column, and stores row by row.
template <class T, int kFrom, int kTo, auto kTransform, class Load, class Store>
HWY_INLINE void TransformSquare(const Load& load, const Store& store) {
  using Vector = typename Reals<T>::Vector;
  Vector half[kTo][kFrom];
  TARN_UNROLL
  for (int x = 0; x < kFrom; ++x) {
    Vector column[kFrom];
    Vector result[kTo];
    TARN_UNROLL
    for (int y = 0; y < kFrom; ++y) column[y] = load(y, x);
    kTransform(column, result);
    TARN_UNROLL
    for (int y = 0; y < kTo; ++y) half[y][x] = Settled<T>(result[y]);
  }
  TARN_UNROLL
  for (int y = 0; y < kTo; ++y) {
    Vector result[kTo];
    kTransform(half[y], result);
    result[0] = Settled<T>(result[0]);
    TARN_UNROLL
    for (int x = 0; x < kTo; ++x) store(y, x, result[x]);
  }
}

template <int kM>
void Filters(const float* filters, int64_t count, float* to,
             int64_t to_stride) {
  for (int64_t i = 0; i < count; i += kLanes) {
    TransformSquare<float, 3, kM + 2, Transforms<float, kM>::Filter>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          return hn::Load(kFloats, filters + (y * 3 + x) * count + i);
        },
        [&](int y, int x, Vec value) TARN_INLINE_LAMBDA {
          hn::Store(value, kFloats, to + (y * (kM + 2) + x) * to_stride + i);
        });
  }
}

// The addresses of a tile's pixels, by column and then by row.
template <class T, int kSide>
struct Pixels {
  T* at[kSide][kSide];
};

// Without masks, the last vector steps back over the one before.
template <class T, int kM>
HWY_NOINLINE void InputTile(const Pixels<const T, kM + 2>& given,
                            int64_t channels, T* tile,
                            int64_t position_stride) {
  using R = Reals<T>;
  for (int64_t next = 0; next < channels; next += R::kLanes) {
    const Pixels<const T, kM + 2>& pixels = Afresh(given);
    const int64_t c =
        R::kMasksAreFree ? next : std::min(next, channels - R::kLanes);
    const int64_t lanes = std::min<int64_t>(R::kLanes, channels - c);
    T* to = tile + c;
    TransformSquare<T, kM + 2, kM + 2, Transforms<T, kM>::Input>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          return R::LoadFirst(pixels.at[x][y] + c,
                              R::kMasksAreFree ? lanes : R::kLanes);
        },
        [&](int, int, auto value) TARN_INLINE_LAMBDA {
          R::StoreAndStep(value, to, position_stride);
        });
  }
}

template <class T, int kM>
void Input(const WinogradTiles& tiles, const Image& input, int64_t channels,
           const T* zeros, const WinogradDomain& to) {
  constexpr int kSide = kM + 2;
  T* tile = static_cast<T*>(to.data);
  const int64_t gap = tiles.x.dilation;
  for (int64_t y = 0; y < tiles.rows.size(); y = tiles.After(y)) {
    const int64_t top = tiles.y.Start(tiles.rows.begin + y);
    const IndexRange rows = {
        std::clamp<int64_t>(CeilDiv(-top, gap), 0, kSide),
        std::clamp<int64_t>(CeilDiv(tiles.y.input - top, gap), 0, kSide)};
    for (int64_t x = 0; x < tiles.columns.size(); x = tiles.After(x)) {
      Pixels<const T, kSide> pixels;
      int64_t column = tiles.x.Start(tiles.columns.begin + x);
      for (int j = 0; j < kSide; ++j, column += gap) {
        std::fill_n(pixels.at[j], kSide, zeros);
        if (column < 0 || column >= tiles.x.input) continue;
        for (int64_t i = rows.begin; i < rows.end; ++i)
          pixels.at[j][i] = input.At<T>(0, top + i * gap, column);
      }
      InputTile<T, kM>(pixels, channels, tile, to.position_stride);
      tile += to.tile_stride;
    }
  }
}

// Where one tile's outputs go. Those past the image go to a spare pixel, so
// that the loop has no tests, which a core that runs in order waits for.
template <class T, int kM>
struct OutputPlaces {
  Pixels<T, kM> outputs;
  Pixels<const T, kM> residuals;
  const T* bias;
  typename Reals<T>::Vector low;
  typename Reals<T>::Vector high;
};

// At `rows` by `columns` pixels that lie `stride` apart, from `first` on.
template <class T, int kM>
HWY_INLINE void Point(Pixels<T, kM>& pixels, T* first, int64_t stride,
                      int64_t width, int64_t rows, int64_t columns,
                      std::type_identity_t<T>* elsewhere) {
  const auto point = [&](int64_t down, int64_t across) TARN_INLINE_LAMBDA {
    TARN_UNROLL
    for (int i = 0; i < kM * kM; ++i) {
      const int x = i / kM;
      const int y = i % kM;
      pixels.at[x][y] =
          y < down && x < across ? first + (y * width + x) * stride : elsewhere;
    }
  };
  rows == kM&& columns == kM ? point(kM, kM) : point(rows, columns);
}

template <class T, int kM, bool kAddsResidual, bool kPartial>
HWY_NOINLINE void OutputTile(const T* tile, int64_t position_stride,
                             IndexRange channels,
                             const OutputPlaces<T, kM>& given) {
  using R = Reals<T>;
  for (int64_t c = channels.begin; c < channels.end; c += R::kLanes) {
    const OutputPlaces<T, kM>& places = Afresh(given);
    const int64_t lanes =
        kPartial ? std::min<int64_t>(R::kLanes, channels.end - c) : R::kLanes;
    const auto bias = R::LoadFirst(places.bias + c, lanes);
    const auto low = places.low;
    const auto high = places.high;
    const T* from = nullptr;
    TransformSquare<T, kM + 2, kM, Transforms<T, kM>::Output>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          if (y == 0) from = tile + x * position_stride + c;
          return R::LoadAndStep(from, (kM + 2) * position_stride);
        },
        [&](int y, int x, auto value) TARN_INLINE_LAMBDA {
          value = Add(value, bias);
          if (kAddsResidual) {
            value =
                Add(value, R::LoadFirst(places.residuals.at[x][y] + c, lanes));
          }
          R::StoreFirst(Within(value, low, high), places.outputs.at[x][y] + c,
                        lanes);
        });
  }
}

template <class T, int kM>
void Output(const WinogradTiles& tiles, const WinogradDomain& from,
            int64_t channels, const OutputRows& output) {
  using R = Reals<T>;
  constexpr int kWidestPanel = kMaxTileVectors * R::kLanes;
  HWY_ALIGN static constexpr T kZeros[kWidestPanel] = {};
  HWY_ALIGN T spare[kWidestPanel];
  const bool clamps = output.activation.kind == Activation::Kind::kClamp;
  const bool activates =
      !clamps && (output.slopes != nullptr ||
                  output.activation.kind != Activation::Kind::kNone);
  const auto* const residual = static_cast<const T*>(output.residual);
  OutputPlaces<T, kM> places = {
      .bias = output.bias ? static_cast<const T*>(output.bias) : kZeros,
      .low = R::Splat(clamps ? output.activation.alpha : -kInfinity),
      .high = R::Splat(clamps ? output.activation.beta : kInfinity)};
  for (auto& column : places.residuals.at) std::fill_n(column, kM, kZeros);
  const int64_t whole = channels / R::kLanes * R::kLanes;
  const int64_t width = tiles.x.output;
  const T* tile = static_cast<const T*>(from.data);
  const int64_t gap = tiles.x.dilation;
  const auto extent = [gap](int64_t outputs_left) {
    return outputs_left >= kM * gap ? kM : CeilDiv(outputs_left, gap);
  };
  for (int64_t y = 0; y < tiles.rows.size(); y = tiles.After(y)) {
    const int64_t rows = extent(tiles.rows.size() - y);
    for (int64_t x = 0; x < tiles.columns.size(); x = tiles.After(x)) {
      const int64_t columns = extent(tiles.columns.size() - x);
      const int64_t first = y * width + x;
      Point(places.outputs,
            static_cast<T*>(output.data) + first * output.stride,
            gap * output.stride, width, rows, columns, spare);
      if (residual != nullptr) {
        Point(places.residuals, residual + first * output.residual_stride,
              gap * output.residual_stride, width, rows, columns, kZeros);
      }
      (residual == nullptr
           ? OutputTile<T, kM, false, false>
           : OutputTile<T, kM, true, false>)(tile, from.position_stride,
                                             {0, whole}, places);
      if (whole < channels) {
        OutputTile<T, kM, true, true>(tile, from.position_stride,
                                      {whole, channels}, places);
      }
      for (int64_t r = 0; r < rows && activates; ++r) {
        OutputRows row = output.Advanced(first + r * gap * width);
        row.stride *= gap;
        ActivateOutput<T>(row, columns, channels);
      }
      tile += from.tile_stride;
    }
  }
}

template <class T>
void AnyInput(const WinogradTiles& tiles, const Image& input, int64_t channels,
              const void* zeros, const WinogradDomain& to) {
  (tiles.m == 2 ? Input<T, 2> : Input<T, 4>)(tiles, input, channels,
                                             static_cast<const T*>(zeros), to);
}

template <class T>
void AnyOutput(const WinogradTiles& tiles, const WinogradDomain& from,
               int64_t channels, const OutputRows& output) {
  (tiles.m == 2 ? Output<T, 2> : Output<T, 4>)(tiles, from, channels, output);
}

}  // namespace

void AnyFilters(int m, const float* filters, int64_t count, float* to,
                int64_t to_stride) {
  (m == 2 ? Filters<2> : Filters<4>)(filters, count, to, to_stride);
}

constexpr WinogradLoops kF32Transforms = {AnyInput<float>, AnyOutput<float>};
#if HWY_TARGET == HWY_STATIC_TARGET
constexpr WinogradLoops kF16Transforms = {AnyInput<Float16>,
                                          AnyOutput<Float16>};
#endif

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void TransformFilters(Isa isa, int m, const float* filters, int64_t count,
                      float* to, int64_t to_stride) {
  TARN_DISPATCH_FOR(isa, AnyFilters)(m, filters, count, to, to_stride);
}

const WinogradLoops& F32WinogradLoops(Isa isa) {
  return *TARN_COPY_FOR(isa, kF32Transforms);
}

const WinogradLoops& F16WinogradLoops() {
  return HWY_STATIC_DISPATCH(kF16Transforms);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
