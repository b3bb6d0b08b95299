#include "tools/files/npz.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/foreign_file.h"
#include "tools/files/npy.h"

namespace tarn {
namespace {

constexpr absl::string_view kSuffix = ".npy";

absl::Status CheckInflatedSize(absl::Span<const ZipEntry> entries,
                               const FileLimits& limits) {
  double bytes = 0;
  for (const ZipEntry& entry : entries) {
    if (entry.is_compressed()) bytes += static_cast<double>(entry.bytes);
  }
  if (bytes <= static_cast<double>(limits.max_inflated_bytes))
    return absl::OkStatus();
  return PastLimit("max_inflated_bytes", "the archive would inflate to ", bytes,
                   " bytes, which is more than ", limits.max_inflated_bytes);
}

absl::StatusOr<Tensor> ReadArray(absl::string_view archive,
                                 const ZipEntry& entry) {
  TARN_ASSIGN_OR_RETURN(const auto buffer, Unzip(archive, entry));
  return DecodeNpy({reinterpret_cast<const char*>(buffer->data()),
                    static_cast<size_t>(buffer->size())});
}

}  // namespace

bool IsNpz(absl::string_view bytes) {
  return absl::StartsWith(bytes, "PK\x03\x04") ||
         absl::StartsWith(bytes, "PK\x05\x06");
}

absl::StatusOr<NpzReader> NpzReader::Open(absl::string_view bytes,
                                          const FileLimits& limits) {
  NpzReader reader;
  reader.archive_ = bytes;
  TARN_ASSIGN_OR_RETURN(reader.entries_, ListZip(bytes));
  TARN_RETURN_IF_ERROR(CheckInflatedSize(reader.entries_, limits));
  bool has_arrays = false;
  for (const ZipEntry& entry : reader.entries_) {
    has_arrays |= absl::EndsWith(entry.name, kSuffix);
    reader.names_.emplace_back(absl::StripSuffix(entry.name, kSuffix));
  }
  // NumPy also reads an array whose entry lacks the suffix.
  if (has_arrays || reader.names_.empty() || reader.Read(0).ok()) return reader;
  return Invalid("it holds no NumPy arrays: it is ",
                 DescribeForeignFile(bytes, WantedFile::kTensor)
                     .value_or("a zip archive"));
}

absl::StatusOr<Tensor> NpzReader::Read(size_t index) const {
  absl::StatusOr<Tensor> tensor = ReadArray(archive_, entries_[index]);
  if (tensor.ok()) return tensor;
  return WithContext(tensor.status(), "array " + Quote(names_[index]));
}

absl::StatusOr<std::string> EncodeNpz(absl::Span<const NamedTensor> tensors) {
  ZipWriter archive;
  for (const auto& [name, tensor] : tensors) {
    TARN_RETURN_IF_ERROR(
        WithContext(archive.Add(absl::StrCat(name, kSuffix), EncodeNpy(tensor)),
                    "array " + Quote(name)));
  }
  return std::move(archive).Finish();
}

}  // namespace tarn
