// The kernel candidate of Recurrent.

#ifndef TARN_OPS_RECURRENT_KERNEL_H_
#define TARN_OPS_RECURRENT_KERNEL_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// Runs the hook, which is vectorized, with a thread for each direction and
// every few sequences.
extern const KernelCandidate kRecurrentSweep;

}  // namespace tarn

#endif  // TARN_OPS_RECURRENT_KERNEL_H_
