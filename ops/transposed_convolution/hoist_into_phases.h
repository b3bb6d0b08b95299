// Moves an activation, or a scale or shift per channel, from behind an
// Interleave to behind each convolution that feeds it, where it can join that
// convolution's epilogue.

#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_HOIST_INTO_PHASES_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_HOIST_INTO_PHASES_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

extern const Rewrite kHoistIntoPhases;

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_HOIST_INTO_PHASES_H_
