#include "tools/files/npz.h"

#include <zip.h>

#include <array>
#include <cstdint>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "engine/base/buffer.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/foreign_file.h"
#include "tools/files/npy.h"

namespace tarn {
namespace {

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

Source SourceOf(absl::string_view bytes) {
  return {zip_source_buffer_create(bytes.data(), bytes.size(), /*freep=*/0,
                                   nullptr),
          zip_source_free};
}

// The archive takes its own reference to `source`.
absl::StatusOr<zip_t*> OpenArchive(const Source& source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup cleanup = [&error] { zip_error_fini(&error); };
  zip_t* archive = zip_open_from_source(source.get(), flags, &error);
  if (archive == nullptr)
    return Invalid("the .npz archive is cut off or damaged: ",
                   zip_error_strerror(&error));
  zip_source_keep(source.get());
  return archive;
}

// Checks the sizes that the directory claims, before any is allocated.
absl::Status CheckSizes(zip_t* archive, size_t archive_bytes,
                        const FileLimits& limits) {
  double inflated = 0;
  zip_stat_t entry;
  for (uint64_t i = 0; zip_stat_index(archive, i, 0, &entry) == 0; ++i) {
    if (entry.comp_method != ZIP_CM_STORE) {
      inflated += static_cast<double>(entry.size);
    } else if (entry.size > archive_bytes) {
      return Invalid("the .npz archive is cut off or damaged: an array of ",
                     entry.size, " bytes cannot lie in it");
    }
  }
  if (inflated <= static_cast<double>(limits.max_inflated_bytes)) {
    return absl::OkStatus();
  }
  return PastLimit("max_inflated_bytes", "the archive would inflate to ",
                   inflated, " bytes, which is more than ",
                   limits.max_inflated_bytes);
}

absl::StatusOr<Tensor> ReadEntry(zip_t* archive, size_t index) {
  zip_stat_t entry;
  if (zip_stat_index(archive, index, 0, &entry) != 0) {
    return Invalid(zip_strerror(archive));
  }
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (file == nullptr) return Invalid(zip_strerror(archive));

  const auto size = static_cast<int64_t>(entry.size);
  TARN_ASSIGN_OR_RETURN(const auto buffer, Buffer::Allocate(size));
  // libzip compares the checksum only on a read that meets the end.
  char beyond;
  if (zip_fread(file.get(), buffer->data(), size) != size ||
      zip_fread(file.get(), &beyond, 1) != 0) {
    return Invalid(
        "it is damaged: the contents do not match the archive's record of "
        "them");
  }
  return DecodeNpy(buffer->chars());
}

// The pieces of `npy` must live until the archive is closed.
bool AddEntry(zip_t* archive, const std::string& name, const NpyPieces& npy) {
  const auto fragment = [](absl::string_view bytes) {
    return zip_buffer_fragment_t{
        reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
        bytes.size()};
  };
  const std::array fragments = {fragment(npy.head), fragment(npy.tail)};
  Source source = {
      zip_source_buffer_fragment_create(fragments.data(), fragments.size(),
                                        /*freep=*/0, nullptr),
      zip_source_free};
  const int64_t index = zip_file_add(archive, (name + ".npy").c_str(),
                                     source.get(), ZIP_FL_ENC_GUESS);
  if (index < 0) return false;
  static_cast<void>(source.release());  // The archive owns it now.
  constexpr uint16_t kFirstOfJanuary1980 = 1 << 5 | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstOfJanuary1980, 0) == 0;
}

absl::StatusOr<std::string> ReadAll(zip_source_t* source) {
  zip_stat_t facts;
  if (zip_source_stat(source, &facts) == 0 && zip_source_open(source) == 0) {
    std::string bytes(facts.size, '\0');
    const int64_t count = zip_source_read(source, bytes.data(), bytes.size());
    zip_source_close(source);
    if (count == std::ssize(bytes)) return bytes;
  }
  return Invalid("cannot make the archive: ",
                 zip_error_strerror(zip_source_error(source)));
}

}  // namespace

bool IsNpz(absl::string_view bytes) {
  return absl::StartsWith(bytes, "PK\x03\x04") ||
         absl::StartsWith(bytes, "PK\x05\x06");
}

absl::StatusOr<NpzReader> NpzReader::Open(absl::string_view bytes,
                                          const FileLimits& limits) {
  // libzip would take no bytes for an archive without entries.
  if (bytes.empty()) return Invalid("the file is empty");
  TARN_ASSIGN_OR_RETURN(zip_t * archive,
                        OpenArchive(SourceOf(bytes), ZIP_RDONLY));
  NpzReader reader;
  reader.archive_.reset(archive, zip_discard);
  TARN_RETURN_IF_ERROR(CheckSizes(archive, bytes.size(), limits));
  bool has_arrays = false;
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* name = zip_get_name(archive, i, ZIP_FL_ENC_RAW);
    if (name == nullptr) {
      return Invalid("the .npz archive is damaged: ", zip_strerror(archive));
    }
    has_arrays |= absl::EndsWith(name, ".npy");
    reader.names_.emplace_back(absl::StripSuffix(name, ".npy"));
  }
  // NumPy also reads an array whose entry lacks the suffix.
  if (has_arrays || reader.names_.empty() || reader.Read(0).ok()) return reader;
  return Invalid("it holds no NumPy arrays: it is ",
                 DescribeForeignFile(bytes, WantedFile::kTensor)
                     .value_or("a zip archive"));
}

absl::StatusOr<Tensor> NpzReader::Read(size_t index) const {
  absl::StatusOr<Tensor> tensor = ReadEntry(archive_.get(), index);
  if (tensor.ok()) return tensor;
  return WithContext(tensor.status(),
                     absl::StrCat("array ", Quote(names_[index])));
}

absl::StatusOr<std::string> EncodeNpz(absl::Span<const NamedTensor> tensors) {
  if (tensors.empty()) {
    // libzip writes nothing for an empty archive, which is its end record
    // alone.
    constexpr size_t kEndRecordBytes = 22;
    std::string end_record = "PK\x05\x06";
    end_record.resize(kEndRecordBytes);
    return end_record;
  }
  const Source memory = SourceOf({});
  TARN_ASSIGN_OR_RETURN(zip_t * archive, OpenArchive(memory, ZIP_TRUNCATE));
  std::unique_ptr<zip_t, decltype(&zip_discard)> unfinished(archive,
                                                            zip_discard);

  std::vector<NpyPieces> entries;
  entries.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    if (absl::StrContains(name, '\0')) {
      return Invalid("an archive cannot hold the name ", Quote(name));
    }
    if (!AddEntry(archive, name,
                  entries.emplace_back(EncodeNpyInPieces(tensor)))) {
      return Invalid("cannot add array ", Quote(name), ": ",
                     zip_strerror(archive));
    }
  }
  if (zip_close(archive) != 0) {
    return Invalid("cannot make the archive: ", zip_strerror(archive));
  }
  static_cast<void>(unfinished.release());  // Closing has freed it.
  return ReadAll(memory.get());
}

}  // namespace tarn
