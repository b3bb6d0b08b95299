// What the mappings of ONNX Runtime's own operators share. Most of those wrap a
// standard operator in a few more steps, and leave the middle to its mapping.

#ifndef TARN_OPS_COMPOSITE_ONNX_MICROSOFT_H_
#define TARN_OPS_COMPOSITE_ONNX_MICROSOFT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"

namespace tarn {

inline constexpr absl::string_view kMicrosoftDomain = "com.microsoft";

constexpr OnnxMapping Microsoft(absl::string_view op_type, int min_inputs,
                                int max_inputs,
                                absl::StatusOr<Vars> (*import)(OnnxNode&),
                                absl::string_view limits = "") {
  return {.op_type = op_type,
          .min_inputs = min_inputs,
          .max_inputs = max_inputs,
          .import = import,
          .domain = kMicrosoftDomain,
          .limits = limits};
}

// A standard operator within one of ONNX Runtime's.
struct InnerOperator {
  absl::Span<const OnnxMapping> family;  // Has its mapping.
  absl::string_view op_type;
  int64_t opset = 23;
  // The outer node has its attributes, with this before their names.
  absl::string_view attribute_prefix = "";
};

// Imports `inner` on `inputs`, which include all that it requires.
absl::StatusOr<Vars> ImportInner(OnnxNode& outer, const InnerOperator& inner,
                                 VarsView inputs);

// For a required input behind an optional one, where `min_inputs` cannot reach.
absl::Status RequireInput(const OnnxNode& node, int index,
                          absl::string_view name);

}  // namespace tarn

#endif  // TARN_OPS_COMPOSITE_ONNX_MICROSOFT_H_
