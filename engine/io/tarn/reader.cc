#include "engine/io/tarn/reader.h"

#include <google/protobuf/arena.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/compiler/packed_weights.h"
#include "engine/graph/builder.h"
#include "engine/graph/optional_inputs.h"
#include "engine/graph/variable.h"
#include "engine/graph/verifier.h"
#include "engine/io/tarn/blobs.h"
#include "engine/io/tarn/codec.h"
#include "engine/io/tarn/container.h"

namespace tarn {
namespace {

// Lists them all at once, so that nobody has to find them one at a time.
absl::Status CheckOperators(const format::Model& model,
                            const Catalog& catalog) {
  std::map<std::string, int64_t> missing;
  for (const format::Node& node : model.nodes()) {
    if (catalog.Find(node.op()) == nullptr) ++missing[node.op()];
  }
  if (missing.empty()) return absl::OkStatus();
  const auto describe = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, Quote(entry.first), " (", entry.second,
                    entry.second == 1 ? " node)" : " nodes)");
  };
  return Unsupported("this build of Tarn lacks the operators ",
                     absl::StrJoin(missing, ", ", describe),
                     "; the file comes from a newer release, or this is a "
                     "lean build for other models");
}

absl::Status ParseGraph(absl::string_view bytes, format::Model& model) {
  if (bytes.size() > INT32_MAX ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return Invalid("the graph breaks protobuf's wire format");
  }
  return absl::OkStatus();
}

const format::PackedSet* FindPackedSet(const format::Model& model,
                                       absl::string_view instruction_set) {
  for (const format::PackedSet& set : model.packed()) {
    if (set.instruction_set() == instruction_set &&
        set.revision() == PackedWeights::kRevision) {
      return &set;
    }
  }
  return nullptr;
}

class ConstantReader {
 public:
  // Tells `packed`, unless it is null, the checksums of the constants.
  ConstantReader(const format::Model& model, const TarnBlobs& blobs,
                 PackedWeights* packed)
      : model_(model), blobs_(blobs), packed_(packed) {}

  absl::StatusOr<Tensor> Read(const format::Constant& constant) const {
    absl::StatusOr<Tensor> value = ReadElements(constant);
    if (value.ok() && value->dtype() == DType::kBool) {
      const auto* bytes = value->data<uint8_t>();
      if (std::any_of(bytes, bytes + value->size(),
                      [](uint8_t byte) { return byte > 1; })) {
        value = Invalid("a bool must be 0 or 1");
      }
    }
    if (value.ok()) return value;
    return WithContext(value.status(), "constant " + Quote(constant.name()));
  }

 private:
  absl::StatusOr<Tensor> ReadElements(const format::Constant& constant) const {
    TARN_ASSIGN_OR_RETURN(const DType dtype, DecodeDType(constant.dtype()));
    const Dims dims(constant.dims().begin(), constant.dims().end());
    if (!constant.has_blob()) {
      const std::string& bytes = constant.inline_bytes();
      return Tensor::Copy(dtype, dims, bytes.data(), std::ssize(bytes));
    }
    TARN_ASSIGN_OR_RETURN(Tensor view,
                          blobs_.View(constant.blob(), dtype, dims));
    if (packed_ != nullptr) {
      packed_->KnowChecksum(
          view, model_.blobs(static_cast<int>(constant.blob())).checksum());
    }
    // Inference may look into a small tensor.
    if (view.size() <= kMaxCarriedElements) return view.Aligned();
    return view;
  }

  const format::Model& model_;
  const TarnBlobs& blobs_;
  PackedWeights* packed_;
};

class GraphReader {
 public:
  GraphReader(const format::Model& model, const ConstantReader& constants,
              const Catalog& catalog, Graph& graph)
      : model_(model),
        constants_(constants),
        catalog_(catalog),
        graph_(graph),
        builder_(graph) {}

  absl::Status Read(absl::Span<const std::string> wanted_outputs) {
    for (const std::string& name : model_.dim_names()) builder_.Dim(name);
    TARN_RETURN_IF_ERROR(builder_.status());
    if (std::ssize(graph_.dim_names()) != model_.dim_names_size()) {
      return Invalid("two dimensions have the same name");
    }
    for (const format::Input& input : model_.inputs()) {
      if (const absl::Status status = ReadInput(input); !status.ok()) {
        return WithContext(status, "input " + Quote(input.name()));
      }
    }
    for (const format::Constant& constant : model_.constants()) {
      TARN_ASSIGN_OR_RETURN(const Tensor value, constants_.Read(constant));
      Define(constant.name(), builder_.Constant(value));
    }
    for (const format::Node& node : model_.nodes()) {
      const Origin origin = {
          node.name(), node.has_source_op() ? node.source_op() : node.op()};
      builder_.SetOrigin(origin);
      if (const absl::Status status = ReadNode(node); !status.ok()) {
        return WithContext(status, Describe(origin));
      }
    }
    return wanted_outputs.empty() ? ReadOutputs() : Expose(wanted_outputs);
  }

