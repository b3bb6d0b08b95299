#include "ops/attention/rotary.h"

#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/reshape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

constexpr int64_t kEnd = INT64_MAX;

Var* Features(GraphBuilder& builder, Var* x, int64_t start, int64_t end,
              int64_t step = 1) {
  return builder.Apply(Slice{}, {x, builder.Ints({start}), builder.Ints({end}),
                                 builder.Ints({-1}), builder.Ints({step})});
}

// The first and the second members of the pairs.
Vars Unpair(GraphBuilder& builder, Var* x, bool interleaved) {
  if (interleaved) {
    return {Features(builder, x, 0, kEnd, 2), Features(builder, x, 1, kEnd, 2)};
  }
  return builder.ApplyAll(Split{.axis = -1, .parts = 2}, {x})
      .value_or(Vars{x, x});  // The builder keeps the error.
}

Var* Alternate(GraphBuilder& builder, Vars members) {
  for (Var*& member : members) {
    member = builder.Apply(Unsqueeze{}, {member, builder.Ints({-1})});
  }
  return builder.Apply(Reshape{}, {builder.Apply(Concat{.axis = -1}, members),
                                   builder.Ints({0, 0, 0, -1})});
}

}  // namespace

Var* Rotate(const Rotation& rotation, GraphBuilder& builder, Var* x,
            Var* cosines, Var* sines) {
  using enum Elemwise::Mode;
  const auto map = [&](Elemwise::Mode mode, VarsView inputs) {
    return builder.Apply(Elemwise{.mode = mode}, inputs);
  };
  const bool turns_all =
      rotation.features == 0 ||
      (x->desc.shape && x->desc.shape->back() == rotation.features);
  const Vars pairs = Unpair(
      builder, turns_all ? x : Features(builder, x, 0, rotation.features),
      rotation.interleaved);
  Vars parts = {
      map(kMulAdd,
          {pairs[1], map(kNeg, {sines}), map(kMul, {pairs[0], cosines})}),
      map(kMulAdd, {pairs[0], sines, map(kMul, {pairs[1], cosines})})};
  if (rotation.interleaved) parts = {Alternate(builder, parts)};
  if (!turns_all) {
    parts.push_back(Features(builder, x, rotation.features, kEnd));
  }
  return parts.size() == 1 ? parts[0]
                           : builder.Apply(Concat{.axis = -1}, parts);
}

}  // namespace tarn
