#include <algorithm>
#include <utility>

#include "api/formats.h"
#include "api/tarn.h"
#include "engine/base/buffer.h"
#include "engine/base/quote.h"
#include "engine/base/target.h"
#include "ops/builtin.h"

namespace tarn {
namespace {

absl::StatusOr<Model> Load(absl::StatusOr<std::shared_ptr<Buffer>> bytes,
                           ModelFile file, const LoadOptions& options) {
  TARN_ASSIGN_OR_RETURN(file.bytes, std::move(bytes));
  const auto formats = ModelFormats();
  const ModelFormat* format =
      *std::ranges::find_if(formats, [&](const ModelFormat* f) {
        return f->recognizes == nullptr || f->recognizes(file.bytes->chars());
      });
  if (!options.signature.empty() && !format->has_signatures) {
    return Invalid("only a .tflite file has signatures, such as ",
                   Quote(options.signature));
  }
  return format->load(std::move(file), options);
}

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path,
                                const LoadOptions& options) {
  absl::StatusOr<Model> model =
      Load(Buffer::MapFile(path), {.path = path}, options);
  if (!model.ok()) return WithContext(model.status(), Escape(path));
  return model;
}

absl::StatusOr<Model> LoadModelFromBuffer(absl::Span<const std::byte> bytes,
                                          const LoadOptions& options) {
  return Load(Buffer::Borrow(bytes.data(), std::ssize(bytes)), {}, options);
}

absl::StatusOr<Model> LoadModelFromDescriptor(int descriptor, int64_t offset,
                                              int64_t size,
                                              const LoadOptions& options) {
  return Load(Buffer::MapFile(descriptor, offset, size),
              {.may_have_tail = size < 0}, options);
}

absl::StatusOr<Model> BuildModel(Graph graph) {
  return Model::Create(std::move(graph), BuiltinCatalog());
}

std::string InstructionSet() { return Name(HostIsa()); }

}  // namespace tarn
