// Testing an operator that expands into others.

#ifndef TARN_TESTS_OPS_COMPOSITE_COMPOSITE_CHECK_H_
#define TARN_TESTS_OPS_COMPOSITE_COMPOSITE_CHECK_H_

#include <string>

#include "engine/graph/graph.h"
#include "engine/tensor/tensor.h"

namespace tarn::test {

// A graph that applies `op`. The first `variables` tensors give the shapes of
// its inputs, and the others are constants.
Graph GraphOf(const Op& op, absl::Span<const Tensor> tensors, int variables);

// Expects `expected` from the operator's own hook, and from its expansion, both
// when shapes are known from the start and when they are bound later. Returns
// the kernels of the plan, as KernelNames does.
std::string CheckComposite(const Op& op, absl::Span<const Tensor> tensors,
                           int variables, absl::Span<const Tensor> expected);

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_COMPOSITE_COMPOSITE_CHECK_H_
