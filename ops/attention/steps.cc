#include "ops/attention/steps.h"

#include <cmath>

#include "ops/composite/expansion.h"
#include "ops/elementwise/elemwise.h"
#include "ops/indexing/range.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/normalization/softmax.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;
using Scores = Attention::Scores;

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
    return shown == nullptr ? Vars{y} : Vars{y, shown};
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

  // All the masks as one addend, no larger than it has to be; null for none.
  Var* Bias() {
    Var* bias = op_.mask ? MaskBias() : nullptr;
    if (op_.causal) {
      Var* last_keys =
          Map(Mode::kAdd, {Reshaped(builder_, Indices(q_[2]), {q_[2], 1}),
                           inputs_[op_.position_index()]});
      bias = Hide(bias, Map(Mode::kLessEqual, {Indices(v_[2]), last_keys}));
    }
    if (op_.key_counts) {
      Var* counts =
          Reshaped(builder_, inputs_[op_.key_counts_index()], {q_[0], 1, 1, 1});
      bias = Hide(bias, Map(Mode::kLess, {Indices(v_[2]), counts}));
    }
    return bias;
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
