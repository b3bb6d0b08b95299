// Tarn's C++ API. docs/api.md lists the public names.
//
//   TARN_ASSIGN_OR_RETURN(tarn::Model model, tarn::LoadModel("net.onnx"));
//   TARN_ASSIGN_OR_RETURN(auto plan, model.MakePlan({.dims = {{"batch", 1}}}));
//   TARN_ASSIGN_OR_RETURN(auto session, tarn::Session::Create(plan));
//   TARN_ASSIGN_OR_RETURN(auto outputs, session.Run({image}));

#ifndef TARN_API_TARN_H_
#define TARN_API_TARN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/base/status.h"      // IWYU pragma: export
#include "engine/compiler/model.h"   // IWYU pragma: export
#include "engine/graph/builder.h"    // IWYU pragma: export
#include "engine/graph/eager.h"      // IWYU pragma: export
#include "engine/graph/printer.h"    // IWYU pragma: export
#include "engine/runtime/session.h"  // IWYU pragma: export

namespace tarn {

struct LoadOptions {
  // Tensors to give instead of the model's own outputs. Any named one will do.
  std::vector<std::string> outputs = {};
  Limits limits = {};
};

// Reads an ONNX file. Its errors start with the path; a Model's do not. The
// file is mapped, and must not change while the model or a plan of it lives.
absl::StatusOr<Model> LoadModel(const std::string& path,
                                const LoadOptions& options = {});

// A model of a graph that a GraphBuilder made.
absl::StatusOr<Model> BuildModel(Graph graph);

// The instruction set that kernels use here: "avx512", "avx2", "sse4", "neon".
std::string InstructionSet();

}  // namespace tarn

#endif  // TARN_API_TARN_H_
