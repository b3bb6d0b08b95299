// A transposed convolution as ordinary ones.
//
// The output positions that leave one remainder by the stride form a phase. A
// phase receives only some of the taps, and is an ordinary convolution of the
// input with those. Neighbouring phases that read the same input pixels share a
// Convolution, as further output channels: if the window equals the stride, one
// pointwise convolution does all. The results stand side by side along the
// channels, and Interleave deals them out to their positions.
//
// No filter is padded with zeros, so no arithmetic is wasted, and a NaN reaches
// only the outputs that it should.

#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_PHASES_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_PHASES_H_

#include "engine/graph/builder.h"
#include "ops/transposed_convolution/geometry.h"
#include "ops/transposed_convolution/transposed_convolution.h"

namespace tarn {

// Whether enough is known, and the nodes would not be too many.
bool CanSplitIntoPhases(const Spread& spread);

// Needs the input's rank, and weights of a static shape that has elements.
Var* ConvolvePhases(const TransposedConvolution& op, const Spread& spread,
                    GraphBuilder& builder, VarsView inputs);

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_PHASES_H_
