// Elementwise operators, reductions and normalizations.

#include <cmath>
#include <numbers>
#include <utility>

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/reshape.h"
#include "ops/normalization/group_norm.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/softmax.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/reduce.h"
#include "tests/plans/motifs.h"

namespace tarn::test {
namespace {

using enum Elemwise::Mode;

// A tensor to write formulas with. Sums and products come in either order.
struct Term {
  Term Then(Elemwise::Mode mode, float alpha = 0, float beta = 0) const {
    return {g, g.Apply(Elemwise{mode, alpha, beta}, {var})};
  }
  Term With(Elemwise::Mode mode, Var* other) const {
    Vars inputs = {var, other};
    if (g.Chance(mode == kAdd || mode == kMul ? 50 : 4)) {
      std::swap(inputs[0], inputs[1]);
    }
    return {g, g.Apply(Elemwise{mode}, inputs)};
  }
  // The number is sometimes a little off.
  Term With(Elemwise::Mode mode, double number) const {
    return With(mode, g.Number(g.Chance(6) ? number * 1.05 + 0.01 : number));
  }

  Grower& g;
  Var* var;
};

// A shape that broadcasts to `dims`.
Dims Thinned(Grower& g, Dims dims) {
  for (int64_t& dim : dims) {
    if (g.Chance(50)) dim = 1;
  }
  if (g.Chance(50)) {
    dims.erase(dims.begin(), dims.begin() + g.Between(0, std::ssize(dims)));
  }
  return dims;
}

// The shape of one value per channel of an image, or per column of a matrix.
Dims PerChannel(Grower& g, const Var* x) {
  if (RankOf(x) < 2 || g.Chance(10)) return Thinned(g, DimsOf(x));
  const bool of_matrix = x->producer && x->producer->op.name() == "MatMul";
  if (g.Chance(of_matrix ? 85 : 15)) return {DimsOf(x).back()};
  Dims dims(RankOf(x) - 1, 1);
  dims[0] = DimsOf(x)[1];
  if (g.Chance(50)) dims.insert(dims.begin(), 1);
  return dims;
}

Term Gate(Grower& g, const Term& x) {
  switch (g.Between(0, 5)) {
    case 0:
      return x.Then(kSigmoid);
    case 1:
      return x.Then(kHardSigmoid, g.OneOf({1.0F / 6, 0.2F}), 0.5F);
    case 2:
      return x.With(kAdd, 3).Then(kClamp, 0, 6).With(kDiv, 6);
    case 3:
      return x.Then(kSoftplus).Then(kTanh);
    case 4:
      return x.With(kDiv, std::numbers::sqrt2).Then(kErf).With(kAdd, 1);
    default:
      return x.With(kPow, 3)
          .With(kMul, 0.044715)
          .With(kAdd, x.var)
          .With(kMul, std::sqrt(2 / std::numbers::pi))
          .Then(kTanh)
          .With(kAdd, 1);
  }
}

}  // namespace

Var* Activate(Grower& g, Var* x) {
  const Elemwise op = g.OneOf<Elemwise>({{kRelu},
                                         {kRelu},
                                         {kRelu},
                                         {kClamp, 0, 6},
                                         {kClamp, -0.3F, 0.4F},
                                         {kLeakyRelu, 0.1F},
                                         {kHardSigmoid, 0.2F, 0.5F},
                                         {kHardSwish},
                                         {kSigmoid},
                                         {kSilu},
                                         {kGelu},
                                         {kGeluTanh},
                                         {kTanh}});
  return g.Apply(op, {x});
}

Var* SpelledActivation(Grower& g, Var* x) {
  const Term term{g, x};
  switch (g.Between(0, 5)) {
    case 0:
      return term.With(kMax, -0.2).With(kMin, g.OneOf({0.5, 6.0, -0.3})).var;
    case 1:
      return g.Apply(Elemwise{kClip}, {x, g.Number(0), g.Number(0.7)});
    case 2:
      return Gate(g, term).var;
    case 3:
      return term.With(kMul, 0.5).With(kMul, Gate(g, term).var).var;
    default:
      const Term gated =
          Gate(g, term).With(kMul, g.Chance(90) ? x : g.PickLike(DimsOf(x)));
      return g.Chance(50) ? gated.With(kMul, 0.5).var : gated.var;
  }
}

Var* Unary(Grower& g, Var* x) {
  const Term term{g, x};
  if (g.Chance(15)) {
    Var* cast = g.Apply(Cast{g.OneOf({DType::kF32, DType::kF64})}, {x});
    return g.Apply(Cast{DType::kF32}, {cast});
  }
  if (g.Chance(60)) {
    return term
        .Then(g.OneOf({kAbs, kNeg, kExp, kErf, kSin, kElu, kSoftplus, kMish}),
              1)
        .var;
  }
  const Term positive = term.Then(kAbs).With(kAdd, 0.5);
  if (g.Chance(50)) {
    return positive.Then(g.OneOf({kSqrt, kLog, kReciprocal})).var;
  }
  return positive.With(kPow, g.OneOf<double>({-2, -1, -0.5, 0.5, 1, 2, 3})).var;
}

Var* Binary(Grower& g, Var* x) {
  Dims dims = g.Chance(50) ? DimsOf(x) : Thinned(g, DimsOf(x));
  if (g.Chance(10)) {  // Then x is broadcast too.
    for (int64_t& dim : dims) dim = dim == 1 ? 2 : dim;
    if (dims.size() < 5 && g.Chance(30)) dims.insert(dims.begin(), 1);
  }
  Var* other = g.Chance(60) ? g.PickLike(dims) : g.Weights(dims, 1, 1.5);
  const auto mode = g.OneOf({kAdd, kAdd, kMul, kMul, kSub, kDiv, kMin, kPRelu});
  return Term{g, x}.With(mode, other).var;
}

Var* ChannelAffine(Grower& g, Var* x) {
  const Dims dims = PerChannel(g, x);
  Var* scale = g.Weights(dims, 1.5);
  Var* shift = g.Weights(g.Chance(90) ? dims : PerChannel(g, x));
  const Term term{g, x};
  switch (g.Between(0, 4)) {
    case 0:
      return term.With(kAdd, shift).var;
    case 1:
      return term.With(kMul, scale).var;
    case 2:
      return g.Apply(Elemwise{kMulAdd}, {x, scale, shift});
    case 3:
      return term.With(kSub, shift).With(kDiv, g.Weights(dims, 0.5, 1)).var;
    default:
      return term.With(kMul, scale).With(kAdd, shift).var;
  }
}

Var* ConstantChain(Grower& g, Var* x) {
  for (int64_t left = g.Between(2, 4); left > 0 && x != nullptr; --left) {
    const Dims dims = Thinned(g, DimsOf(x));
    // 0 and 1 change nothing, unless they broadcast.
    Var* constant = g.Chance(30) ? g.Weights(dims, 0, g.OneOf({0, 1}))
                                 : g.Weights(dims, 0.5, 1);
    x = Term{g, x}.With(g.OneOf({kAdd, kSub, kMul, kDiv}), constant).var;
  }
  return x;
}

Var* AddResidual(Grower& g, Var* x) {
  Var* other = g.PickLike(g.Chance(90) ? DimsOf(x) : Thinned(g, DimsOf(x)));
  return Term{g, x}.With(g.Chance(90) ? kAdd : kSub, other).var;
}

// The condition is exact: one that rounding could tip would prove nothing.
Var* Select(Grower& g, Var* x) {
  const Dims dims = Thinned(g, DimsOf(x));
  Var* condition = g.Chance(50) ? g.Input(dims, DType::kBool)
                                : Term{g, g.Input(dims)}.With(kLess, 0.2).var;
  return g.Apply(Elemwise{kWhere},
                 {condition, x, g.PickLike(Thinned(g, DimsOf(x)))});
}

Var* Reduction(Grower& g, Var* x) {
  using Mode = Reduce::Mode;
  if (g.Chance(10)) {
    return g.Apply(Cumulative{.reverse = g.Chance(50)},
                   {x, g.Ints({g.AxisOf(x)})});
  }
  Reduce op{.mode = g.OneOf({Mode::kSum, Mode::kMean, Mode::kMean, Mode::kMax,
                             Mode::kMin, Mode::kL2, Mode::kLogSumExp}),
            .keep_dims = g.Chance(70)};
  for (int axis = 0; axis < RankOf(x); ++axis) {
    if (g.Chance(35)) op.axes.push_back(axis - g.OneOf({0, RankOf(x)}));
  }
  Var* y = g.Apply(op, {x});
  return op.keep_dims && g.Chance(60) ? Term{g, x}.With(kSub, y).var : y;
}

Var* Normalize(Grower& g, Var* x) {
  const Dims& dims = DimsOf(x);
  if (dims.size() < 2 || g.Chance(35)) {
    return g.Apply(Softmax{g.AxisOf(x), g.Chance(30)}, {x});
  }
  if (g.Chance(10)) {
    return g.Apply(LocalResponseNorm{g.Between(1, 5), 0.5F}, {x});
  }
  if (g.Chance(50)) {
    Var* y = g.Apply(GroupNorm{g.OneOf({0, 1, 2, 4})},
                     {x, g.Weights({dims[1]}), g.Weights({dims[1]})});
    if (y != nullptr && g.Chance(40)) y = ChannelAffine(g, y);
    return g.Chance(50) ? Activate(g, y) : y;
  }
  const int64_t first = g.Between(1, RankOf(x) - 1);
  const int64_t last = g.Chance(60) ? first : g.Between(first, RankOf(x) - 1);
  const LayerNorm op{.first_axis = first,
                     .last_axis = last,
                     .subtracts_mean = g.Chance(70),
                     .has_scale = g.Chance(60),
                     .has_bias = g.Chance(50)};
  Dims span(dims.begin() + first, dims.begin() + last + 1);
  span.resize(dims.size() - first, 1);
  Vars inputs = {x};
  if (op.has_scale) inputs.push_back(g.Weights(span));
  if (op.has_bias) inputs.push_back(g.Weights(span));
  return g.Apply(op, inputs);
}

Var* SpelledLayerNorm(Grower& g, Var* x) {
  if (RankOf(x) < 2) return nullptr;
  const int64_t axis = g.OneOf({1, RankOf(x) - 1});
  const auto mean = [&](const Term& term) {
    const Reduce op{
        .mode = g.Chance(95) ? Reduce::Mode::kMean : Reduce::Mode::kSum,
        .axes = {g.Chance(92) ? axis : g.AxisOf(x)},
        .keep_dims = g.Chance(95)};
    return Term{g, g.Apply(op, {term.var})};
  };
  const Term term{g, x};
  const Term d = g.Chance(70) ? term.With(kSub, mean(term).var) : term;
  const Term root = mean(g.Chance(50) ? d.With(kPow, 2) : d.With(kMul, d.var))
                        .With(kAdd, g.OneOf({1e-5, 0.1}))
                        .Then(kSqrt);
  const Term y = g.Chance(50) ? d.With(kDiv, root.var)
                              : d.With(kMul, root.Then(kReciprocal).var);
  Dims span(RankOf(x) - axis, 1);
  span[0] = DimsOf(x)[axis];
  if (g.Chance(15)) span = Thinned(g, DimsOf(x));
  return y.With(kMul, g.Weights(span)).With(kAdd, g.Weights(span)).var;
}

Var* SpelledGroupNorm(Grower& g, Var* x) {
  const int64_t groups = g.Between(1, 4);
  Var* grouped = g.Apply(Reshape{}, {x, g.Ints({0, groups, -1})});
  const double spread = g.OneOf({0.0, 0.0, 0.5});
  Var* normal = g.Apply(GroupNorm{}, {grouped, g.Weights({groups}, spread, 1),
                                      g.Weights({groups}, spread)});
  Var* y = g.Apply(Reshape{}, {normal, g.Ints(DimsOf(x))});
  return y == nullptr ? nullptr : ChannelAffine(g, y);
}

}  // namespace tarn::test
