// A Convolution or a MatMul on XNNPACK, with what XNNPACK lacks put around it:
//
// - It takes a constant bias and a clamp. The scale goes into the weights, and
//   the rest of the epilogue is a second pass over the output.
// - It reads past its input. So one that is not in the arena is copied first.
// - On x86 it turns NaN into a bound. So there it is given none but the
//   infinities, and an infinite product becomes NaN.

#ifndef TARN_OPS_MATMUL_XNNPACK_PRODUCT_H_
#define TARN_OPS_MATMUL_XNNPACK_PRODUCT_H_

#include <memory>

#include "engine/compiler/kernel_candidate.h"
#include "ops/matmul/epilogue.h"
#include "ops/xnnpack/layer.h"

namespace tarn {

struct XnnpackProduct {
  // Its cost is zero: see RankXnnpack.
  absl::StatusOr<KernelMatch> Match(const KernelQuery& query) const;
  absl::StatusOr<std::unique_ptr<Kernel>> Prepare(
      const KernelQuery& query) const;

  xnnpack::LayerShape shape;
  Epilogue epilogue;
  // Where the channels are, in the input and in the output.
  int channel_axis;
  // The axes of the weights, in the order that LayerOptions has them.
  Dims weight_axes;
};

// There is no model of XNNPACK's speed. Its cost is set below that of the best
// of `rivals` where it leads, and above it elsewhere: either way, near enough
// for tuning to time both.
absl::StatusOr<KernelMatch> RankXnnpack(
    const XnnpackProduct& product, const KernelQuery& query,
    absl::Span<const KernelCandidate> rivals);

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_XNNPACK_PRODUCT_H_
