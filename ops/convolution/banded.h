#ifndef TARN_OPS_CONVOLUTION_BANDED_H_
#define TARN_OPS_CONVOLUTION_BANDED_H_

#include <memory>

#include "ops/band/band_kernel.h"
#include "ops/convolution/geometry.h"

namespace tarn {

// A kernel that spreads one convolution's bands over the threads.
std::unique_ptr<Kernel> MakeBanded(const Convolution& op,
                                   const KernelQuery& query,
                                   std::unique_ptr<BandKernel> kernel);

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_BANDED_H_
