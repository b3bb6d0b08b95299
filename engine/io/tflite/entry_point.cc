#include "engine/io/tflite/entry_point.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"
#include "engine/io/tflite/tensors.h"

namespace tarn {
namespace {

using Port = TfliteEntryPoint::Port;
using Ports = std::vector<Port>;
using TensorMaps = flatbuffers::Vector<flatbuffers::Offset<tflite::TensorMap>>;

constexpr int kMaxListedSignatures = 12;

// Converters leave names out, and repeat them, as LiteRT goes by indices.
void NameApart(Ports& ports) {
  absl::flat_hash_set<std::string> taken;
  for (size_t i = 0; i < ports.size(); ++i) {
    auto& [name, tensor] = ports[i];
    if (name.empty()) name = NameByIndex(tensor);
    while (!taken.insert(name).second) absl::StrAppend(&name, "_", i);
  }
}

absl::StatusOr<Ports> PortsOf(const tflite::SubGraph& subgraph,
                              const flatbuffers::Vector<int32_t>* indices,
                              TfliteFile& file) {
  Ports ports;
  for (const int64_t index : tflite::Each(indices)) {
    TARN_ASSIGN_OR_RETURN(const tflite::Tensor* tensor,
                          tflite::Entry(subgraph.tensors(), index, "tensor"));
    const absl::string_view name = tflite::Text(tensor->name());
    TARN_RETURN_IF_ERROR(file.SpendEntries(std::ssize(name)));
    ports.push_back({std::string(name), index});
  }
  return ports;
}

absl::StatusOr<Ports> PortsOf(const TensorMaps* maps, TfliteFile& file) {
  Ports ports;
  for (const tflite::TensorMap* map : tflite::Each(maps)) {
    const absl::string_view name = tflite::Text(map->name());
    TARN_RETURN_IF_ERROR(file.SpendEntries(std::ssize(name)));
    ports.push_back({std::string(name), map->tensor_index()});
  }
  return ports;
}

absl::StatusOr<TfliteEntryPoint> FirstSubgraph(TfliteFile& file) {
  TfliteEntryPoint entry = {};
  TARN_ASSIGN_OR_RETURN(entry.subgraph,
                        tflite::Entry(file.model().subgraphs(), 0, "subgraph"));
  const tflite::SubGraph& main = *entry.subgraph;
  TARN_ASSIGN_OR_RETURN(entry.inputs, PortsOf(main, main.inputs(), file));
  TARN_ASSIGN_OR_RETURN(entry.outputs, PortsOf(main, main.outputs(), file));
  return entry;
}

absl::StatusOr<TfliteEntryPoint> Signature(TfliteFile& file,
                                           absl::string_view key) {
  const tflite::Model& model = file.model();
  for (const auto* signature : tflite::Each(model.signature_defs())) {
    if (tflite::Text(signature->signature_key()) != key) continue;
    TfliteEntryPoint entry = {};
    TARN_ASSIGN_OR_RETURN(
        entry.subgraph, tflite::Entry(model.subgraphs(),
                                      signature->subgraph_index(), "subgraph"));
    TARN_ASSIGN_OR_RETURN(entry.inputs, PortsOf(signature->inputs(), file));
    TARN_ASSIGN_OR_RETURN(entry.outputs, PortsOf(signature->outputs(), file));
    return entry;
  }
  const std::string known = ListSignatures(file);
  return Invalid("the model has no signature ", Quote(key), "; it has ",
                 known.empty() ? "none" : known);
}

absl::StatusOr<int64_t> FindTensor(const TfliteEntryPoint& entry,
                                   absl::string_view name) {
  for (const Port& port : entry.outputs) {
    if (port.name == name) return port.tensor;
  }
  const auto* tensors = entry.subgraph->tensors();
  for (int64_t i = 0; i < tflite::Length(tensors); ++i) {
    if (tflite::Text(tensors->Get(i)->name()) == name) return i;
  }
  return Invalid("the model has no tensor ", Quote(name));
}

}  // namespace

absl::StatusOr<TfliteEntryPoint> TfliteEntryPoint::Find(
    TfliteFile& file, absl::string_view signature,
    absl::Span<const std::string> outputs) {
  TARN_ASSIGN_OR_RETURN(
      TfliteEntryPoint entry,
      signature.empty() ? FirstSubgraph(file) : Signature(file, signature));
  NameApart(entry.inputs);
  NameApart(entry.outputs);
  if (!outputs.empty()) {
    Ports chosen;
    for (const std::string& name : outputs) {
      if (std::ranges::count(chosen, name, &Port::name) > 0) continue;
      TARN_ASSIGN_OR_RETURN(const int64_t tensor, FindTensor(entry, name));
      chosen.push_back({name, tensor});
    }
    entry.outputs = std::move(chosen);
  }
  if (entry.outputs.empty()) return Invalid("the model has no outputs");
  return entry;
}

std::string ListSignatures(const TfliteFile& file) {
  std::string list;
  int count = 0;
  for (const auto* signature : tflite::Each(file.model().signature_defs())) {
    if (count == kMaxListedSignatures) return list + " and more";
    absl::StrAppend(&list, count++ == 0 ? "" : ", ",
                    Quote(tflite::Text(signature->signature_key())));
  }
  return list;
}

}  // namespace tarn
