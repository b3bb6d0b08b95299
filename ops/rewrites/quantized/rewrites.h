// The rewrites that keep a quantized model in integers, whatever its spelling.
// docs/int8.md says what they compute.

#ifndef TARN_OPS_REWRITES_QUANTIZED_REWRITES_H_
#define TARN_OPS_REWRITES_QUANTIZED_REWRITES_H_

#include "engine/compiler/catalog_parts.h"

namespace tarn {

// A Convolution or a MatMul of two dequantized factors.
extern const Rewrite kMultiplyIntegers;

// One of floats by dequantized weights, which then stay in i8.
extern const Rewrite kKeepWeightsNarrow;

// Such a convolution rounds its input too, if it may and the target gains.
extern const Rewrite kRoundInput;

// The convolution in f64 that earlier releases saved for one of integers.
extern const Rewrite kRecognizeIntegerConvolution;

// An operator that moves elements, or takes their maximum, changes places with
// a conversion, and so runs on bytes.
extern const Rewrite kSinkDequantize;
extern const Rewrite kHoistQuantize;

// A clamp before a Quantize that saturates no later.
extern const Rewrite kDropCoveredClamp;

// A Quantize of any function of one byte becomes a Lookup, or nothing.
extern const Rewrite kTabulate;

// A Quantize of the sum, difference or product of two dequantized tensors.
extern const Rewrite kCombineBytes;

// A global average of a dequantized tensor; a Quantize of any other average,
// or of an interpolating Resize.
extern const Rewrite kSumPlanes;
extern const Rewrite kAverageBytes;

// These fill an integer product's epilogue: with its conversion to floats, and
// their arithmetic; with a Quantize; with a residual or a table of bytes.
extern const Rewrite kFuseDequantize;
extern const Rewrite kFuseFloatStep;
extern const Rewrite kFuseQuantize;
extern const Rewrite kFuseByteStep;

// A float operator that is left before a Quantize takes in its conversions.
extern const Rewrite kAbsorbConversions;

using QuantizedRewrites =
    RewriteParts<kMultiplyIntegers, kKeepWeightsNarrow, kRoundInput,
                 kRecognizeIntegerConvolution, kSinkDequantize, kTabulate,
                 kCombineBytes, kDropCoveredClamp, kHoistQuantize, kSumPlanes,
                 kAverageBytes, kFuseDequantize, kFuseFloatStep, kFuseQuantize,
                 kFuseByteStep, kAbsorbConversions>;

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_QUANTIZED_REWRITES_H_
