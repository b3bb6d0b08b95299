// What InferOutputAttrsFallible answers, and the checks that it is made of.
//
// There are three answers: an error; descriptors with `validated` false (too
// little is known, and what is known is kept); descriptors with `validated`
// true, after which the operator runs without another check.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_INFERENCE_H_
#define TARN_ENGINE_GRAPH_INFERENCE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/runtime/kernel.h"
#include "engine/tensor/tensor_desc.h"

namespace tarn {

using Descs = absl::Span<const TensorDesc>;

// Inference carries the values of tensors up to this many elements.
inline constexpr int64_t kMaxCarriedElements = 64;

struct Inferred {
  // Validated if every shape, in and out, is static.
  static Inferred From(Descs inputs, std::vector<TensorDesc> outputs);

  // Not validated, for lack of the values of the inputs at `wanted`.
  static Inferred Awaiting(std::vector<int> wanted,
                           std::vector<TensorDesc> outputs);

  std::vector<TensorDesc> outputs;
  bool validated = false;

  // The inputs whose values decide a shape. Those already known may be listed.
  std::vector<int> wanted_values = {};

  // The output's elements are all copies from this many leading inputs (Gather:
  // 1; Concat: all), so partial values may pass through ApplyOnPhysicalTensor.
  int copied_inputs = 0;

  // What ApplyOnPhysicalTensor needs and does, once validated.
  ScratchSize scratch_size = {};
  double flops = 0;
};

absl::Status CheckInputCount(Descs inputs, int least, int most);
inline absl::Status CheckInputCount(Descs inputs, int count) {
  return CheckInputCount(inputs, count, count);
}

// `role` names the tensor in the message: "the weights".
absl::Status CheckDType(absl::string_view role, const TensorDesc& desc,
                        absl::Span<const DType> allowed);

// These pass while the shape is too open to tell.
absl::Status CheckRank(absl::string_view role, const TensorDesc& desc,
                       int least, int most);
absl::Status CheckDims(absl::string_view role, const TensorDesc& desc,
                       DimsView expected);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_INFERENCE_H_
