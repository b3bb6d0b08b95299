#include <memory>
#include <utility>

#include "api/formats.h"
#include "engine/base/file_identity.h"
#include "engine/io/onnx/external_data.h"
#include "engine/io/onnx/importer.h"
#include "ops/builtin.h"
#include "ops/builtin_onnx.h"

namespace tarn {
namespace {

SourceFiles FilesOf(const std::string& path, const ImportedOnnx& imported) {
  if (path.empty()) return {};
  SourceFiles files = {"ONNX", AbsolutePath(path)};
  for (const std::string& data : imported.external_data) {
    files.external_data.push_back(AbsolutePath(data));
  }
  return files;
}

absl::StatusOr<Model> LoadOnnx(ModelFile file, const LoadOptions& options) {
  TARN_ASSIGN_OR_RETURN(ImportedOnnx imported,
                        ImportOnnx(std::move(file.bytes), BuiltinOnnxMappings(),
                                   {.folder = ExternalDataFolder(file.path),
                                    .outputs = options.outputs,
                                    .limits = options.limits}));
  SourceFiles files = FilesOf(file.path, imported);
  return Model::Create(
      std::move(imported.graph), BuiltinCatalog(),
      {.metadata = std::move(imported.metadata),
       .warnings = std::move(imported.warnings),
       .source_files = std::move(files),
       .optional_inputs = std::make_shared<const OptionalInputs>(
           std::move(imported.optional_inputs))});
}

}  // namespace

constexpr ModelFormat kOnnxFormat = {nullptr, LoadOnnx};

}  // namespace tarn
