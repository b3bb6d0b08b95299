// Output tensors as a person wants to read them.

#ifndef TARN_TOOLS_CLI_PRINT_SUMMARY_H_
#define TARN_TOOLS_CLI_PRINT_SUMMARY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Integers keep every digit.
std::string FormatElement(const Tensor& tensor, int64_t index);

// The range, the mean and the first elements.
std::string Summarize(const Tensor& tensor);

// How many classes a tensor of scores ranks: its last dimension, not counting
// the ones that pooling leaves in [N,C,1,1].
int64_t ClassCount(DimsView dims);

// The `count` best classes of each row of scores, best first. NaN ranks last.
std::vector<std::vector<int64_t>> BestClasses(const Tensor& scores,
                                              int64_t count);

// Those in a table. `labels` is empty, or names every class.
std::string RankClasses(const Tensor& scores, int64_t count,
                        absl::Span<const std::string> labels);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_PRINT_SUMMARY_H_
