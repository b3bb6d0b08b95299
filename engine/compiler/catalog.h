// All that the engine knows of operators, which `ops/` hands to it: their
// kernel candidates, the rewrites, and a way to change a tensor's layout.

#ifndef TARN_ENGINE_COMPILER_CATALOG_H_
#define TARN_ENGINE_COMPILER_CATALOG_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "engine/compiler/kernel_candidate.h"
#include "engine/compiler/rewrite.h"
#include "engine/graph/op.h"
#include "engine/runtime/plan.h"

namespace tarn {

struct Catalog {
  struct Entry {
    Op op;                                      // With default parameters.
    std::vector<KernelCandidate> kernels = {};  // The first wins a tie.
  };

  // Null if there is none.
  const Entry* Find(absl::string_view name) const;
  absl::Span<const KernelCandidate> KernelsOf(const Op& op) const;

  void AddOperator(const Op& op);
  void Add(const KernelCandidate& kernel);  // To the last operator.
  void Add(const Rewrite& rewrite);

  std::vector<Entry> operators;
  std::vector<Rewrite> rewrites;  // Tried on each node in this order.

  CopyFunction copy = nullptr;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_CATALOG_H_
