// The convolution algorithms, each in a file of its own.

#ifndef TARN_OPS_CONVOLUTION_ALGORITHMS_H_
#define TARN_OPS_CONVOLUTION_ALGORITHMS_H_

#include "ops/convolution/band_kernel.h"

namespace tarn {

// Any convolution, as a matrix product whose rows are read in place through a
// table of pixel addresses.
extern const BandAlgorithm kDirect;

// The same for an input of few channels in any layout, such as a picture. Each
// band is first interleaved and padded, so that a whole row of the window is
// one contiguous run.
extern const BandAlgorithm kStem;

extern const BandAlgorithm kDepthwise;

// 3x3 with stride 1, in output tiles of 2x2 or 4x4.
extern const BandAlgorithm kWinograd2;
extern const BandAlgorithm kWinograd4;

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_ALGORITHMS_H_
