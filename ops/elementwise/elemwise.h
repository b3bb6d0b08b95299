// Every function that makes an element of its result from the matching elements
// of one, two or three inputs, which broadcast as in NumPy.
//
// The inputs share one type, but for the condition of kWhere. Integers wrap
// around, and nothing traps: a division by zero gives zero.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_ELEMENTWISE_ELEMWISE_H_
#define TARN_OPS_ELEMENTWISE_ELEMWISE_H_

#include <cstdint>
#include <optional>

#include "engine/graph/op.h"
#include "ops/activation/activation.h"

namespace tarn {

struct Elemwise {
  static constexpr absl::string_view kName = "Elemwise";

  enum class Mode : uint8_t {
    // Of one number, x.
    kAbs,
    kNeg,
    kSign,
    kRelu,
    kClamp,   // To [alpha, beta].
    kShrink,  // 0 within [-alpha, alpha]; elsewhere nearer to 0 by beta.

    // Of one float, x.
    kCeil,
    kFloor,
    kRound,  // Ties go to the even number.
    kReciprocal,
    kSqrt,
    kExp,
    kExpm1,  // exp(x) - 1.
    kLog,
    kLog1p,  // log(1 + x).
    kErf,
    kSin,
    kCos,
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kTanh,
    kAsinh,
    kAcosh,
    kAtanh,
    kSigmoid,
    kHardSigmoid,  // alpha * x + beta, clamped to [0, 1].
    kHardSwish,
    kSilu,
    kGelu,
    kGeluTanh,
    kLeakyRelu,        // alpha * x below 0.
    kThresholdedRelu,  // x above alpha, else 0.
    kElu,              // alpha * (exp(x) - 1) below 0.
    kSoftplus,
    kSoftsign,
    kMish,
    kIsNan,
    kIsInf,

    // Logical on bools, bitwise on integers.
    kNot,
    kAnd,
    kOr,
    kXor,

    // Of two numbers, x and y.
    kAdd,
    kSub,
    kMul,
    kDiv,   // Integers round toward 0.
    kMod,   // With the sign of y.
    kFmod,  // With the sign of x.
    kPow,
    kMin,  // NaN if either is.
    kMax,
    kPRelu,  // x * y where x is below 0.
    kShiftLeft,
    kShiftRight,
    kEqual,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,

    // Of three: x, y and z.
    kMulAdd,  // x * y + z.
    kClip,    // x raised to y, then lowered to z.
    kWhere,   // x ? y : z.
  };

  void Fields(FieldVisitor& visit);
  bool operator==(const Elemwise&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Mode mode = Mode::kAdd;
  float alpha = 0;
  float beta = 0;

  // Applied to the result, which must then be a float. Fusion sets it, so code
  // that looks for a mode must look here too: see Is().
  Activation activation = {};

  // Whether it computes `wanted` and nothing after.
  bool Is(Mode wanted) const {
    return mode == wanted && activation.kind == Activation::Kind::kNone;
  }
};

// The same function in the form that other kernels can fuse, if there is one.
std::optional<Activation> ToActivation(const Elemwise& op);

// The inverse. Kind::kNone becomes a clamp to the whole line.
Elemwise ToElemwise(const Activation& activation);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_ELEMWISE_H_
