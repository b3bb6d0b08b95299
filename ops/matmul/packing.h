// What the kernels that pack their weights do with an epilogue.

#ifndef TARN_OPS_MATMUL_PACKING_H_
#define TARN_OPS_MATMUL_PACKING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/compiler/kernel_candidate.h"
#include "ops/matmul/epilogue.h"
#include "ops/simd/matmul/output_rows.h"

namespace tarn {

// The constant scale of an epilogue, which goes into the packed weights.
class WeightScales {
 public:
  WeightScales(const Epilogue& epilogue, const KernelQuery& query);

  // From `channel` on; null if there is no scale.
  const float* From(int64_t channel) const {
    return scales_.empty() ? nullptr : scales_.data() + channel;
  }

  // `format`, with all else that packed weights depend on, for a WeightCache.
  std::string CacheKey(absl::string_view format) const;

 private:
  const char* arithmetic_;
  std::vector<float> scales_;
};

// As WeightCache::Pack, but that a packer is given halves as f32.
absl::StatusOr<Tensor> PackWidened(WeightCache& cache, const Tensor& source,
                                   absl::string_view format, int64_t bytes,
                                   WeightCache::Packer pack);

// Gives back the pages of a constant that is being packed from its start on.
// One matrix can be most of a model, which should not be held twice.
class PageReleaser {
 public:
  explicit PageReleaser(const Tensor& source) : source_(source) {}

  void ReleaseUpTo(int64_t bytes);

 private:
  const Tensor& source_;
  int64_t released_ = 0;
};

// Declines unless the plan may multiply the tensors as `factors`, they are not
// empty, and the scale is constant. Factors of bf16 are tensors of f32.
absl::Status CheckPackable(const Epilogue& epilogue, const KernelQuery& query,
                           DType factors = DType::kF32);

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
