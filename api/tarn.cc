#include "api/tarn.h"

#include <utility>

#include "engine/base/buffer.h"
#include "engine/base/quote.h"
#include "engine/io/onnx_importer.h"
#include "ops/builtin.h"
#include "ops/builtin_onnx.h"
#include "ops/simd/isa.h"

namespace tarn {
namespace {

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

absl::StatusOr<Model> LoadOnnx(const std::string& path,
                               const LoadOptions& options) {
  TARN_ASSIGN_OR_RETURN(auto file, Buffer::MapFile(path));
  TARN_ASSIGN_OR_RETURN(
      ImportedOnnx imported,
      ImportOnnx(std::move(file), BuiltinOnnxMappings(),
                 {FolderOf(path), options.outputs, options.limits}));
  return Model::Create(
      std::move(imported.graph), BuiltinCatalog(),
      {std::move(imported.metadata), std::move(imported.warnings)});
}

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path,
                                const LoadOptions& options) {
  absl::StatusOr<Model> model = LoadOnnx(path, options);
  if (!model.ok()) return WithContext(model.status(), Escape(path));
  return model;
}

absl::StatusOr<Model> BuildModel(Graph graph) {
  return Model::Create(std::move(graph), BuiltinCatalog());
}

std::string InstructionSet() { return simd::CurrentIsa().name; }

}  // namespace tarn
