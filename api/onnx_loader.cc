#include "api/onnx_loader.h"

#include <utility>

#include "engine/io/onnx_importer.h"
#include "ops/builtin.h"
#include "ops/builtin_onnx.h"

namespace tarn {

absl::StatusOr<Model> LoadOnnx(std::shared_ptr<Buffer> file,
                               const std::string& folder,
                               const LoadOptions& options) {
  TARN_ASSIGN_OR_RETURN(ImportedOnnx imported,
                        ImportOnnx(std::move(file), BuiltinOnnxMappings(),
                                   {.folder = folder,
                                    .outputs = options.outputs,
                                    .limits = options.limits}));
  return Model::Create(
      std::move(imported.graph), BuiltinCatalog(),
      {std::move(imported.metadata), std::move(imported.warnings)});
}

}  // namespace tarn
