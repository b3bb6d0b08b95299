// Weights live once. Kernels ask here for the packed form of a constant, and
// all the plans of a model get the same bytes. Once a constant is packed, the
// pages of the file that it came from are given back. Where the file has the
// form, the constant is never read, and only the form is checked for damage.

#ifndef TARN_ENGINE_COMPILER_WEIGHT_CACHE_H_
#define TARN_ENGINE_COMPILER_WEIGHT_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/tensor/tensor.h"

namespace tarn {

class PackedWeights;

// Not thread-safe: a Model plans under a lock.
class WeightCache {
 public:
  // Fills `packed`, which is aligned and uninitialized, from `source`, which is
  // at its natural alignment.
  using Packer = absl::FunctionRef<void(const Tensor& source, void* packed)>;

  // It takes what it can from `stored`, and adds every form that is asked for
  // to `recorded`. Either may be null, and must otherwise outlive it.
  explicit WeightCache(const PackedWeights* stored = nullptr,
                       PackedWeights* recorded = nullptr);
  ~WeightCache();

  // `bytes` bytes that `pack` made, now or earlier. `format` must name all that
  // they depend on besides the source's elements and shape. Files store them:
  // see PackedWeights::kRevision.
  absl::StatusOr<Tensor> Pack(const Tensor& source, absl::string_view format,
                              int64_t bytes, Packer pack);

  // Checks what loading left unverified: `constant`, for a plan that keeps it;
  // the constants for which the current plan took no stored form; or all.
  absl::Status Verify(const Tensor& constant);
  absl::Status VerifyUnreplaced();
  absl::Status VerifyAll();

  // Ends one plan's requests, and gives their size, each packed form counting
  // once. Forgets the forms whose sources are gone.
  int64_t FinishPlan();

 private:
  struct Entries;
  std::unique_ptr<Entries> entries_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_WEIGHT_CACHE_H_
