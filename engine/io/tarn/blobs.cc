#include "engine/io/tarn/blobs.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "engine/io/tarn/container.h"

namespace tarn {
namespace {

int64_t PaddedSize(const format::Blob& blob) {
  return RoundUp(static_cast<int64_t>(blob.size()), kAlignment);
}

// Checking a smaller constant takes no time worth saving.
constexpr int64_t kFewestBytesToPutOff = 4096;

struct BlobUse {
  const format::Constant* constant = nullptr;
  // Within one graph, it or a constant that is computed from it has several.
  bool has_many_readers = false;
};

// Wrong indices are left for the graph's reader to refuse.
void NoteUses(const format::Model& graph, std::vector<BlobUse>& uses) {
  struct TensorUse {
    bool is_constant = false;
    int64_t readers = 0;
  };
  const size_t first_computed = graph.inputs_size() + graph.constants_size();
  size_t end = first_computed;
  for (const format::Node& node : graph.nodes())
    end += node.output_names_size();
  // One more stands for the wrong indices.
  std::vector<TensorUse> tensors(end + 1);
  const auto at = [&](size_t number) -> TensorUse& {
    return tensors[std::min(number, tensors.size() - 1)];
  };
  size_t next = graph.inputs_size();
  while (next < first_computed) tensors[next++].is_constant = true;
  for (const format::Node& node : graph.nodes()) {
    bool is_constant = true;
    for (const uint32_t input : node.inputs())
      is_constant &= at(input).is_constant;
    for (int left = node.output_names_size(); left > 0; --left)
      tensors[next++].is_constant = is_constant;
  }
  for (const format::Output& output : graph.outputs())
    ++at(output.tensor()).readers;
  // From the end, so that a constant node can pass its readers on.
  for (int i = graph.nodes_size() - 1; i >= 0; --i) {
    int64_t readers = 0;
    for (int left = graph.nodes(i).output_names_size(); left > 0; --left) {
      const TensorUse& output = tensors[--end];
      if (output.is_constant) readers += output.readers;
    }
    for (const uint32_t input : graph.nodes(i).inputs())
      at(input).readers += std::clamp<int64_t>(readers, 1, 2);
  }

  std::vector<int64_t> readers(uses.size());
  for (int i = 0; i < graph.constants_size(); ++i) {
    const format::Constant& constant = graph.constants(i);
    if (!constant.has_blob() || constant.blob() >= uses.size()) continue;
    readers[constant.blob()] += tensors[graph.inputs_size() + i].readers;
    uses[constant.blob()].constant = &constant;
    uses[constant.blob()].has_many_readers |= readers[constant.blob()] > 1;
  }
}

// By blob.
std::vector<BlobUse> FindUses(const format::Model& model) {
  std::vector<BlobUse> uses(model.blobs_size());
  for (const format::Constant& constant : model.optional_inputs().defaults()) {
    if (constant.has_blob() && constant.blob() < uses.size())
      uses[constant.blob()] = {&constant, /*has_many_readers=*/true};
  }
  NoteUses(model.optional_inputs().model(), uses);
  NoteUses(model, uses);
  return uses;
}

}  // namespace

absl::StatusOr<TarnBlobs> TarnBlobs::Open(std::shared_ptr<Buffer> file,
                                          absl::string_view data,
                                          const format::Model& model) {
  // With no overlaps, checking the blobs takes one pass over the file.
  uint64_t end = 0;
  for (const format::Blob& blob : model.blobs()) {
    if (blob.offset() != end || end > data.size() ||
        blob.size() > data.size() - end) {
      return Invalid("a blob of ", blob.size(), " bytes lies at offset ",
                     blob.offset(), ", but must lie at ", end, " and end by ",
                     data.size());
    }
    end += PaddedSize(blob);
  }
  if (end + kAlignment != data.size()) {
    return Invalid("the blobs and their padding take ", end + kAlignment,
                   " bytes, but the data has ", data.size());
  }
  return TarnBlobs(std::move(file), data, model);
}

absl::Status TarnBlobs::Verify(PackedWeights* packed) const {
  const std::vector<BlobUse> uses = FindUses(*model_);
  for (int i = 0; i < model_->blobs_size(); ++i) {
    const format::Blob& blob = model_->blobs(i);
    TARN_ASSIGN_OR_RETURN(const Tensor bytes, Bytes(i));
    StoredBlob stored = {.size = bytes.size(), .checksum = blob.checksum()};
    TARN_ASSIGN_OR_RETURN(stored.padded,
                          Tensor::Within(file_, bytes.data() - file_->data(),
                                         DType::kU8, {PaddedSize(blob)}));
    if (uses[i].constant != nullptr) stored.constant = uses[i].constant->name();
    // A packed form may spare one reader the bytes, while folding reads them
    // for another. So those with many readers are checked now.
    if (packed != nullptr && !uses[i].has_many_readers &&
        (stored.size >= kFewestBytesToPutOff || !stored.constant)) {
      packed->unverified.push_back(std::move(stored));
    } else {
      TARN_RETURN_IF_ERROR(stored.Verify());
    }
  }
  if (!IsAllZeros(data_.substr(data_.size() - kAlignment))) {
    return Invalid("the file is damaged: its last bytes have changed");
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TarnBlobs::Bytes(uint32_t index) const {
  if (index >= static_cast<uint32_t>(model_->blobs_size())) {
    return Invalid("it lies in blob ", index, ", but the file has ",
                   model_->blobs_size());
  }
  const format::Blob& blob = model_->blobs(static_cast<int>(index));
  const auto* first =
      reinterpret_cast<const std::byte*>(data_.data() + blob.offset());
  return Tensor::Within(file_, first - file_->data(), DType::kU8,
                        {static_cast<int64_t>(blob.size())});
}

absl::StatusOr<Tensor> TarnBlobs::View(uint32_t index, DType dtype,
                                       DimsView dims) const {
  TARN_ASSIGN_OR_RETURN(const Tensor bytes, Bytes(index));
  TARN_ASSIGN_OR_RETURN(
      Tensor view,
      Tensor::Within(file_, bytes.data() - file_->data(), dtype, dims));
  if (view.bytes() != bytes.size()) {
    return Invalid(ToString(dtype, dims), " takes ", view.bytes(),
                   " bytes, but its blob has ", bytes.size());
  }
  return view;
}

}  // namespace tarn
