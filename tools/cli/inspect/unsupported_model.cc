#include "tools/cli/inspect/unsupported_model.h"

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "engine/base/buffer.h"
#include "engine/base/quote.h"
#include "engine/io/onnx/importer.h"
#include "engine/io/tarn/container.h"
#include "ops/builtin_onnx.h"
#include "ops/builtin_tflite.h"
#include "tools/cli/print/console.h"
#include "tools/cli/workload/inputs.h"

namespace tarn {
namespace {

using Shapes = std::map<std::string, Dims>;

absl::StatusOr<ImportedOnnx> Import(std::shared_ptr<Buffer> file,
                                    const WorkloadOptions& options,
                                    Shapes input_shapes) {
  const std::string folder =
      std::filesystem::path(options.model_path).parent_path();
  absl::StatusOr<ImportedOnnx> model =
      ImportOnnx(std::move(file), BuiltinOnnxMappings(),
                 {.folder = folder.empty() ? "." : folder,
                  .outputs = options.load.outputs,
                  .limits = options.load.limits,
                  .lenient = true,
                  .input_shapes = std::move(input_shapes)});
  if (model.ok()) return model;
  return WithContext(model.status(), Escape(options.model_path));
}

// The shapes that the command line gives the inputs.
absl::StatusOr<Shapes> BindInputs(const Graph& graph,
                                  const WorkloadOptions& options) {
  Bindings bindings = options.bindings;
  const auto bind = [&]() -> absl::StatusOr<BoundGraph> {
    auto bound = Bind(graph, bindings, GraphBuilder::Folding::kKeepNodes);
    if (bound.ok()) return bound;
    return WithContext(bound.status(), Escape(options.model_path));
  };
  TARN_ASSIGN_OR_RETURN(BoundGraph bound, bind());
  TARN_ASSIGN_OR_RETURN(
      const auto files,
      SplitInputArguments(graph, OptionalInputs(), options.inputs));
  TARN_ASSIGN_OR_RETURN(
      Inputs inputs,
      ReadInputs(
          bound.graph, OptionalInputs(), files,
          {.preprocessing = options.picture.preset.value_or(Preprocessing())},
          options.file_limits));
  for (const Notice& notice : inputs.notices) {
    Note(Escape(notice.path), ": ", notice.text);
  }
  bindings.values = std::move(inputs.tensors);
  TARN_ASSIGN_OR_RETURN(bound, bind());
  Shapes shapes;
  for (const Var* input : bound.graph.inputs()) {
    if (input->desc.shape) shapes[input->name] = *input->desc.shape;
  }
  return shapes;
}

Outline OutlineOf(const ImportedOnnx& model) {
  return MakeOutline(model.graph, model.metadata, model.foreign_inputs);
}

absl::StatusOr<Outline> OutlineTflite(std::shared_ptr<Buffer> file,
                                      const LoadOptions& options,
                                      const absl::Status& refusal) {
  const absl::StatusOr<ImportedTflite> model =
      ImportTflite(std::move(file), BuiltinTfliteOperators(),
                   {.signature = options.signature,
                    .outputs = options.outputs,
                    .limits = options.limits,
                    .lenient = true});
  if (!model.ok()) return refusal;
  Outline outline =
      MakeOutline(model->graph, model->metadata, model->foreign_inputs);
  if (outline.obstacles.empty()) return refusal;
  return outline;
}

}  // namespace

absl::StatusOr<Outline> OutlineUnsupportedModel(const WorkloadOptions& options,
                                                const absl::Status& refusal) {
  const auto file = Buffer::MapFile(options.model_path);
  if (!file.ok() || LooksLikeTarnFile((*file)->chars())) return refusal;
  if (LooksLikeTfliteFile((*file)->chars()))
    return OutlineTflite(*file, options.load, refusal);
  TARN_ASSIGN_OR_RETURN(const ImportedOnnx open, Import(*file, options, {}));
  Outline outline = OutlineOf(open);
  if (outline.obstacles.empty()) return refusal;
  if (options.inputs.empty() && options.bindings.dims.empty() &&
      options.bindings.shapes.empty()) {
    return outline;
  }
  // Only the importer sees the declarations that bound dimensions complete.
  TARN_ASSIGN_OR_RETURN(Shapes shapes, BindInputs(open.graph, options));
  TARN_ASSIGN_OR_RETURN(const ImportedOnnx bound,
                        Import(*file, options, std::move(shapes)));
  return OutlineOf(bound);
}

}  // namespace tarn
