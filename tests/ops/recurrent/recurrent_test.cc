#include "ops/recurrent/recurrent.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/recurrent/kernel.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Mode = Recurrent::Mode;
using Direction = Recurrent::Direction;
using Kind = GateFunction::Kind;
using Doubles = std::vector<double>;

double Evaluate(const GateFunction& function, double x) {
  const double a = function.alpha;
  const double b = function.beta;
  // In the order of the kinds.
  const double values[] = {1 / (1 + std::exp(-x)),
                           std::tanh(x),
                           std::max(x, 0.0),
                           a * x + b,
                           x < 0 ? a * x : x,
                           x > a ? x : 0,
                           a * std::tanh(b * x),
                           std::clamp(a * x + b, 0.0, 1.0),
                           x < 0 ? a * std::expm1(x) : x,
                           x / (1 + std::abs(x)),
                           std::log1p(std::exp(x))};
  return values[static_cast<int>(function.kind)];
}

// A layer with seeded inputs, and ONNX's equations for it in f64.
class Layer {
 public:
  Layer(const Recurrent& op, int64_t batch, int64_t size)
      : op_(op),
        batch_(batch),
        size_(size),
        directions_(op.direction_count()),
        width_(op.gate_count() * size),
        x_(Add(true, {kSteps, batch, directions_ * width_}, 1)),
        weights_(Add(true, {directions_, size, width_}, 1 / std::sqrt(size))),
        bias_(Add(true, {directions_, width_}, 1)),
        lengths_(batch, kSteps) {
    if (op.has_lengths) {
      for (int i = 0; i < batch; ++i) lengths_[i] = (i + 3) % (kSteps + 1);
      inputs_.push_back(MakeTensor(DType::kI32, {batch}, lengths_));
    }
    hidden_ = Add(op.has_hidden, {directions_, batch, size}, 1);
    cell_ = Add(op.has_cell, {directions_, batch, size}, 1);
    peepholes_ = Add(op.has_peepholes, {directions_, 3 * size}, 1);
  }

  void Check() {
    Doubles all(kSteps * hidden_.size());
    for (int64_t d = 0; d < directions_; ++d) {
      for (int64_t b = 0; b < batch_; ++b) {
        const auto length = static_cast<int64_t>(lengths_[b]);
        const int64_t state = (d * batch_ + b) * size_;
        for (int64_t step = 0; step < length; ++step) {
          const bool reverse = d == 1 || op_.direction == Direction::kReverse;
          const int64_t t = reverse ? length - 1 - step : step;
          Step(d, &x_[((t * batch_ + b) * directions_ + d) * width_],
               &hidden_[state], &cell_[state]);
          std::copy_n(&hidden_[state], size_, &all[t * hidden_.size() + state]);
        }
      }
    }
    std::vector<Tensor> expected = {
        F32({kSteps, directions_, batch_, size_}, all),
        F32({directions_, batch_, size_}, hidden_)};
    if (op_.mode == Mode::kLstm) {
      expected.push_back(F32({directions_, batch_, size_}, cell_));
    }
    EXPECT_THAT(CheckKernels({kRecurrentSweep}, {op_, inputs_, {}, expected}),
                testing::SizeIs(1));
  }

 private:
  static constexpr int kSteps = 5;

  Doubles Add(bool present, DimsView dims, double scale) {
    if (!present) return Doubles(ElementCount(dims));
    Doubles values = Elements(RandomTensor(DType::kF32, dims, inputs_.size()));
    for (double& value : values) value *= scale;
    inputs_.push_back(F32(dims, values));
    return Elements(inputs_.back());
  }

  double Function(int64_t d, int index, double x) const {
    if (op_.functions.empty()) {
      const bool is_gate = index == 0 && op_.mode != Mode::kRnn;
      return Evaluate({is_gate ? Kind::kSigmoid : Kind::kTanh}, x);
    }
    return Evaluate(op_.functions[d * op_.functions_per_direction() + index],
                    x);
  }

