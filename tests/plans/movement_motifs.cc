// The operators that become views, or whose parts are produced in place.

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/resampling/pad.h"
#include "ops/resampling/resize.h"
#include "tests/plans/motifs.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

int MostlyChannels(Grower& g, const Var* x) {
  if (RankOf(x) > 1 && g.Chance(65)) return 1;
  return static_cast<int>(g.Between(0, RankOf(x) - 1));
}

// Something made of `x` that can be joined to it along `axis`.
Var* Branch(Grower& g, Var* x, int axis) {
  if (g.Chance(10)) return x;
  if (g.Chance(10)) return g.PickLike(DimsOf(x), axis);
  if (g.Chance(5)) return g.Weights(DimsOf(x));
  Var* y = g.OneOf({Convolve, Convolve, Convolve, Pool, Activate, Binary, Dense,
                    Normalize, Join, Crop, AddBorder, Rescale})(g, x);
  Dims pattern = DimsOf(x);
  pattern[axis] = kOpenDim;
  if (y != nullptr && std::ranges::equal(DimsOf(y), pattern, MayEqual)) {
    return y;
  }
  return Activate(g, x);
}

Var* Reshaped(Grower& g, Var* x, DimsView dims) {
  return g.Apply(Reshape{}, {x, g.Ints(dims)});
}

}  // namespace

Var* Join(Grower& g, Var* x) {
  if (RankOf(x) == 0) return nullptr;
  const int axis = MostlyChannels(g, x);
  Vars parts(g.OneOf({1, 2, 2, 2, 3, 4}));
  for (Var*& part : parts) part = Branch(g, x, axis);
  return g.Apply(Concat{axis - g.OneOf({0, RankOf(x)})}, parts);
}

// Each layer reads all the results before it.
Var* DenseBlock(Grower& g, Var* x) {
  if (RankOf(x) < 2) return nullptr;
  Vars parts = {x};
  for (int64_t left = g.Between(2, 3); left > 0 && x != nullptr; --left) {
    if (g.Chance(30)) parts = {x};
    Var* part = Branch(g, x, 1);
    parts.insert(g.Chance(85) ? parts.end() : parts.begin(), part);
    x = g.Apply(Concat{1}, parts);
  }
  return x;
}

Var* SplitAndJoin(Grower& g, Var* x) {
  if (RankOf(x) == 0) return nullptr;
  const int axis = MostlyChannels(g, x);
  const int64_t size = DimsOf(x)[axis];
  const int64_t cut = g.Between(0, size);
  Vars parts = g.Chance(60)
                   ? g.ApplyAll(Split{axis, g.Between(1, 3)}, {x})
                   : g.ApplyAll(Split{axis, 2}, {x, g.Ints({cut, size - cut})});
  if (parts.empty() || g.Chance(20)) return nullptr;
  for (Var*& part : parts) {
    if (g.Chance(50)) part = Branch(g, part, axis);
  }
  if (g.Chance(30)) std::reverse(parts.begin(), parts.end());
  return g.Apply(Concat{axis}, parts);
}

Var* ShuffleChannels(Grower& g, Var* x) {
  if (RankOf(x) < 2) return nullptr;
  const int64_t groups = g.OneOf({2, 2, 3, 4});
  Vars parts(g.Chance(85) ? groups : g.Between(1, 4));
  for (Var*& part : parts) {
    part = g.Chance(70) ? g.OneOf({Activate, ChannelAffine})(g, x)
                        : Branch(g, x, 1);
  }
  Var* joined = g.Apply(Concat{1}, parts);
  if (joined == nullptr) return nullptr;
  Dims grouped = DimsOf(joined);
  grouped[1] = -1;
  grouped.insert(grouped.begin() + (g.Chance(85) ? 1 : 2), groups);
  Dims perm(grouped.size());
  std::iota(perm.begin(), perm.end(), 0);
  std::swap(perm[1], perm[2]);
  return Reshaped(g, g.Apply(Transpose{perm}, {Reshaped(g, joined, grouped)}),
                  DimsOf(joined));
}

Var* Crop(Grower& g, Var* x) {
  Dims starts;
  Dims ends;
  Dims axes;
  Dims steps;
  for (int axis = 0; axis < RankOf(x); ++axis) {
    if (g.Chance(60)) continue;
    const int64_t size = DimsOf(x)[axis];
    axes.push_back(axis);
    steps.push_back(g.OneOf({1, 1, 1, 2, 3, -1, -2}));
    starts.push_back(g.Chance(40) ? 0 : g.Between(0, size / 2));
    ends.push_back(g.Chance(40) ? size : g.Between(size / 2, size));
    if (steps.back() < 0) {
      std::swap(starts.back(), ends.back());
      ends.back() -= size + 1;
    }
  }
  return g.Apply(
      Slice{}, {x, g.Ints(starts), g.Ints(ends), g.Ints(axes), g.Ints(steps)});
}

Var* Permute(Grower& g, Var* x) {
  Dims perm(RankOf(x));
  std::iota(perm.begin(), perm.end(), 0);
  for (int i = 1; i < RankOf(x); ++i) std::swap(perm[i], perm[g.Between(0, i)]);
  Var* y = g.Apply(Transpose{perm}, {x});
  if (y == nullptr || g.Chance(55)) return y;
  return g.OneOf({Permute, Permute, AddResidual, Activate})(g, y);
}

