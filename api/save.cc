#include <utility>

#include "absl/strings/str_join.h"
#include "api/narrow_weights.h"
#include "api/tarn.h"
#include "api/usual_shapes.h"
#include "engine/base/atomic_file.h"
#include "engine/base/quote.h"
#include "engine/compiler/packed_weights.h"
#include "engine/io/tarn_writer.h"
#include "ops/builtin.h"

namespace tarn {
namespace {

// A file binds shapes alone. An input whose value had become a constant would
// go on to accept any other value, and ignore it.
Bindings ShapesOf(const Bindings& bindings) {
  Bindings shapes = {.dims = bindings.dims, .shapes = bindings.shapes};
  for (const auto& [name, value] : bindings.values) {
    shapes.shapes.emplace(name, value.dims());
  }
  return shapes;
}

absl::Status Pack(const Model& model, const Bindings& given,
                  PackedWeights& packed) {
  // A bad guess costs only time, since a plan packs what it does not find.
  Bindings bindings = UsualShapes(model.graph());
  bindings.values = given.values;
  absl::Status status = model.Pack(bindings, packed);
  if (status.ok()) return status;
  for (const Var* input : model.graph().inputs()) {
    if (input->desc.is_static()) continue;
    return WithContext(
        status,
        absl::StrCat("packing needs shapes, and those guessed for input ",
                     Quote(input->name), " (",
                     ToString(input->desc, model.graph().dim_names()),
                     ") do not work; bind its open dimensions"));
  }
  return status;
}

absl::StatusOr<TarnImage> LayOut(const Model& model,
                                 const SaveOptions& options) {
  TARN_ASSIGN_OR_RETURN(Graph graph,
                        model.InferShapes(ShapesOf(options.bindings)));
  if (options.fp16_weights) TARN_RETURN_IF_ERROR(NarrowWeights(graph));
  // Whoever opens the file makes just this model, and so asks for its forms.
  TARN_ASSIGN_OR_RETURN(const Model saved, BuildModel(std::move(graph)));
  PackedWeights packed;
  if (options.pack) TARN_RETURN_IF_ERROR(Pack(saved, options.bindings, packed));
  return LayOutTarnFile(saved.graph(), BuiltinCatalog(),
                        options.metadata.value_or(model.metadata()), packed,
                        InstructionSet());
}

}  // namespace

absl::Status SaveModel(const Model& model, const std::string& path,
                       const SaveOptions& options) {
  TARN_ASSIGN_OR_RETURN(const TarnImage image, LayOut(model, options));
  return WithContext(
      WriteFileAtomically(path, image.Pieces(), Durability::kOnDisk),
      Escape(path));
}

absl::StatusOr<std::string> SerializeModel(const Model& model,
                                           const SaveOptions& options) {
  TARN_ASSIGN_OR_RETURN(const TarnImage image, LayOut(model, options));
  return absl::StrJoin(image.Pieces(), "");
}

}  // namespace tarn
