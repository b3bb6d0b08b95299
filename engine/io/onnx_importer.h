// Reads an ONNX model into a Graph. The importer handles the structure (files,
// names, order, constants, functions, branches) and leaves each operator to
// its mapping.
//
// An If whose condition is known gives way to its branch. Otherwise both
// branches are inlined, between two operators that the mappings supply in the
// domain kTarnOnnxDomain, and that vanish once the condition is known:
//
//   Guard(condition, x), with the attribute taken_if: x as a branch sees it.
//   Choose(condition, then_result, else_result).

#ifndef TARN_ENGINE_IO_ONNX_IMPORTER_H_
#define TARN_ENGINE_IO_ONNX_IMPORTER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/base/buffer.h"
#include "engine/graph/graph.h"
#include "engine/io/onnx_node.h"

namespace tarn {

struct ImportedOnnx {
  Graph graph;
  std::vector<std::string> warnings;
};

// The graph's large constants are views of `file`, or of the external data in
// `folder` (which is "." for the working folder, and empty for none).
// `outputs`, if not empty, names the tensors to give instead of the model's
// outputs. Errors do not name the file.
absl::StatusOr<ImportedOnnx> ImportOnnx(std::shared_ptr<Buffer> file,
                                        const std::string& folder,
                                        absl::Span<const OnnxMapping> mappings,
                                        absl::Span<const std::string> outputs);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_IMPORTER_H_
