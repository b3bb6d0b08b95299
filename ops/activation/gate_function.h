// The functions that a recurrent cell may apply to its gates.

#ifndef TARN_OPS_ACTIVATION_GATE_FUNCTION_H_
#define TARN_OPS_ACTIVATION_GATE_FUNCTION_H_

#include <cstdint>

namespace tarn {

struct GateFunction {
  enum class Kind : uint8_t {
    kSigmoid,
    kTanh,
    kRelu,
    kAffine,           // alpha * x + beta.
    kLeakyRelu,        // alpha * x below 0.
    kThresholdedRelu,  // x above alpha, else 0.
    kScaledTanh,       // alpha * tanh(beta * x).
    kHardSigmoid,      // alpha * x + beta, clamped to [0, 1].
    kElu,              // alpha * (exp(x) - 1) below 0.
    kSoftsign,
    kSoftplus,
    kClamp,  // To [alpha, beta].
  };

  bool operator==(const GateFunction&) const = default;

  Kind kind = Kind::kTanh;
  float alpha = 0;
  float beta = 0;
};

}  // namespace tarn

#endif  // TARN_OPS_ACTIVATION_GATE_FUNCTION_H_