  void Step(int64_t d, const double* x, double* h, double* c) const {
    const Doubles before(h, h + size_);
    const auto product = [&](const Doubles& state, int64_t column) {
      double sum = bias_[d * width_ + column];
      for (int64_t k = 0; k < size_; ++k) {
        sum += state[k] * weights_[(d * size_ + k) * width_ + column];
      }
      return sum;
    };
    const auto clipped = [&](int function, double sum) {
      return Function(d, function,
                      std::clamp<double>(sum, -op_.clip, op_.clip));
    };
    const auto gate = [&](int function, int64_t column, double extra = 0) {
      return clipped(function, x[column] + product(before, column) + extra);
    };
    Doubles reset = before;
    for (int64_t u = 0; op_.mode == Mode::kGru && u < size_; ++u) {
      reset[u] *= gate(0, size_ + u);
    }
    for (int64_t u = 0; u < size_; ++u) {
      if (op_.mode == Mode::kRnn) {
        h[u] = gate(0, u);
      } else if (op_.mode == Mode::kGru) {
        const int64_t n = 2 * size_ + u;
        const double from_state = op_.reset_after
                                      ? gate(0, size_ + u) * product(before, n)
                                      : product(reset, n);
        const double z = gate(0, u);
        h[u] = (1 - z) * clipped(1, x[n] + from_state) + z * before[u];
      } else {
        const double* p = &peepholes_[d * 3 * size_ + u];
        const double i = gate(0, u, p[0] * c[u]);
        const double f = op_.coupled_gates
                             ? 1 - i
                             : gate(0, 2 * size_ + u, p[2 * size_] * c[u]);
        c[u] = f * c[u] + i * gate(1, 3 * size_ + u);
        h[u] = gate(0, size_ + u, p[size_] * c[u]) * Function(d, 2, c[u]);
      }
    }
  }

  Recurrent op_;
  std::vector<Tensor> inputs_;
  int64_t batch_;
  int64_t size_;
  int64_t directions_;
  int64_t width_;
  Doubles x_, weights_, bias_, lengths_, hidden_, cell_, peepholes_;
};

TEST(Recurrent, EveryCellInEveryDirection) {
  for (const Mode mode : {Mode::kRnn, Mode::kGru, Mode::kLstm}) {
    for (const Direction direction :
         {Direction::kForward, Direction::kReverse, Direction::kBoth}) {
      Recurrent op = {mode, direction};
      Layer(op, 1, 67).Check();
      op.has_lengths = op.has_hidden = true;
      op.has_cell = mode == Mode::kLstm;
      Layer(op, 6, 35).Check();
      Layer(op, 3, 2).Check();
    }
  }
}

TEST(Recurrent, Variants) {
  Layer({.mode = Mode::kGru, .reset_after = true}, 5, 19).Check();
  Layer({.mode = Mode::kGru, .clip = 0.5F}, 2, 19).Check();
  Layer({.direction = Direction::kBoth,
         .clip = 1,
         .has_cell = true,
         .has_peepholes = true},
        2, 19)
      .Check();
  Layer({.coupled_gates = true}, 2, 19).Check();
}

TEST(Recurrent, EveryFunction) {
  for (int kind = 0; kind <= static_cast<int>(Kind::kSoftplus); ++kind) {
    const GateFunction function = {static_cast<Kind>(kind), 0.3F, 0.6F};
    Layer({Mode::kRnn, Direction::kBoth, {{Kind::kTanh}, function}}, 2, 9)
        .Check();
    Layer({.functions = {{Kind::kSigmoid}, {Kind::kTanh}, function}}, 2, 9)
        .Check();
  }
}

TEST(Recurrent, RefusesBadShapesAndLengths) {
  const Tensor x = RandomTensor(DType::kF32, {2, 1, 3}, 1);
  const Tensor weights = RandomTensor(DType::kF32, {1, 3, 3}, 2);
  const Tensor bias = RandomTensor(DType::kF32, {1, 3}, 3);
  EXPECT_TRUE(Fails(ApplyHook(Recurrent{}, {x, weights, bias}),
                    "must have shape [1,3,12], not [1,3,3]"));
  EXPECT_TRUE(
      Fails(ApplyHook(Recurrent{.mode = Mode::kRnn, .has_lengths = true},
                      {x, weights, bias, MakeTensor(DType::kI32, {1}, {3})}),
            "has length 3, but there are 2 steps"));
}

}  // namespace
}  // namespace tarn::test