 private:
  absl::Status ReadInput(const format::Input& input) {
    TensorDesc desc;
    TARN_ASSIGN_OR_RETURN(desc.dtype, DecodeDType(input.dtype()));
    if (input.has_shape()) {
      TARN_ASSIGN_OR_RETURN(
          desc.shape, DecodeShape(input.shape(), model_.dim_names_size()));
    }
    Define(input.name(), builder_.Input(input.name(), desc));
    return builder_.status();
  }

  absl::Status ReadNode(const format::Node& node) {
    TARN_ASSIGN_OR_RETURN(const Op op,
                          DecodeOp(node, catalog_.Find(node.op())->op));
    Vars inputs;
    for (const uint32_t number : node.inputs()) {
      TARN_ASSIGN_OR_RETURN(inputs.emplace_back(), Numbered(number));
    }
    TARN_ASSIGN_OR_RETURN(const Vars outputs, builder_.ApplyAll(op, inputs));
    if (std::ssize(outputs) != node.output_names_size()) {
      return Invalid("it has ", outputs.size(), " outputs, not ",
                     node.output_names_size());
    }
    for (int i = 0; i < node.output_names_size(); ++i) {
      Define(node.output_names(i), outputs[i]);
    }
    return absl::OkStatus();
  }

  absl::Status ReadOutputs() {
    for (const format::Output& output : model_.outputs()) {
      const absl::StatusOr<Var*> var = Numbered(output.tensor());
      if (!var.ok()) {
        return WithContext(var.status(), "output " + Quote(output.name()));
      }
      NameOpenDims(output.shape(), **var);
      builder_.Output(output.name(), *var);
    }
    return absl::OkStatus();
  }

  // Only for people to read: planning infers every shape anew.
  void NameOpenDims(const format::Shape& hint, Var& var) const {
    const absl::StatusOr<Dims> hinted =
        DecodeShape(hint, model_.dim_names_size());
    if (var.producer != nullptr && var.desc.shape && hinted.ok()) {
      AdoptDimNames(*hinted, *var.desc.shape);
    }
  }

  absl::Status Expose(absl::Span<const std::string> names) {
    // An output's name comes first, and then the last tensor of a name.
    std::map<absl::string_view, uint32_t> numbers;
    for (uint32_t i = 0; i < tensors_.size(); ++i) {
      if (!tensors_[i].name.empty()) numbers[tensors_[i].name] = i;
    }
    for (const format::Output& output : model_.outputs()) {
      numbers[output.name()] = output.tensor();
    }
    std::map<absl::string_view, Var*> exposed;
    for (const std::string& name : names) {
      const auto number = numbers.find(name);
      if (number == numbers.end()) {
        return Invalid("no tensor is named ", Quote(name));
      }
      TARN_ASSIGN_OR_RETURN(Var * var, Numbered(number->second));
      if (exposed.empty()) var = KeepingVariables(var);
      if (exposed.emplace(name, var).second) builder_.Output(name, var);
    }
    return builder_.status();
  }

  // Variables must advance, whichever outputs are asked for.
  Var* KeepingVariables(Var* output) {
    std::vector<const Node*> keepers;
    for (const Node& node : graph_.nodes()) {
      if (node.op.As<KeepVariable>() != nullptr) keepers.push_back(&node);
    }
    for (const Node* keeper : keepers) {
      output = builder_.Apply(keeper->op,
                              {output, keeper->inputs[1], keeper->inputs[2]});
    }
    return output;
  }

  void Define(const std::string& name, Var* var) {
    if (var->name.empty()) var->name = name;
    tensors_.push_back({name, var});
  }

  absl::StatusOr<Var*> Numbered(uint32_t number) const {
    if (number < tensors_.size()) return tensors_[number].var;
    return Invalid("it refers to tensor ", number, ", but only ",
                   tensors_.size(), " come before it");
  }

  struct NamedVar {
    absl::string_view name;
    Var* var;
  };

  const format::Model& model_;
  const ConstantReader& constants_;
  const Catalog& catalog_;
  const Graph& graph_;
  GraphBuilder builder_;
  std::vector<NamedVar> tensors_;
};

absl::StatusOr<std::shared_ptr<PackedWeights>> ReadPackedSet(
    const format::PackedSet* set, const TarnBlobs& blobs) {
  if (set == nullptr) return nullptr;
  auto packed = std::make_shared<PackedWeights>();
  for (const format::PackedSet::Form& form : set->forms()) {
    const absl::StatusOr<Tensor> bytes = blobs.Bytes(form.blob());
    if (!bytes.ok()) return WithContext(bytes.status(), "a packed weight");
    packed->Add(form.key(), *bytes);
  }
  return packed;
}

// Callers find a plan's inputs and outputs by the names of the model's own.
absl::Status CheckSamePorts(const Graph& own, const OptionalInputs& optional) {
  const auto input = [](const Var* var) {
    return std::tie(var->name, var->desc.dtype);
  };
  const auto output = [](const GraphOutput& port) {
    return std::tie(port.name, port.var->desc.dtype);
  };
  Vars required = optional.graph.inputs();
  std::erase_if(required, [&](const Var* var) {
    return optional.defaults.contains(var->name);
  });
  const size_t defaulted = optional.graph.inputs().size() - required.size();
  if (defaulted == optional.defaults.size() &&
      std::ranges::equal(required, own.inputs(), {}, input, input) &&
      std::ranges::equal(optional.graph.outputs(), own.outputs(), {}, output,
                         output)) {
    return absl::OkStatus();
  }
  return Invalid("its second graph has other inputs or outputs than its first");
}

