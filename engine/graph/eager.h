// Running one operator at once, without a graph or a plan.

#ifndef TARN_ENGINE_GRAPH_EAGER_H_
#define TARN_ENGINE_GRAPH_EAGER_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/op.h"
#include "engine/tensor/tensor.h"

namespace tarn {

struct EagerCall {
  // Finishes the inference from the tensors themselves, and allocates the
  // outputs.
  static absl::StatusOr<EagerCall> Create(const Op& op,
                                          absl::Span<const Tensor> inputs);

  bool has_work() const;

  // Gives `code` the tensors and that much scratch, on this thread.
  absl::Status Run(ScratchSize scratch_size,
                   absl::FunctionRef<absl::Status(const RunArgs&)> code) const;

  std::vector<Tensor> inputs;  // Aligned.
  std::vector<Tensor> outputs;
  ScratchSize hook_scratch_size;
};

// Calls ApplyOnPhysicalTensor, so the result is the same on every processor.
absl::StatusOr<std::vector<Tensor>> ApplyHook(const Op& op,
                                              absl::Span<const Tensor> inputs);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_EAGER_H_
