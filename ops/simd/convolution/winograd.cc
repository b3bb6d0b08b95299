#include "ops/simd/convolution/winograd.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/convolution/winograd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/matmul/output_rows-inl.h"
#include "ops/simd/vector-inl.h"

// GCC gives a lambda the target of its function only when told.
#undef TARN_INLINE_LAMBDA
#define TARN_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// The one-dimensional transforms. Each evaluates polynomials at 0, at pairs of
// opposite points and at infinity; the filter's carries the divisions.
template <int kM>
struct Transforms;

template <>
struct Transforms<2> {
  static HWY_INLINE void Filter(const Vec (&g)[3], Vec (&u)[4]) {
    const Vec even = hn::Add(g[0], g[2]);
    u[0] = hn::Neg(g[0]);
    u[1] = hn::Mul(hn::Add(even, g[1]), Splat(0.5F));
    u[2] = hn::Mul(hn::Sub(even, g[1]), Splat(0.5F));
    u[3] = g[2];
  }
  static HWY_INLINE void Input(const Vec (&d)[4], Vec (&v)[4]) {
    v[0] = hn::Sub(d[2], d[0]);
    v[1] = hn::Add(d[2], d[1]);
    v[2] = hn::Sub(d[2], d[1]);
    v[3] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void Output(const Vec (&p)[4], Vec (&y)[2]) {
    y[0] = hn::Add(hn::Add(p[1], p[2]), p[0]);
    y[1] = hn::Add(hn::Sub(p[1], p[2]), p[3]);
  }
};

template <>
struct Transforms<4> {
  // Nearly reciprocal points round less than the textbook's 1 and 2, and their
  // powers are exact in a float.
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kA2 = kA * kA;
  static constexpr float kB2 = kB * kB;

  // even + point * odd, and even - point * odd.
  static HWY_INLINE void Pair(Vec even, Vec odd, float point, Vec* to) {
    to[0] = hn::MulAdd(odd, Splat(point), even);
    to[1] = hn::NegMulAdd(odd, Splat(point), even);
  }

  static HWY_INLINE void Filter(const Vec (&g)[3], Vec (&u)[6]) {
    const Vec at_a = Splat(1 / (2 * kA2 * (kA2 - kB2)));
    const Vec at_b = Splat(1 / (2 * kB2 * (kB2 - kA2)));
    u[0] = hn::Mul(g[0], Splat(1 / (kA2 * kB2)));
    Pair(hn::Mul(hn::MulAdd(g[2], Splat(kA2), g[0]), at_a), hn::Mul(g[1], at_a),
         kA, u + 1);
    Pair(hn::Mul(hn::MulAdd(g[2], Splat(kB2), g[0]), at_b), hn::Mul(g[1], at_b),
         kB, u + 3);
    u[5] = g[2];
  }
  static HWY_INLINE void Input(const Vec (&d)[6], Vec (&v)[6]) {
    const Vec even_a = hn::NegMulAdd(d[2], Splat(kB2), d[4]);
    const Vec odd_a = hn::NegMulAdd(d[1], Splat(kB2), d[3]);
    v[0] = hn::NegMulAdd(hn::NegMulAdd(d[0], Splat(kB2), d[2]), Splat(kA2),
                         even_a);
    Pair(even_a, odd_a, kA, v + 1);
    Pair(hn::NegMulAdd(d[2], Splat(kA2), d[4]),
         hn::NegMulAdd(d[1], Splat(kA2), d[3]), kB, v + 3);
    v[5] =
        hn::NegMulAdd(odd_a, Splat(kA2), hn::NegMulAdd(d[3], Splat(kB2), d[5]));
  }
  static HWY_INLINE void Output(const Vec (&p)[6], Vec (&y)[4]) {
    const Vec even_a = hn::Add(p[1], p[2]);
    const Vec even_b = hn::Add(p[3], p[4]);
    const Vec odd_a = hn::Sub(p[1], p[2]);
    const Vec odd_b = hn::Sub(p[3], p[4]);
    y[0] = hn::Add(hn::Add(even_a, even_b), p[0]);
    y[1] = hn::MulAdd(odd_a, Splat(kA), hn::Mul(odd_b, Splat(kB)));
    y[2] = hn::MulAdd(even_a, Splat(kA2), hn::Mul(even_b, Splat(kB2)));
    y[3] = hn::MulAdd(odd_a, Splat(kA2 * kA),
                      hn::MulAdd(odd_b, Splat(kB2 * kB), p[5]));
  }
};

// Applies a transform down the columns of a square, then along its rows.
template <int kFrom, int kTo,
          void (*kTransform)(const Vec (&)[kFrom], Vec (&)[kTo]), class Load,
          class Store>
HWY_INLINE void TransformSquare(const Load& load, const Store& store) {
  Vec half[kTo][kFrom];
  TARN_UNROLL
  for (int x = 0; x < kFrom; ++x) {
    Vec column[kFrom];
    Vec result[kTo];
    TARN_UNROLL
    for (int y = 0; y < kFrom; ++y) column[y] = load(y, x);
    kTransform(column, result);
    TARN_UNROLL
    for (int y = 0; y < kTo; ++y) half[y][x] = result[y];
  }
  TARN_UNROLL
  for (int y = 0; y < kTo; ++y) {
    Vec result[kTo];
    kTransform(half[y], result);
    TARN_UNROLL
    for (int x = 0; x < kTo; ++x) store(y, x, result[x]);
  }
}

template <int kM>
void Filters(const float* filters, int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += kLanes) {
    TransformSquare<3, kM + 2, Transforms<kM>::Filter>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          return hn::Load(kFloats, filters + (y * 3 + x) * count + i);
        },
        [&](int y, int x, Vec value) TARN_INLINE_LAMBDA {
          hn::Store(value, kFloats, to + (y * (kM + 2) + x) * count + i);
        });
  }
}

