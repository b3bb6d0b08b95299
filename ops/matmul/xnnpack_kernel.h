// MatMul's candidate on XNNPACK, for a right factor that is one constant
// matrix.

#ifndef TARN_OPS_MATMUL_XNNPACK_KERNEL_H_
#define TARN_OPS_MATMUL_XNNPACK_KERNEL_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// Ranked against kFullyConnected, which it therefore links.
extern const KernelCandidate kXnnpackFullyConnected;

// For a lean build. It wins wherever it matches, and links no other kernel.
extern const KernelCandidate kXnnpackFullyConnectedAlone;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_XNNPACK_KERNEL_H_
