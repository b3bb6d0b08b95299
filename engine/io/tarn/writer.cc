#include "engine/io/tarn/writer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/base/arithmetic.h"
#include "engine/base/checksum.h"
#include "engine/base/status.h"
#include "engine/io/tarn/codec.h"
#include "engine/io/tarn/container.h"

namespace tarn {
namespace {

absl::string_view BytesOf(const Tensor& tensor) {
  return {tensor.data<char>(), static_cast<size_t>(tensor.bytes())};
}

class FileWriter {
 public:
  format::Model& model() { return model_; }

  void Store(const std::string& name, const Tensor& value,
             format::Constant& constant) {
    if (!name.empty()) constant.set_name(name);
    constant.set_dtype(Name(value.dtype()));
    constant.mutable_dims()->Add(value.dims().begin(), value.dims().end());
    // What can decide a shape stays under the checksum that nobody can skip.
    if (value.size() <= kMaxCarriedElements) {
      constant.set_inline_bytes(std::string(BytesOf(value)));
    } else {
      constant.set_blob(AddBlob(value));
    }
  }

  void AddPacked(const PackedFor& packed) {
    if (packed.weights.forms().empty()) return;
    format::PackedSet& set = *model_.add_packed();
    set.set_instruction_set(Name(packed.targets.front().isa));
    set.set_revision(PackedWeights::kRevision);
    for (const Target& target : packed.targets) {
      const std::string name = NameWithDotProduct(target.isa, target.dot);
      if (std::ranges::count(set.targets(), name) == 0) set.add_targets(name);
    }
    set.set_precision(Name(packed.precision));
    set.set_has_alternatives(packed.has_alternatives);
    for (const auto& [key, bytes] : packed.weights.forms()) {
      format::PackedSet::Form& form = *set.add_forms();
      form.set_key(key);
      form.set_blob(AddBlob(bytes));
    }
  }

  absl::StatusOr<TarnImage> Finish(const Metadata& metadata) && {
    EncodeMetadata(metadata, *model_.mutable_metadata());
    if (model_.ByteSizeLong() > INT32_MAX) {
      return Unsupported("the graph takes over 2 GB without its weights");
    }
    return TarnImage{
        SealTarnGraph(model_.SerializeAsString(), data_size_ + kAlignment),
        std::move(blobs_)};
  }

 private:
  // Equal bytes are stored once.
  uint32_t AddBlob(const Tensor& tensor) {
    const uint64_t checksum = Checksum(tensor.data(), tensor.bytes());
    const auto index = static_cast<uint32_t>(blobs_.size());
    const uint32_t earlier =
        blob_by_checksum_.try_emplace(checksum, index).first->second;
    if (earlier != index && BytesOf(blobs_[earlier]) == BytesOf(tensor)) {
      return earlier;
    }
    format::Blob& blob = *model_.add_blobs();
    blob.set_offset(data_size_);
    blob.set_size(tensor.bytes());
    blob.set_checksum(checksum);
    data_size_ += RoundUp(tensor.bytes(), kAlignment);
    blobs_.push_back(tensor);
    return index;
  }

  format::Model model_;
  std::vector<Tensor> blobs_;
  std::map<uint64_t, uint32_t> blob_by_checksum_;
  int64_t data_size_ = 0;
};

class GraphWriter {
 public:
  // Writes to `model`, which is `file`'s own or lies within it.
  GraphWriter(const Graph& graph, FileWriter& file, format::Model& model)
      : graph_(graph),
        file_(file),
        model_(model),
        numbers_(graph.var_count(), -1),
        stored_dim_indices_(graph.dim_names().size(), -1) {}

  absl::Status Write(const Catalog& catalog) {
    for (const Var* input : graph_.inputs()) AddInput(*input);
    // In the order of their first use, so a run reads the file front to back.
    for (const Node& node : graph_.nodes()) {
      for (const Var* input : node.inputs) AddIfConstant(*input);
    }
    for (const GraphOutput& output : graph_.outputs()) {
      AddIfConstant(*output.var);
    }
    for (const Node& node : graph_.nodes()) {
      if (catalog.Find(node.op.name()) == nullptr) {
        return Unsupported(Describe(node.origin),
                           ": only built-in operators can be saved");
      }
      AddNode(node);
    }
    for (const GraphOutput& output : graph_.outputs()) AddOutput(output);
    return absl::OkStatus();
  }

