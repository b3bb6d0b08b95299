#include "ops/simd/recurrent/cells.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/recurrent/cells.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/math-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// A tile of one vector may be short. Every sum is taken in the order of the
// depth, so the tiling does not show in the result.
template <int kRows, int kVectors>
HWY_INLINE void ProductTile(const StateProduct& p, int64_t column) {
  const int64_t count = std::min<int64_t>(kLanes, p.columns - column);
  const auto load = [count](const float* from) HWY_ATTR {
    return kVectors > 1 ? hn::LoadU(kFloats, from)
                        : LoadFirst(kFloats, from, count);
  };
  Vec sums[kRows][kVectors];
  TARN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      sums[r][v] = load(p.bias + column + v * kLanes);
    }
  }
  const float* weights = p.weights + column;
  for (int64_t k = 0; k < p.depth; ++k, weights += p.pitch) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vec w = load(weights + v * kLanes);
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        sums[r][v] =
            hn::MulAdd(Splat(p.states[r * p.depth + k]), w, sums[r][v]);
      }
    }
  }
  TARN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      StoreFirst(sums[r][v], kFloats,
                 p.sums + r * p.pitch + column + v * kLanes,
                 kVectors > 1 ? kLanes : count);
    }
  }
}

template <int kRows>
void ProductRows(const StateProduct& p) {
  // Eight sums in flight hide the latency of a multiply-add.
  constexpr int kVectors = kRows == 1 ? 8 : kRows == 2 ? 4 : kRegisters / 8;
  int64_t column = 0;
  for (; column + kVectors * kLanes <= p.columns; column += kVectors * kLanes) {
    ProductTile<kRows, kVectors>(p, column);
  }
  for (; column < p.columns; column += kLanes) ProductTile<kRows, 1>(p, column);
}

HWY_NOINLINE Vec Apply(const GateFunction& function, Vec x) {
  using enum GateFunction::Kind;
  const Vec zero = hn::Zero(kFloats);
  const Vec one = Splat(1);
  const Vec alpha = Splat(function.alpha);
  const Vec beta = Splat(function.beta);
  switch (function.kind) {
    case kSigmoid:
      return Sigmoid(x);
    case kTanh:
      return Tanh(x);
    case kRelu:
      return AtLeast(x, zero);
    case kAffine:
      return hn::MulAdd(alpha, x, beta);
    case kLeakyRelu:
      return hn::IfThenElse(hn::Lt(x, zero), hn::Mul(alpha, x), x);
    case kThresholdedRelu:
      return hn::IfThenZeroElse(hn::Le(x, alpha), x);
    case kScaledTanh:
      return hn::Mul(alpha, Tanh(hn::Mul(beta, x)));
    case kHardSigmoid:
      return Within(hn::MulAdd(alpha, x, beta), zero, one);
    case kElu:
      return hn::IfThenElse(hn::Lt(x, zero), hn::MulSub(alpha, Exp(x), alpha),
                            x);
    case kSoftsign:
      return hn::Div(x, hn::Add(one, hn::Abs(x)));
    case kClamp:
      return Within(x, alpha, beta);
    case kSoftplus:
      break;
  }
  return Softplus(x);
}

// Up to one vector of a cell's units.
class Units {
 public:
  Units(const CellStep& step, int64_t at)
      : step_(step),
        at_(at),
        count_(std::min<int64_t>(kLanes, step.size - at)) {}

  HWY_INLINE Vec Load(const float* rows, int row = 0) const {
    return LoadFirst(kFloats, rows + row * step_.size + at_, count_);
  }
  HWY_INLINE void Store(Vec value, float* row) const {
    StoreFirst(value, kFloats, row + at_, count_);
  }
  HWY_INLINE Vec Sum(int gate) const {
    return hn::Add(Load(step_.from_input, gate), Load(step_.from_state, gate));
  }
  HWY_INLINE Vec Gate(int function, Vec sum) const {
    return Apply(step_.functions[function],
                 Within(sum, Splat(-step_.clip), Splat(step_.clip)));
  }

 private:
  const CellStep& step_;
  int64_t at_;
  int64_t count_;
};

enum GruGate : uint8_t { kUpdate, kReset, kNew };
enum LstmGate : uint8_t { kInput, kOutput, kForget, kCandidate };

}  // namespace

void MultiplyStates(const StateProduct& product) {
  constexpr void (*kByRows[kMaxStateRows])(const StateProduct&) = {
      ProductRows<1>, ProductRows<2>, ProductRows<3>, ProductRows<4>};
  kByRows[product.rows - 1](product);
}

void RnnCell(const CellStep& step) {
  for (int64_t at = 0; at < step.size; at += kLanes) {
    const Units units(step, at);
    units.Store(units.Gate(0, units.Sum(0)), step.hidden);
  }
}

void GruReset(const CellStep& step, float* reset_state) {
  for (int64_t at = 0; at < step.size; at += kLanes) {
    const Units units(step, at);
    units.Store(
        hn::Mul(units.Gate(0, units.Sum(kReset)), units.Load(step.hidden)),
        reset_state);
  }
}

void GruCell(const CellStep& step, bool reset_after) {
  for (int64_t at = 0; at < step.size; at += kLanes) {
    const Units units(step, at);
    const Vec reset = reset_after ? units.Gate(0, units.Sum(kReset)) : Splat(1);
    const Vec fresh =
        units.Gate(1, hn::MulAdd(reset, units.Load(step.from_state, kNew),
                                 units.Load(step.from_input, kNew)));
    const Vec update = units.Gate(0, units.Sum(kUpdate));
    units.Store(hn::MulAdd(update, units.Load(step.hidden),
                           hn::NegMulAdd(update, fresh, fresh)),
                step.hidden);
  }
}

void LstmCell(const CellStep& step, float* cell, const float* peepholes,
              bool coupled_gates, float cell_clip) {
  for (int64_t at = 0; at < step.size; at += kLanes) {
    const Units units(step, at);
    const auto gate = [&](LstmGate which, Vec seen) HWY_ATTR {
      const Vec sum = units.Sum(which);
      return units.Gate(
          0, peepholes == nullptr
                 ? sum
                 : hn::MulAdd(units.Load(peepholes, which), seen, sum));
    };
    const Vec before = units.Load(cell);
    const Vec input = gate(kInput, before);
    const Vec forget =
        coupled_gates ? hn::Sub(Splat(1), input) : gate(kForget, before);
    const Vec added = hn::Mul(input, units.Gate(1, units.Sum(kCandidate)));
    const Vec after = Within(hn::MulAdd(forget, before, added),
                             Splat(-cell_clip), Splat(cell_clip));
    units.Store(after, cell);
    units.Store(hn::Mul(gate(kOutput, after), Apply(step.functions[2], after)),
                step.hidden);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void Multiply(const StateProduct& product) {
  TARN_DISPATCH(MultiplyStates)(product);
}

void StepRnn(const CellStep& step) { TARN_DISPATCH(RnnCell)(step); }

void ResetGruState(const CellStep& step, float* reset_state) {
  TARN_DISPATCH(GruReset)(step, reset_state);
}

void StepGru(const CellStep& step, bool reset_after) {
  TARN_DISPATCH(GruCell)(step, reset_after);
}

void StepLstm(const CellStep& step, float* cell, const float* peepholes,
              bool coupled_gates, float cell_clip) {
  TARN_DISPATCH(LstmCell)(step, cell, peepholes, coupled_gates, cell_clip);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
