#include "engine/io/tflite/file.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"

namespace tarn {
namespace {

constexpr uint32_t kSchemaVersion = 3;
// A node and its share of the tensors take about this many tables, and fewer
// entries of lists than the second.
constexpr int64_t kTablesPerNode = 12;
constexpr int64_t kEntriesPerNode = 32;

}  // namespace

bool LooksLikeTfliteFile(absl::string_view bytes) {
  return absl::StartsWith(
      absl::ClippedSubstr(bytes, sizeof(flatbuffers::uoffset_t)),
      tflite::ModelIdentifier());
}

TfliteFile::TfliteFile(std::shared_ptr<Buffer> bytes, const Limits& limits)
    : bytes_(std::move(bytes)),
      model_(tflite::GetModel(bytes_->data())),
      limits_(limits) {}

absl::StatusOr<TfliteFile> TfliteFile::Open(std::shared_ptr<Buffer> bytes,
                                            const Limits& limits) {
  // FlatBuffers reads its tables as aligned words. An archive may put the file
  // at any offset.
  if (reinterpret_cast<uintptr_t>(bytes->data()) % sizeof(uint32_t) != 0) {
    TARN_ASSIGN_OR_RETURN(auto aligned, Buffer::Allocate(bytes->size()));
    std::memcpy(aligned->data(), bytes->data(), bytes->size());
    bytes = std::move(aligned);
  }
  flatbuffers::Verifier::Options options;
  options.max_tables =
      kTablesPerNode * std::clamp<int64_t>(limits.max_nodes, 1 << 16, 1 << 26);
  flatbuffers::Verifier verifier(
      reinterpret_cast<const uint8_t*>(bytes->data()),
      std::min<int64_t>(bytes->size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
      options);
  if (!tflite::VerifyModelBuffer(verifier)) {
    return Invalid(
        "this .tflite file is damaged or cut short: its tables do not fit in "
        "its ",
        bytes->size(), " bytes");
  }
  TfliteFile file(std::move(bytes), limits);
  if (file.model().version() != kSchemaVersion) {
    return Unsupported("this .tflite file has schema version ",
                       file.model().version(), ", not ", kSchemaVersion);
  }
  return file;
}

absl::StatusOr<absl::string_view> TfliteFile::Locate(
    const flatbuffers::Vector<uint8_t>* within, uint64_t offset,
    uint64_t size) const {
  const absl::string_view all = bytes_->chars();
  if (offset <= 1) {
    if (within == nullptr) return all.substr(0, 0);
    return absl::string_view(reinterpret_cast<const char*>(within->data()),
                             within->size());
  }
  if (offset > all.size() || size > all.size() - offset) {
    return Invalid("the file is damaged or cut short: ", size,
                   " bytes at offset ", offset, " do not fit in its ",
                   all.size());
  }
  return all.substr(offset, size);
}

absl::StatusOr<absl::string_view> TfliteFile::BufferAt(int64_t index) const {
  // Some writers leave out the first, which is always empty.
  if (index == 0 && tflite::Length(model_->buffers()) == 0) {
    return Locate(nullptr, 0, 0);
  }
  TARN_ASSIGN_OR_RETURN(const tflite::Buffer* buffer,
                        tflite::Entry(model_->buffers(), index, "buffer"));
  return Locate(buffer->data(), buffer->offset(), buffer->size());
}

absl::StatusOr<absl::string_view> TfliteFile::CustomOptions(
    const tflite::Operator& op) const {
  return Locate(op.custom_options(), op.large_custom_options_offset(),
                op.large_custom_options_size());
}

absl::Status TfliteFile::SpendEntries(int64_t count) {
  entries_ += count;
  if ((entries_ - bytes_->size()) / kEntriesPerNode <= limits_.max_nodes) {
    return absl::OkStatus();
  }
  return PastLimit("max_nodes", "the file describes more than a graph of ",
                   limits_.max_nodes, " nodes holds");
}

absl::Status TfliteFile::SpendBytes(int64_t count) {
  if (count > limits_.max_folded_bytes - made_bytes_) {
    return PastLimit("max_folded_bytes", "unpacking the constants takes over ",
                     limits_.max_folded_bytes, " bytes");
  }
  made_bytes_ += count;
  return absl::OkStatus();
}

}  // namespace tarn