 private:
  void Number(const Var& var) { numbers_[var.id] = tensor_count_++; }

  // A name that no input has any more is not stored: it could bind nothing.
  void AddDimNames(DimsView dims) {
    for (const int64_t dim : dims) {
      if (!IsOpen(dim)) continue;
      const auto index = static_cast<size_t>(DimNameIndex(dim));
      if (index < stored_dim_indices_.size() &&
          stored_dim_indices_[index] < 0) {
        stored_dim_indices_[index] = model_.dim_names_size();
        model_.add_dim_names(graph_.dim_names()[index]);
      }
    }
  }

  void AddInput(const Var& var) {
    Number(var);
    format::Input& input = *model_.add_inputs();
    input.set_name(var.name);
    input.set_dtype(Name(var.desc.dtype));
    if (!var.desc.shape) return;
    AddDimNames(*var.desc.shape);
    EncodeShape(*var.desc.shape, stored_dim_indices_, *input.mutable_shape());
  }

  void AddIfConstant(const Var& var) {
    if (!var.is_constant() || numbers_[var.id] >= 0) return;
    Number(var);
    file_.Store(var.name, *var.desc.value, *model_.add_constants());
  }

  void AddNode(const Node& node) {
    format::Node& stored = *model_.add_nodes();
    EncodeOp(node.op, stored);
    for (const Var* input : node.inputs) stored.add_inputs(numbers_[input->id]);
    for (const Var* output : node.outputs) {
      Number(*output);
      stored.add_output_names(output->name);
    }
    if (!node.origin.name.empty()) stored.set_name(node.origin.name);
    if (node.origin.op_type != node.op.name()) {
      stored.set_source_op(node.origin.op_type);
    }
  }

  void AddOutput(const GraphOutput& output) {
    format::Output& stored = *model_.add_outputs();
    stored.set_name(output.name);
    stored.set_tensor(numbers_[output.var->id]);
    if (const std::optional<Dims>& shape = output.var->desc.shape) {
      EncodeShape(*shape, stored_dim_indices_, *stored.mutable_shape());
    }
  }

  const Graph& graph_;
  FileWriter& file_;
  format::Model& model_;
  std::vector<int> numbers_;  // By var.
  int tensor_count_ = 0;
  std::vector<int64_t> stored_dim_indices_;
};

absl::Status WriteOptionalInputs(const OptionalInputs& optional,
                                 const Catalog& catalog, FileWriter& file) {
  if (optional.List().empty()) return absl::OkStatus();
  format::OptionalInputs& stored = *file.model().mutable_optional_inputs();
  for (const auto& [name, value] : optional.defaults) {
    file.Store(name, value, *stored.add_defaults());
  }
  for (const auto& [name, reason] : optional.refusals) {
    format::OptionalInputs::Refusal& refusal = *stored.add_refusals();
    refusal.set_input(name);
    refusal.set_reason(reason);
  }
  return GraphWriter(optional.graph, file, *stored.mutable_model())
      .Write(catalog);
}

}  // namespace

std::vector<absl::string_view> TarnImage::Pieces() const {
  static constexpr char kZeros[kAlignment] = {};
  std::vector<absl::string_view> pieces = {head};
  for (const Tensor& blob : blobs) {
    pieces.push_back(BytesOf(blob));
    pieces.emplace_back(kZeros,
                        RoundUp(blob.bytes(), kAlignment) - blob.bytes());
  }
  pieces.emplace_back(kZeros, kAlignment);
  return pieces;
}

absl::StatusOr<TarnImage> LayOutTarnFile(const Graph& graph,
                                         const OptionalInputs& optional,
                                         const Catalog& catalog,
                                         const Metadata& metadata,
                                         absl::Span<const PackedFor> packed) {
  if (metadata.preprocessing) {
    TARN_RETURN_IF_ERROR(
        WithContext(metadata.preprocessing->Check(), "the preprocessing"));
  }
  FileWriter file;
  TARN_RETURN_IF_ERROR(GraphWriter(graph, file, file.model()).Write(catalog));
  TARN_RETURN_IF_ERROR(WriteOptionalInputs(optional, catalog, file));
  for (const PackedFor& set : packed) file.AddPacked(set);
  return std::move(file).Finish(metadata);
}

}  // namespace tarn
