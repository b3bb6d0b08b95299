#include "ops/attention/steps.h"

#include <cmath>
#include <functional>
#include <optional>

#include "absl/functional/function_ref.h"
#include "ops/elementwise/elemwise.h"
#include "ops/indexing/range.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshaped.h"
#include "ops/normalization/softmax.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;
using Scores = Attention::Scores;

bool IsKnownAndAll(const Var* x, absl::FunctionRef<bool(double)> holds) {
  if (!x->desc.value) return false;
  for (int64_t i = 0; i < x->desc.value->size(); ++i) {
    if (!holds(x->desc.value->DoubleAt(i))) return false;
  }
  return true;
}

// Such a mask only penalizes keys. An empty one would hide them all.
bool IsChoiceOfFiniteNumbers(const Var* mask) {
  const auto* op = ProducedBy<Elemwise>(mask);
  if (op == nullptr || !op->Is(Mode::kWhere) ||
      mask->desc.dtype != DType::kF32 || mask->desc.shape->back() == 0) {
    return false;
  }
  const auto is_finite = [](double x) { return std::isfinite(x); };
  return IsKnownAndAll(mask->producer->inputs[1], is_finite) &&
         IsKnownAndAll(mask->producer->inputs[2], is_finite);
}

class Steps {
 public:
  Steps(const Attention& op, GraphBuilder& builder, VarsView inputs)
      : op_(op),
        builder_(builder),
        inputs_(inputs),
        q_(*inputs[0]->desc.shape),
        v_(*inputs[2]->desc.shape) {}

  Vars Build() {
    Var* shown = nullptr;
    Var* scores = nullptr;
    const auto reach = [&](Scores step, Var* result) {
      scores = result;
      if (op_.scores == step) shown = result;
    };
    reach(Scores::kScaled, Product());
    reach(Scores::kCapped, op_.softcap > 0 ? Capped(scores) : scores);
    Var* bias = Bias();
    reach(Scores::kMasked,
          bias == nullptr ? scores : Map(Mode::kAdd, {scores, bias}));
    reach(Scores::kNormalized, builder_.Apply(Softmax{}, {scores}));
    Var* y =
        ByHead(builder_.Apply(MatMul{}, {ByKeyHead(scores, v_[2]), inputs_[2]}),
               v_[3]);
    if (Var* blind = BlindQueries(bias)) {
      y = Map(Mode::kWhere, {blind, Number(0), y});
      if (op_.scores == Scores::kNormalized) {
        shown = Map(Mode::kWhere, {blind, Number(0), shown});
      }
    }
    return {y, shown};
  }

 private:
  Var* Number(double value) { return builder_.Scalar(DType::kF32, value); }
  Var* Map(Mode mode, VarsView inputs) {
    return builder_.Apply(Elemwise{.mode = mode}, inputs);
  }
  Var* Filled(double value, DimsView dims) {
    return builder_.Apply(Expand{}, {Number(value), builder_.Ints(dims)});
  }
  Var* ByHead(Var* x, int64_t width) {
    return Reshaped(builder_, x, {q_[0], q_[1], q_[2], width});
  }
  Var* ByKeyHead(Var* x, int64_t width) {
    return Reshaped(builder_, x, {q_[0], v_[1], q_[1] / v_[1] * q_[2], width});
  }
  // 0, 1, ..., count - 1.
  Var* Indices(int64_t count) {
    return builder_.Apply(Range{},
                          {builder_.Scalar(DType::kI64, 0),
                           Reshaped(builder_, builder_.Ints({count}), {}),
                           builder_.Scalar(DType::kI64, 1)});
  }

  Var* Product() {
    const MatMul product{.transpose_b = true, .epilogue = {.scale = true}};
    return ByHead(
        builder_.Apply(product, {ByKeyHead(inputs_[0], q_[3]), inputs_[1],
                                 Filled(op_.ScaleFor(q_[3]), {v_[2]})}),
        v_[2]);
  }

  Var* Capped(Var* scores) {
    Var* shrunk = Map(Mode::kMul, {scores, Number(1.0 / op_.softcap)});
    return Map(Mode::kMul, {Map(Mode::kTanh, {shrunk}), Number(op_.softcap)});
  }

  // `bias`, which may be null, with minus infinity where `visible` is false.
  Var* Hide(Var* bias, Var* visible) {
    return Map(Mode::kWhere, {visible, bias == nullptr ? Number(0) : bias,
                              Number(-INFINITY)});
  }

  Var* MaskBias() {
    Var* bias = inputs_[op_.mask_index()];
    Dims missing = *bias->desc.shape;
    missing.back() = v_[2] - missing.back();
    if (bias->desc.dtype == DType::kBool) bias = Hide(nullptr, bias);
    if (missing.back() == 0) return bias;
    return builder_.Apply(Concat{.axis = -1},
                          {bias, Filled(-INFINITY, missing)});
  }

  // For each query, the key that lies `distance` after its own.
  Var* KeysAt(int64_t distance) {
    Var* position = inputs_[op_.position_index()];
    if (position->desc.shape != Dims{1}) {
      position = Reshaped(builder_, position, {q_[0], 1, 1, 1});
    }
    if (distance != 0) {
      position = Map(Mode::kAdd, {position, builder_.Ints({distance})});
    }
    return Map(Mode::kAdd,
               {Reshaped(builder_, Indices(q_[2]), {q_[2], 1}), position});
  }

  // All the masks as one addend, no larger than it has to be; null for none.
  Var* Bias() {
    Var* bias = op_.mask ? MaskBias() : nullptr;
    if (const std::optional<int64_t> ahead = op_.reach_ahead()) {
      bias =
          Hide(bias, Map(Mode::kLessEqual, {Indices(v_[2]), KeysAt(*ahead)}));
    }
    if (const std::optional<int64_t> back = op_.reach_back()) {
      bias =
          Hide(bias, Map(Mode::kLessEqual, {KeysAt(-*back), Indices(v_[2])}));
    }
    if (op_.key_counts) {
      Var* counts =
          Reshaped(builder_, inputs_[op_.key_counts_index()], {q_[0], 1, 1, 1});
      bias = Hide(bias, Map(Mode::kLess, {Indices(v_[2]), counts}));
    }
    return bias;
  }

  // Whether the masks let every query see the first key, whatever the data.
  bool AllSeeFirstKey() const {
    if (op_.mask && !IsChoiceOfFiniteNumbers(inputs_[op_.mask_index()])) {
      return false;
    }
    if (op_.key_counts || op_.reach_back()) return false;
    return !op_.has_position() ||
           IsKnownAndAll(inputs_[op_.position_index()],
                         [](double position) { return position >= 0; });
  }

  // Which queries see no key, and so get NaN from the Softmax. Null if none
  // can.
  Var* BlindQueries(Var* bias) {
    if (AllSeeFirstKey()) return nullptr;
    Var* best = builder_.Apply(Reduce{Reduce::Mode::kMax, {-1}}, {bias});
    Var* blind = Map(Mode::kEqual, {best, Number(-INFINITY)});
    return IsKnownAndAll(blind, std::logical_not<>()) ? nullptr : blind;
  }

  const Attention& op_;
  GraphBuilder& builder_;
  VarsView inputs_;
  Dims q_;  // [batch, heads, S, D].
  Dims v_;  // [batch, key heads, T, E].
};

}  // namespace

Vars AttendInSteps(const Attention& op, GraphBuilder& builder,
                   VarsView inputs) {
  return Steps(op, builder, inputs).Build();
}

}  // namespace tarn