// A lean build may lack an operator that only their graph has. The model still
// runs with its defaults then.
absl::StatusOr<OptionalInputs> ReadOptionalInputs(
    const format::OptionalInputs& stored, const ConstantReader& constants,
    const Graph& own, const Catalog& catalog, const TarnReadOptions& options) {
  OptionalInputs optional = {Graph(options.limits)};
  for (const format::Constant& constant : stored.defaults()) {
    TARN_ASSIGN_OR_RETURN(optional.defaults[constant.name()],
                          constants.Read(constant));
  }
  for (const format::OptionalInputs::Refusal& refusal : stored.refusals()) {
    // It is printed, so it must stay text; its quotes are its own.
    optional.refusals[refusal.input()] = absl::StrReplaceAll(
        Escape(refusal.reason()), {{"\\\"", "\""}, {"\\\\", "\\"}});
  }
  if (optional.defaults.empty()) return optional;
  absl::Status status = CheckOperators(stored.model(), catalog);
  if (status.ok()) {
    status = GraphReader(stored.model(), constants, catalog, optional.graph)
                 .Read(options.outputs);
  }
  if (status.ok()) status = Verify(optional.graph);
  if (status.ok()) status = CheckSamePorts(own, optional);
  if (!status.ok()) {
    optional.RefuseAll(absl::StrCat("the model loads only with its defaults: ",
                                    status.message()));
  }
  return optional;
}

}  // namespace

absl::StatusOr<TarnContents> ReadTarnFile(std::shared_ptr<Buffer> file,
                                          const Catalog& catalog,
                                          const TarnReadOptions& options) {
  const absl::string_view bytes = file->chars();
  TARN_ASSIGN_OR_RETURN(const TarnContainer container,
                        OpenTarnContainer(bytes));
  if (const auto tail = bytes.end() - container.data.end();
      tail != 0 && !options.may_have_tail) {
    return Invalid("the file is damaged: ", tail, " bytes follow its end");
  }
  google::protobuf::Arena arena;
  auto& model = *google::protobuf::Arena::CreateMessage<format::Model>(&arena);
  TARN_RETURN_IF_ERROR(ParseGraph(container.graph, model));
  TARN_RETURN_IF_ERROR(CheckOperators(model, catalog));

  TARN_ASSIGN_OR_RETURN(
      const TarnBlobs blobs,
      TarnBlobs::Open(std::move(file), container.data, model));
  const format::PackedSet* set = FindPackedSet(model, options.instruction_set);
  TARN_ASSIGN_OR_RETURN(auto packed, ReadPackedSet(set, blobs));
  if (options.verify_weights) TARN_RETURN_IF_ERROR(blobs.Verify(packed.get()));

  TarnContents contents = {Graph(options.limits)};
  const ConstantReader constants(model, blobs, packed.get());
  TARN_RETURN_IF_ERROR(GraphReader(model, constants, catalog, contents.graph)
                           .Read(options.outputs));
  TARN_ASSIGN_OR_RETURN(OptionalInputs optional,
                        ReadOptionalInputs(model.optional_inputs(), constants,
                                           contents.graph, catalog, options));
  contents.extras.optional_inputs =
      std::make_shared<const OptionalInputs>(std::move(optional));
  TARN_ASSIGN_OR_RETURN(contents.extras.metadata,
                        DecodeMetadata(model.metadata()));
  contents.extras.packed_weights = std::move(packed);
  return contents;
}

absl::StatusOr<std::vector<PackedSetSummary>> SummarizePackedSets(
    std::shared_ptr<Buffer> file) {
  TARN_ASSIGN_OR_RETURN(const TarnContainer container,
                        OpenTarnContainer(file->chars()));
  format::Model model;
  TARN_RETURN_IF_ERROR(ParseGraph(container.graph, model));
  TARN_ASSIGN_OR_RETURN(
      const TarnBlobs blobs,
      TarnBlobs::Open(std::move(file), container.data, model));
  std::vector<PackedSetSummary> summaries;
  for (const format::PackedSet& set : model.packed()) {
    PackedSetSummary summary = {
        .instruction_set = set.instruction_set(),
        .targets = {set.targets().begin(), set.targets().end()},
        .precision =
            set.has_precision() ? set.precision() : Name(Precision::kF32),
        .is_current = set.revision() == PackedWeights::kRevision};
    if (summary.targets.empty()) summary.targets = {set.instruction_set()};
    TARN_ASSIGN_OR_RETURN(const auto packed, ReadPackedSet(&set, blobs));
    for (const auto& [key, bytes] : packed->forms())
      summary.form_bytes[key] = bytes.bytes();
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

}  // namespace tarn