// As ConvNeXt and vision transformers go from an image to rows, and back.
Var* ChannelsLastBlock(Grower& g, Var* x) {
  if (RankOf(x) != 4) return nullptr;
  const bool flat = g.Chance(40);
  Var* y = flat ? g.Apply(Transpose{{0, 2, 1}}, {Reshaped(g, x, {0, 0, -1})})
                : g.Apply(Transpose{{0, 2, 3, 1}}, {x});
  for (int64_t left = g.Between(0, 3); left > 0 && y != nullptr; --left) {
    y = g.OneOf({Dense, Dense, SpelledLayerNorm, Normalize, Binary})(g, y);
  }
  y = flat ? Reshaped(g, g.Apply(Transpose{{0, 2, 1}}, {y}),
                      {0, 0, DimsOf(x)[2], DimsOf(x)[3]})
           : g.Apply(Transpose{{0, 3, 1, 2}}, {y});
  return y != nullptr && g.Chance(50) ? AddResidual(g, y) : y;
}

Var* Regroup(Grower& g, Var* x) {
  Dims dims = DimsOf(x);
  if (dims.empty() || g.Chance(15)) {
    return g.Apply(Unsqueeze{}, {x, g.Ints({g.Between(0, RankOf(x))})});
  }
  if (g.Chance(15)) return g.Apply(Squeeze{}, {x});
  if (g.Chance(15)) {  // The target comes from shape arithmetic.
    Var* leading = g.Apply(Shape{.end = g.Between(1, RankOf(x))}, {x});
    return g.Apply(Reshape{}, {x, g.Apply(Concat{}, {leading, g.Ints({-1})})});
  }
  // A factor moves from one axis to another, which may be new.
  const int64_t from = g.Between(0, RankOf(x) - 1);
  const int64_t factor = g.Chance(50) ? std::max<int64_t>(dims[from], 1)
                                      : std::gcd(dims[from], g.Between(2, 6));
  dims[from] /= factor;
  if (dims.size() < 5 && g.Chance(40)) {
    dims.insert(dims.begin() + from + g.Between(0, 1), factor);
  } else {
    dims[g.Between(0, RankOf(x) - 1)] *= factor;
    if (dims[from] == 1 && g.Chance(70)) dims.erase(dims.begin() + from);
  }
  Var* y = Reshaped(g, x, dims);
  if (y == nullptr || g.Chance(55)) return y;
  return g.OneOf({Regroup, Regroup, AddResidual, Activate})(g, y);
}

Var* Broadcast(Grower& g, Var* x) {
  const bool tiles = g.Chance(30);
  Dims list = DimsOf(x);
  for (int64_t& dim : list) {
    dim = (tiles && g.Chance(30)) || dim == 1 ? g.Between(1, 4) : 1;
  }
  return g.Apply(tiles ? Op(Tile{}) : Op(Expand{}), {x, g.Ints(list)});
}

Var* PickIndices(Grower& g, Var* x) {
  if (RankOf(x) == 0) return nullptr;
  const int axis = MostlyChannels(g, x);
  const int64_t size = DimsOf(x)[axis];
  if (size == 0) return nullptr;
  const Dims dims = g.OneOf<Dims>({{}, {1}, {2}, {3}, {2, 2}});
  std::vector<double> indices(ElementCount(dims));
  for (double& index : indices) {
    index = static_cast<double>(g.Between(-size, size - 1));
  }
  return g.Apply(Gather{axis},
                 {x, g.Constant(MakeTensor(DType::kI64, dims, indices))});
}

// Zeros before a window may become its padding; nothing else may.
Var* AddBorder(Grower& g, Var* x) {
  if (ElementCount(DimsOf(x)) == 0) return nullptr;
  using enum Pad::Mode;
  const Pad op{
      g.OneOf({kConstant, kConstant, kConstant, kReflect, kEdge, kWrap})};
  const int rank = RankOf(x);
  const int first = g.OneOf({0, 1, 2, 2, 2});
  const int least = g.Chance(15) ? -1 : 0;
  Dims pads(2 * DimsOf(x).size());
  for (int i = 0; i < 2 * rank; ++i) {
    if (i % rank >= first) pads[i] = g.Between(least, 2);
  }
  Vars inputs = {x, g.Ints(pads)};
  if (g.Chance(50)) inputs.push_back(g.Number(g.OneOf({0.0, 0.5})));
  Var* y = g.Apply(op, inputs);
  return y != nullptr && g.Chance(60) ? g.OneOf({Convolve, Pool})(g, y) : y;
}

Var* Rescale(Grower& g, Var* x) {
  using enum Interpolation;
  using enum Resize::Coordinates;
  const Resize op{
      .interpolation = g.OneOf({kNearest, kNearest, kLinear, kLinear, kCubic}),
      .coordinates = g.OneOf({kHalfPixel, kAlignCorners, kAsymmetric}),
      .rounding =
          g.OneOf({Resize::Rounding::kHalfDown, Resize::Rounding::kDown}),
      .antialias = g.Chance(10)};
  Dims sizes = DimsOf(x);
  std::vector<double> scales(sizes.size(), 1);
  const double scale = g.OneOf({2.0, 2.0, 3.0, 1.0, 0.5, 1.5});
  for (int axis = g.Chance(90) ? 2 : 1; axis < RankOf(x); ++axis) {
    sizes[axis] = g.Between(1, 2 * sizes[axis]);
    scales[axis] = scale;
  }
  return g.Apply(op, {x, g.Chance(40) ? g.Ints(sizes)
                                      : g.Constant(F32({RankOf(x)}, scales))});
}

}  // namespace tarn::test
