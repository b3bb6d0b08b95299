// Bringing the right factor of a product into the panels of simd/matmul/gemm.h.

#ifndef TARN_OPS_MATMUL_PACKING_H_
#define TARN_OPS_MATMUL_PACKING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/compiler/kernel_candidate.h"
#include "ops/matmul/epilogue.h"
#include "ops/simd/matmul/gemm.h"

namespace tarn {

// A matrix with `taps` times `depth` rows, wherever its elements lie.
struct UnpackedMatrix {
  const float* data;
  int64_t depth;
  int64_t depth_stride;
  int64_t column_stride;
  int64_t taps = 1;
  int64_t tap_stride = 0;
  const float* column_scales = nullptr;
};

// Writes one panel to `to`, with zeros past the matrix's last column.
void PackPanel(const UnpackedMatrix& matrix, const simd::Panels& panels,
               int64_t panel, float* to);

// Writes them all, one after another.
void PackPanels(const UnpackedMatrix& matrix, const simd::Panels& panels,
                float* to);

// The constant scale of an epilogue, which goes into the packed weights.
class WeightScales {
 public:
  WeightScales(const Epilogue& epilogue, absl::Span<const Operand> inputs);

  // From `channel` on; null if there is no scale.
  const float* From(int64_t channel) const {
    return scales_.empty() ? nullptr : scales_.data() + channel;
  }

  // `format`, with all else that packed weights depend on, for a WeightCache.
  std::string CacheKey(absl::string_view format) const;

 private:
  std::vector<float> scales_;
};

// Declines unless the tensors are f32 and not empty, and the scale is constant.
absl::Status CheckPackable(const Epilogue& epilogue,
                           absl::Span<const Operand> inputs);

// Adds the layouts of an epilogue's inputs, for an output whose channels are
// along `axis`.
void AddEpilogueLayouts(const Epilogue& epilogue,
                        absl::Span<const Operand> inputs, int axis,
                        KernelMatch& match);

// Sets all of `output` but its strides.
void PointAtOperands(const Epilogue& epilogue, const RunArgs& args,
                     simd::OutputRows& output);

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_PACKING_H_
