#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/narrow_weights.h"
#include "api/tarn.h"
#include "api/usual_shapes.h"
#include "engine/base/atomic_file.h"
#include "engine/base/file_identity.h"
#include "engine/base/quote.h"
#include "engine/compiler/packed_weights.h"
#include "engine/graph/optional_inputs.h"
#include "engine/io/tarn/writer.h"
#include "ops/builtin.h"

namespace tarn {
namespace {

// A file binds shapes alone. An input whose value had become a constant would
// go on to accept any other value, and ignore it.
Bindings ShapesOf(const Bindings& bindings) {
  Bindings shapes = {.dims = bindings.dims,
                     .shapes = bindings.shapes,
                     .max_dims = bindings.max_dims};
  for (const auto& [name, value] : bindings.values) {
    shapes.shapes.emplace(name, value.dims());
  }
  return shapes;
}

Bindings WithoutOptionalInputs(Bindings bindings, const Model& model) {
  for (const auto& [name, value] : model.optional_inputs().defaults) {
    bindings.shapes.erase(name);
    bindings.values.erase(name);
  }
  return bindings;
}

// The model's optional inputs, with the dimensions that `shapes` close.
absl::StatusOr<OptionalInputs> Close(const OptionalInputs& optional,
                                     const Bindings& shapes) {
  OptionalInputs closed = {.defaults = optional.defaults,
                           .refusals = optional.refusals};
  if (optional.defaults.empty()) return closed;
  for (const Var* input : optional.List()) {
    const auto shape = shapes.shapes.find(input->name);
    const Dims& needed = optional.defaults.at(input->name).dims();
    if (shape != shapes.shapes.end() && input->is_used() &&
        shape->second != needed) {
      return Invalid("input ", Quote(input->name), " cannot be closed to ",
                     ToString(shape->second), ": its default is ",
                     ToString(needed));
    }
  }
  TARN_ASSIGN_OR_RETURN(
      BoundGraph bound,
      Bind(optional.graph, shapes, GraphBuilder::Folding::kKeepNodes));
  closed.graph = std::move(bound.graph);
  closed.graph.RemoveDeadCode();
  return closed;
}

absl::Status Pack(const Model& model, const Bindings& given,
                  const Target& target, PackedWeights& packed) {
  // A bad guess costs only time, since a plan packs what it does not find.
  Bindings bindings = UsualShapes(model.graph());
  bindings.values = given.values;
  bindings.max_dims = given.max_dims;
  bindings.precision = given.precision;
  absl::Status status = model.Pack(bindings, target, packed);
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

// The size of the second level, and with AVX-512 the speed of memory, decide
// between Winograd's tiles and the direct method. Those pack differently, and
// devices of one name differ in both.
std::vector<Target> WithAnyCaches(const Target& given) {
  std::vector<Target> variants = {given};
  const auto add_each_size = [&](Target target) {
    for (target.caches.level2 = kSmallestCaches.level2;
         target.caches.level2 <= kLargestCaches.level2;
         target.caches.level2 *= 2) {
      if (target != given) variants.push_back(target);
    }
  };
  add_each_size(given);
  if (given.isa == Isa::kAvx512 && !given.caches.has_fast_memory) {
    Target zen = given;
    zen.caches.has_fast_memory = true;
    add_each_size(zen);
  }
  return variants;
}

// Without targets, it is for this machine and its own caches.
absl::StatusOr<std::vector<PackedFor>> PackForEach(
    const Model& model, const Bindings& given,
    const std::vector<Target>& targets) {
  const std::vector<Target> host = {Target::Host()};
  std::vector<PackedFor> sets;
  for (const Isa isa : kIsas) {
    PackedFor set;
    for (const Target& target : targets.empty() ? host : targets) {
      if (target.isa != isa) continue;
      set.targets.push_back(target);
      if (target.half != HalfMath::kNone) set.precision = given.precision;
      for (const Target& variant :
           targets.empty() ? host : WithAnyCaches(target)) {
        const size_t before = set.weights.forms().size();
        TARN_RETURN_IF_ERROR(Pack(model, given, variant, set.weights));
        set.has_alternatives |=
            before > 0 && set.weights.forms().size() > before;
      }
    }
    sets.push_back(std::move(set));
  }
  return sets;
}

// What describes the inputs and outputs is not lost by giving new labels.
Metadata MetadataToSave(const Model& model, const SaveOptions& options) {
  Metadata own = model.metadata();
  Metadata saved = options.metadata.value_or(own);
  saved.input_quantization.merge(own.input_quantization);
  saved.output_quantization.merge(own.output_quantization);
  saved.default_shapes.merge(own.default_shapes);
  saved.max_dims.merge(own.max_dims);
  for (const auto& [name, bound] : options.bindings.max_dims)
    saved.max_dims[name] = bound;
  // What is closed has no name left for a bound.
  for (const auto& [name, size] : options.bindings.dims)
    saved.max_dims.erase(name);
  return saved;
}

absl::StatusOr<TarnImage> LayOut(const Model& model,
                                 const SaveOptions& options) {
  // New checksums would hide old damage.
  TARN_RETURN_IF_ERROR(model.VerifyWeights());
  // What ShapesOf drops must still agree with the model.
  if (!options.bindings.values.empty()) {
    TARN_RETURN_IF_ERROR(model.InferShapes(options.bindings).status());
  }
  const Metadata metadata = MetadataToSave(model, options);
  Bindings required = WithoutOptionalInputs(options.bindings, model);
  required.max_dims = metadata.max_dims;
  TARN_ASSIGN_OR_RETURN(Graph graph, model.InferShapes(ShapesOf(required)));
  TARN_ASSIGN_OR_RETURN(
      OptionalInputs optional,
      Close(model.optional_inputs(), ShapesOf(options.bindings)));
  const WeightType type =
      options.fp16_weights ? WeightType::kF16 : options.weights;
  if (options.weights != type && options.weights != WeightType::kUnchanged)
    return Invalid("fp16_weights contradicts the type that `weights` names");
  if (type != WeightType::kUnchanged) {
    TARN_RETURN_IF_ERROR(NarrowWeights(graph, type));
    TARN_RETURN_IF_ERROR(NarrowWeights(optional, type));
  }
  // Whoever opens the file makes just this model, and so asks for its forms.
  TARN_ASSIGN_OR_RETURN(const Model saved, BuildModel(std::move(graph)));
  std::vector<PackedFor> packed;
  if (options.pack) {
    TARN_ASSIGN_OR_RETURN(packed,
                          PackForEach(saved, required, options.targets));
  }
  return LayOutTarnFile(saved.graph(), optional, BuiltinCatalog(), metadata,
                        packed);
}

// A .tarn file does not hold all that they do, so they could not be made again.
absl::Status CheckIsNoneOf(const SourceFiles& files, const std::string& path) {
  const std::optional<FileIdentity> target = IdentifyFile(path);
  if (!target) return absl::OkStatus();
  if (target == IdentifyFile(files.model)) {
    return Invalid("saving would replace the model's ", files.format, " file");
  }
  for (const std::string& data : files.external_data) {
    if (target == IdentifyFile(data)) {
      return Invalid("saving would replace the model's external data");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SaveModel(const Model& model, const std::string& path,
                       const SaveOptions& options) {
  TARN_RETURN_IF_ERROR(
      WithContext(CheckIsNoneOf(model.source_files(), path), Escape(path)));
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
