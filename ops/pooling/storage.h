// The two ways in which the fast kernels find a tensor in memory, said in the
// same terms: `groups` blocks of pixels, one after the other, where each pixel
// holds `channels` adjacent elements. A tensor of planes has many groups and
// one channel. A channels-last tensor has a group for each image.

#ifndef TARN_OPS_POOLING_STORAGE_H_
#define TARN_OPS_POOLING_STORAGE_H_

#include <cstdint>

#include "engine/compiler/kernel_candidate.h"
#include "ops/pooling/problem.h"

namespace tarn::pooling {

struct Storage {
  int64_t groups = 1;
  int64_t channels = 1;
  // From one pixel to the next; above `channels` in a slice of a wider tensor.
  int64_t input_pitch = 1;
  int64_t output_pitch = 1;
};

inline Problem ProblemOf(const KernelQuery& query) {
  return ProblemOf(query.op, query.inputs[0].dims, query.outputs[0].dims);
}

// Asks for all operands in the one of the two ways that the input is nearer to.
// The cost is `slowness` passes over them.
KernelMatch MatchStorage(const Problem& problem, const KernelQuery& query,
                         double slowness);

// For the query that Prepare gets after such a match.
Storage StorageOf(const Problem& problem, const KernelQuery& query);

// What StorageOf will say, if the planner makes no operand a slice.
Storage ExpectedStorage(const Problem& problem, const KernelQuery& query);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_STORAGE_H_