template <int kM, bool kPartial>
HWY_INLINE void InputVector(const float* const (&pixels)[kM + 2][kM + 2],
                            int64_t channel, int64_t lanes, float* to,
                            int64_t position_stride) {
  TransformSquare<kM + 2, kM + 2, Transforms<kM>::Input>(
      [&](int y, int x) TARN_INLINE_LAMBDA {
        const float* from = pixels[y][x] + channel;
        return kPartial ? LoadFirst(kFloats, from, lanes)
                        : hn::LoadU(kFloats, from);
      },
      [&](int, int, Vec value) TARN_INLINE_LAMBDA {
        hn::Store(value, kFloats, to);
        to += position_stride;
      });
}

template <int kM>
void Input(const WinogradTiles& tiles, const Image& input, int64_t channels,
           const float* zeros, const WinogradDomain& to) {
  float* tile = to.data;
  for (int64_t y = tiles.rows.begin; y < tiles.rows.end; y += kM) {
    for (int64_t x = tiles.columns.begin; x < tiles.columns.end; x += kM) {
      const float* pixels[kM + 2][kM + 2];
      for (int i = 0; i < kM + 2; ++i) {
        const int64_t row = tiles.y.Start(y) + i;
        for (int j = 0; j < kM + 2; ++j) {
          const int64_t column = tiles.x.Start(x) + j;
          const bool inside = row >= 0 && row < tiles.y.input && column >= 0 &&
                              column < tiles.x.input;
          pixels[i][j] = inside ? input.At(0, row, column) : zeros;
        }
      }
      int64_t c = 0;
      for (; c + kLanes <= channels; c += kLanes) {
        InputVector<kM, false>(pixels, c, kLanes, tile + c, to.position_stride);
      }
      if (c < channels) {
        InputVector<kM, true>(pixels, c, channels - c, tile + c,
                              to.position_stride);
      }
      tile += to.tile_stride;
    }
  }
}

// The whole vectors of a whole tile, without a test for each pixel. Returns how
// many channels that was.
template <int kM, bool kAddsResidual>
HWY_NOINLINE int64_t OutputWhole(const float* tile, int64_t position_stride,
                                 int64_t channels, const OutputRows output,
                                 int64_t width) {
  const bool clamps = output.activation.kind == Activation::Kind::kClamp;
  const Vec low = Splat(clamps ? output.activation.alpha : -kInfinity);
  const Vec high = Splat(clamps ? output.activation.beta : kInfinity);
  int64_t c = 0;
  for (; c + kLanes <= channels; c += kLanes) {
    const Vec bias = output.bias == nullptr
                         ? hn::Zero(kFloats)
                         : hn::LoadU(kFloats, output.bias + c);
    TransformSquare<kM + 2, kM, Transforms<kM>::Output>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          return hn::Load(kFloats,
                          tile + (y * (kM + 2) + x) * position_stride + c);
        },
        [&](int y, int x, Vec value) TARN_INLINE_LAMBDA {
          const int64_t pixel = y * width + x;
          value = hn::Add(value, bias);
          if (kAddsResidual) {
            const float* from =
                output.residual + pixel * output.residual_stride;
            value = hn::Add(value, hn::LoadU(kFloats, from + c));
          }
          hn::StoreU(Within(value, low, high), kFloats,
                     output.data + pixel * output.stride + c);
        });
  }
  return c;
}

