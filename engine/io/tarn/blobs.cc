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
  bool has_many_readers = false;  // Within one graph.
};

// Wrong indices are left for the graph's reader to refuse.
void NoteUses(const format::Model& graph, std::vector<BlobUse>& uses) {
  std::vector<bool> is_read(uses.size());
  const auto note = [&](int64_t tensor) {
    const int64_t index = tensor - graph.inputs_size();
    if (index < 0 || index >= graph.constants_size()) return;
    const format::Constant& constant = graph.constants(static_cast<int>(index));
    if (!constant.has_blob() || constant.blob() >= uses.size()) return;
    uses[constant.blob()].constant = &constant;
    uses[constant.blob()].has_many_readers |= is_read[constant.blob()];
    is_read[constant.blob()] = true;
  };
  for (const format::Node& node : graph.nodes())
    std::ranges::for_each(node.inputs(), note);
  for (const format::Output& output : graph.outputs()) note(output.tensor());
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
    // One reader may get a form, while another is folded.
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
