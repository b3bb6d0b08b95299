#include <memory>
#include <utility>

#include "api/formats.h"
#include "engine/base/file_identity.h"
#include "engine/base/status.h"
#include "engine/io/tflite/importer.h"
#include "ops/builtin.h"
#include "ops/builtin_tflite.h"

namespace tarn {
namespace {

absl::StatusOr<Model> LoadTflite(ModelFile file, const LoadOptions& options) {
  TARN_ASSIGN_OR_RETURN(
      ImportedTflite imported,
      ImportTflite(std::move(file.bytes), BuiltinTfliteOperators(),
                   {.signature = options.signature,
                    .outputs = options.outputs,
                    .limits = options.limits}));
  return Model::Create(std::move(imported.graph), BuiltinCatalog(),
                       {.metadata = std::move(imported.metadata),
                        .warnings = std::move(imported.warnings),
                        .source_files = {".tflite", AbsolutePath(file.path)}});
}

}  // namespace

constexpr ModelFormat kTfliteFormat = {LooksLikeTfliteFile, LoadTflite,
                                       /*has_signatures=*/true};

}  // namespace tarn