// `rows` by `columns` of the tile's outputs exist.
template <int kM>
void OutputTile(const float* tile, int64_t position_stride, int64_t channels,
                const OutputRows output, int64_t width, int64_t rows,
                int64_t columns) {
  const bool clamps = output.activation.kind == Activation::Kind::kClamp;
  const Vec low = Splat(output.activation.alpha);
  const Vec high = Splat(output.activation.beta);
  int64_t c = 0;
  // On a core that runs in order, the tests below cost more than the sums.
  if (kIsa == Isa::kNeon && rows == kM && columns == kM) {
    c = (output.residual == nullptr
             ? OutputWhole<kM, false>
             : OutputWhole<kM, true>)(tile, position_stride, channels, output,
                                      width);
  }
  for (; c < channels; c += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, channels - c);
    const Vec bias = output.bias == nullptr
                         ? hn::Zero(kFloats)
                         : LoadFirst(kFloats, output.bias + c, lanes);
    TransformSquare<kM + 2, kM, Transforms<kM>::Output>(
        [&](int y, int x) TARN_INLINE_LAMBDA {
          return hn::Load(kFloats,
                          tile + (y * (kM + 2) + x) * position_stride + c);
        },
        [&](int y, int x, Vec value) TARN_INLINE_LAMBDA {
          if (y >= rows || x >= columns) return;
          const int64_t pixel = y * width + x;
          value = hn::Add(value, bias);
          if (output.residual != nullptr) {
            const float* from =
                output.residual + pixel * output.residual_stride;
            value = hn::Add(value, LoadFirst(kFloats, from + c, lanes));
          }
          if (clamps) value = Within(value, low, high);
          StoreFirst(value, kFloats, output.data + pixel * output.stride + c,
                     lanes);
        });
  }
  for (int64_t y = 0; y < rows && !clamps; ++y) {
    ActivateOutput(output.Advanced(y * width), columns, channels);
  }
}

template <int kM>
void Output(const WinogradTiles& tiles, const WinogradDomain& from,
            int64_t channels, const OutputRows& output) {
  const float* tile = from.data;
  for (int64_t y = 0; y < tiles.rows.size(); y += kM) {
    for (int64_t x = 0; x < tiles.columns.size(); x += kM) {
      OutputTile<kM>(tile, from.position_stride, channels,
                     output.Advanced(y * tiles.x.output + x), tiles.x.output,
                     std::min<int64_t>(kM, tiles.rows.size() - y),
                     std::min<int64_t>(kM, tiles.columns.size() - x));
      tile += from.tile_stride;
    }
  }
}

}  // namespace

void AnyFilters(int m, const float* filters, int64_t count, float* to) {
  (m == 2 ? Filters<2> : Filters<4>)(filters, count, to);
}

void AnyInput(const WinogradTiles& tiles, const Image& input, int64_t channels,
              const float* zeros, const WinogradDomain& to) {
  (tiles.m == 2 ? Input<2> : Input<4>)(tiles, input, channels, zeros, to);
}

void AnyOutput(const WinogradTiles& tiles, const WinogradDomain& from,
               int64_t channels, const OutputRows& output) {
  (tiles.m == 2 ? Output<2> : Output<4>)(tiles, from, channels, output);
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void TransformFilters(Isa isa, int m, const float* filters, int64_t count,
                      float* to) {
  TARN_DISPATCH_FOR(isa, AnyFilters)(m, filters, count, to);
}

void TransformInput(const WinogradTiles& tiles, const Image& input,
                    int64_t channels, const float* zeros,
                    const WinogradDomain& to) {
  TARN_DISPATCH(AnyInput)(tiles, input, channels, zeros, to);
}

void TransformOutput(const WinogradTiles& tiles, const WinogradDomain& from,
                     int64_t channels, const OutputRows& output) {
  TARN_DISPATCH(AnyOutput)(tiles, from, channels, output);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
