// Models on their way into a .tarn file and back, for tests.

#ifndef TARN_TESTS_FORMAT_SAVED_MODELS_H_
#define TARN_TESTS_FORMAT_SAVED_MODELS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "api/tarn.h"
#include "proto/tarn.pb.h"

namespace tarn::test {

// Of the text form of printer.h.
Model ModelOf(absl::string_view text);

std::string ReadWholeFile(const std::string& path);

// `bytes` must outlive the model.
absl::StatusOr<Model> LoadBytes(const std::string& bytes,
                                const LoadOptions& options = {});

// Plans for just these inputs, and runs.
std::vector<Tensor> Answer(const Model& model, absl::Span<const Tensor> inputs);

bool SameBits(absl::Span<const Tensor> a, absl::Span<const Tensor> b);

format::Model GraphOfFile(const std::string& bytes);

// The file with another graph, under a checksum that fits.
std::string Edited(const std::string& bytes,
                   absl::FunctionRef<void(format::Model&)> edit);

// "Operator.parameter: type", and "Operator.parameter = choice", for all that a
// file can say of the built-in operators.
std::vector<std::string> Vocabulary();

// A line for each target, with a checksum of all that it packs of `model`.
std::string PackedChecksums(const Model& model);

}  // namespace tarn::test

#endif  // TARN_TESTS_FORMAT_SAVED_MODELS_H_
