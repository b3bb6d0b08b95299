// All that the engine knows of operators, which `ops/` hands to it: their
// kernel candidates, the rewrites, and a way to change a tensor's layout.

#ifndef TARN_ENGINE_COMPILER_CATALOG_H_
#define TARN_ENGINE_COMPILER_CATALOG_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "engine/compiler/kernel_candidate.h"
#include "engine/compiler/rewrite.h"
#include "engine/graph/op.h"

namespace tarn {

struct Catalog {
  struct Entry {
    Op op;                                      // With default parameters.
    std::vector<KernelCandidate> kernels = {};  // The first wins a tie.
  };

  const Entry* Find(absl::string_view name) const {
    for (const Entry& entry : operators) {
      if (entry.op.name() == name) return &entry;
    }
    return nullptr;
  }

  std::vector<Entry> operators;
  std::vector<Rewrite> rewrites;  // Tried on each node in this order.

  // Copies between two layouts of one shape and type.
  void (*copy)(const TensorView& from, const TensorView& to,
               const ThreadPool& threads) = nullptr;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_CATALOG_H_
