#include "engine/io/tflite/importer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/tflite/entry_point.h"
#include "engine/io/tflite/lists.h"
#include "engine/io/tflite/metadata.h"
#include "engine/io/tflite/subgraph.h"

namespace tarn {
namespace {

class TfliteImporter {
 public:
  TfliteImporter(TfliteFile& file, const TfliteEntryPoint& entry,
                 const TfliteOperators& operators)
      : entry_(entry),
        result_{Graph(file.limits())},
        builder_(result_.graph),
        import_{file, result_.graph, builder_, operators.conversions,
                variables_},
        main_(*entry.subgraph, import_) {
    for (const TfliteMapping& mapping : operators.mappings) {
      import_.mappings[mapping.name] = &mapping;
    }
  }

  absl::StatusOr<ImportedTflite> Run(bool lenient) && {
    Dims wanted;
    for (const Port& output : entry_.outputs) wanted.push_back(output.tensor);
    for (const Port& input : entry_.inputs) {
      TARN_RETURN_IF_ERROR(
          WithContext(ImportInput(input), "input " + Quote(input.name)));
    }
    TARN_RETURN_IF_ERROR(main_.ImportNodes(wanted));
    if (import_.obstacles.count() > 0 && !lenient) {
      return absl::Status(import_.refusal, import_.obstacles.Message());
    }
    for (const Port& output : entry_.outputs) {
      TARN_RETURN_IF_ERROR(
          WithContext(ImportOutput(output), "output " + Quote(output.name)));
    }
    result_.graph.RemoveDeadCode();
    if (import_.forgets_variables) {
      result_.warnings.emplace_back(
          "a subgraph has variable tensors, which LiteRT keeps between runs; "
          "here each run starts them from zero");
    }
    return std::move(result_);
  }

 private:
  using Port = TfliteEntryPoint::Port;

  absl::Status ImportInput(const Port& port) {
    TARN_ASSIGN_OR_RETURN(TfliteValue * value,
                          main_.values().Declared(port.tensor));
    const TfliteType& type = value->type;
    const std::string foreign = type.is_complex ? "complex64" : type.foreign;
    if (!foreign.empty()) {
      result_.foreign_inputs[port.name] = foreign;
      import_.obstacles.AddInput(port.name, foreign + " is not supported");
      import_.refusal = absl::StatusCode::kUnimplemented;
    }
    Var* var = builder_.Input(port.name, {type.dtype, type.open_shape});
    TARN_RETURN_IF_ERROR(main_.values().Define(*value, var, false));
    if (type.is_complex) value->imaginary = var;
    if (type.open_shape != type.shape) {
      result_.metadata.default_shapes[port.name] = type.shape;
    }
    NoteQuantization(port, type, result_.metadata.input_quantization);
    return absl::OkStatus();
  }

  absl::Status ImportOutput(const Port& port) {
    TARN_ASSIGN_OR_RETURN(TfliteValue * value,
                          main_.values().Defined(port.tensor));
    if (value->type.is_variable) {
      return Unsupported("a variable tensor cannot be an output");
    }
    if (!value->is_defined() || value->type.is_complex) {
      return Unsupported(
          value->type.is_complex ? "complex64" : value->type.foreign,
          " is not supported");
    }
    builder_.SetOrigin({port.name, "output"});
    Var* var = main_.values().Stored(*value);
    if (result_.graph.outputs().empty())
      var = variables_.KeepAll(builder_, var);
    builder_.Output(port.name, var);
    NoteQuantization(port, value->type, result_.metadata.output_quantization);
    return builder_.status();
  }

  static void NoteQuantization(const Port& port, const TfliteType& type,
                               QuantizationByName& noted) {
    const TfliteQuantization& stated = type.quantization;
    if (stated.scales.size() != 1) return;
    noted[port.name] = {stated.scales[0],
                        static_cast<int32_t>(stated.zero_points[0])};
  }

  const TfliteEntryPoint& entry_;
  ImportedTflite result_;
  GraphBuilder builder_;
  TfliteVariables variables_;
  TfliteImport import_;
  TfliteSubgraph main_;
};

// Files state the float model's normalization even where their bytes are plain
// pixels, with no scale or with one that would leave only a few steps.
bool TakesPlainPixels(const ImportedTflite& model) {
  constexpr float kFewestSteps = 16;
  const Vars& inputs = model.graph.inputs();
  const std::optional<Preprocessing>& stated = model.metadata.preprocessing;
  if (!stated || inputs.empty() || inputs[0]->desc.dtype != DType::kU8)
    return false;
  const std::optional<Quantization> quantization =
      FindQuantization(model.metadata.input_quantization, inputs[0]->name);
  return !quantization ||
         std::ranges::any_of(stated->deviation, [&](float deviation) {
           return std::abs(deviation) * quantization->scale * kFewestSteps > 1;
         });
}

}  // namespace

absl::StatusOr<ImportedTflite> ImportTflite(
    std::shared_ptr<Buffer> bytes, const TfliteOperators& operators,
    const TfliteImportOptions& options) {
  TARN_ASSIGN_OR_RETURN(TfliteFile file,
                        TfliteFile::Open(std::move(bytes), options.limits));
  TARN_ASSIGN_OR_RETURN(
      const TfliteEntryPoint entry,
      TfliteEntryPoint::Find(file, options.signature, options.outputs));
  TARN_ASSIGN_OR_RETURN(
      ImportedTflite imported,
      TfliteImporter(file, entry, operators).Run(options.lenient));
  ReadTfliteMetadata(file, imported.metadata, imported.warnings);
  if (TakesPlainPixels(imported)) imported.metadata.preprocessing.reset();
  const std::string signatures = ListSignatures(file);
  if (!signatures.empty())
    imported.metadata.properties["signatures"] = signatures;
  if (options.signature.empty() &&
      tflite::Length(file.model().signature_defs()) > 1) {
    imported.warnings.push_back(
        absl::StrCat("this is the first subgraph, since none of the model's "
                     "signatures was chosen: ",
                     signatures));
  }
  return imported;
}

}  // namespace tarn
