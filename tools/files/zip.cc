#include "tools/files/zip.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/files/file_limits.h"

namespace tarn {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint16_t kEncryptedFlag = 1 << 0;
constexpr uint16_t kUtf8Flag = 1 << 11;
constexpr uint16_t kZip64Version = 45;
constexpr uint16_t kZip64Tag = 1;
constexpr uint16_t kFirstOfJanuary1980 = 1 << 5 | 1;
constexpr uint32_t kSeeZip64 = UINT32_MAX;

// The records of PKWARE's APPNOTE.TXT, section 4.3, as they lie in a file.
#pragma pack(push, 1)

// What a local header and a directory record both say.
struct EntryFields {
  uint16_t version = kZip64Version;
  uint16_t flags = 0;
  uint16_t method = 0;
  uint16_t time = 0;
  uint16_t date = kFirstOfJanuary1980;
  uint32_t checksum = 0;
  uint32_t packed_bytes = kSeeZip64;
  uint32_t bytes = kSeeZip64;
  uint16_t name_bytes = 0;
  uint16_t extension_bytes = 0;
};

struct LocalHeader {
  uint32_t signature = 0x04034b50;
  EntryFields fields;
};

struct DirectoryRecord {
  uint32_t signature = 0x02014b50;
  uint16_t made_by = kZip64Version;
  EntryFields fields;
  uint16_t comment_bytes = 0;
  uint16_t disk = 0;
  uint16_t internal_attributes = 0;
  uint32_t external_attributes = 0;
  uint32_t offset = kSeeZip64;
};

struct ExtensionHeader {
  uint16_t tag = kZip64Tag;
  uint16_t bytes = 0;
};

struct Zip64End {
  uint32_t signature = 0x06064b50;
  uint64_t bytes_after_this = 44;
  uint16_t made_by = kZip64Version;
  uint16_t version = kZip64Version;
  uint32_t disks[2] = {};
  uint64_t count_on_disk = 0;
  uint64_t count = 0;
  uint64_t directory_bytes = 0;
  uint64_t directory_offset = 0;
};

struct Zip64Locator {
  uint32_t signature = 0x07064b50;
  uint32_t disk = 0;
  uint64_t end_offset = 0;
  uint32_t disk_count = 1;
};

struct End {
  uint32_t signature = 0x06054b50;
  uint16_t disks[2] = {};
  uint16_t count_on_disk = UINT16_MAX;
  uint16_t count = UINT16_MAX;
  uint32_t directory_bytes = kSeeZip64;
  uint32_t directory_offset = kSeeZip64;
  uint16_t comment_bytes = 0;
};

#pragma pack(pop)

// Reads from the front of some bytes. Past their end it gives empty values,
// and is no longer ok.
class Cursor {
 public:
  explicit Cursor(absl::string_view bytes, uint64_t offset = 0) : rest_(bytes) {
    Take(offset);
  }

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }

  absl::string_view Take(uint64_t count) {
    ok_ = ok_ && count <= rest_.size();
    const absl::string_view taken = rest_.substr(0, ok_ ? count : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // A record must have its signature.
  template <class T>
  T Take() {
    T value{};
    const absl::string_view bytes = Take(sizeof(T));
    if (ok_) std::memcpy(&value, bytes.data(), sizeof(T));
    if constexpr (requires { value.signature; })
      ok_ = ok_ && value.signature == T().signature;
    return value;
  }

 private:
  absl::string_view rest_;
  bool ok_ = true;
};

template <class... Records>
void Append(std::string& out, Records... records) {
  (out.append(reinterpret_cast<const char*>(&records), sizeof(records)), ...);
}

uint32_t Checksum(const void* data, size_t size) {
  return crc32_z(0, static_cast<const Bytef*>(data), size);
}

absl::Status DamagedArchive() {
  return Invalid("the archive is cut off or damaged");
}

absl::Status DamagedEntry() {
  return Invalid(
      "it is damaged: the contents do not match the archive's record of them");
}

absl::StatusOr<absl::string_view> FindDirectory(absl::string_view archive) {
  // A comment may follow the end record.
  const size_t end_offset =
      archive.rfind("PK\x05\x06", archive.size() - sizeof(End));
  Cursor at_end(archive, end_offset);
  const auto end = at_end.Take<End>();
  if (!at_end.ok()) return DamagedArchive();
  Zip64End where = {.directory_bytes = end.directory_bytes,
                    .directory_offset = end.directory_offset};

  Cursor at_locator(archive, end_offset - sizeof(Zip64Locator));
  if (const auto locator = at_locator.Take<Zip64Locator>(); at_locator.ok()) {
    Cursor at_zip64_end(archive, locator.end_offset);
    where = at_zip64_end.Take<Zip64End>();
    if (!at_zip64_end.ok()) return DamagedArchive();
  }
  Cursor at_directory(archive, where.directory_offset);
  const absl::string_view directory = at_directory.Take(where.directory_bytes);
  if (!at_directory.ok()) return DamagedArchive();
  return directory;
}

absl::string_view FindZip64Extension(Cursor extensions) {
  while (extensions.ok()) {
    const auto header = extensions.Take<ExtensionHeader>();
    const absl::string_view body = extensions.Take(header.bytes);
    if (header.tag == kZip64Tag) return body;
  }
  return {};
}

absl::StatusOr<ZipEntry> TakeEntry(Cursor& directory) {
  const auto record = directory.Take<DirectoryRecord>();
  const EntryFields fields = record.fields;
  ZipEntry entry = {.name = std::string(directory.Take(fields.name_bytes)),
                    .flags = fields.flags,
                    .method = fields.method,
                    .checksum = fields.checksum,
                    .packed_bytes = fields.packed_bytes,
                    .bytes = fields.bytes,
                    .offset = record.offset};
  Cursor wide(
      FindZip64Extension(Cursor(directory.Take(fields.extension_bytes))));
  for (uint64_t* number : {&entry.bytes, &entry.packed_bytes, &entry.offset}) {
    if (*number == kSeeZip64) *number = wide.Take<uint64_t>();
  }
  directory.Take(record.comment_bytes);
  if (!directory.ok() || !wide.ok()) return DamagedArchive();
  return entry;
}

absl::StatusOr<std::shared_ptr<Buffer>> Inflate(absl::string_view packed,
                                                uint64_t bytes) {
  if (bytes / kMaxDeflateRatio > packed.size()) return DamagedEntry();
  TARN_ASSIGN_OR_RETURN(auto buffer,
                        Buffer::Allocate(static_cast<int64_t>(bytes)));
  z_stream stream = {
      .next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())),
      .next_out = reinterpret_cast<Bytef*>(buffer->data())};
  int result = inflateInit2(&stream, /*windowBits=*/-MAX_WBITS);  // No header.
  while (result == Z_OK) {
    // zlib counts the bytes of one call in 32 bits.
    stream.avail_in =
        std::min<uint64_t>(packed.size() - stream.total_in, UINT32_MAX);
    stream.avail_out = std::min<uint64_t>(bytes - stream.total_out, UINT32_MAX);
    result = inflate(&stream, Z_NO_FLUSH);
  }
  const bool whole = result == Z_STREAM_END && stream.total_out == bytes;
  inflateEnd(&stream);
  if (result == Z_MEM_ERROR)
    return absl::ResourceExhaustedError("out of memory");
  if (!whole) return DamagedEntry();
  return buffer;
}

// Python refuses an archive that claims UTF-8 for a name that is not.
bool IsUtf8(absl::string_view name) {
  return !absl::StrContains(Escape(name), "\\x");
}

}  // namespace

absl::StatusOr<std::vector<ZipEntry>> ListZip(absl::string_view archive) {
  TARN_ASSIGN_OR_RETURN(const absl::string_view records,
                        FindDirectory(archive));
  std::vector<ZipEntry> entries;
  for (Cursor directory(records); !directory.empty();) {
    TARN_ASSIGN_OR_RETURN(entries.emplace_back(), TakeEntry(directory));
  }
  return entries;
}

absl::StatusOr<std::shared_ptr<Buffer>> Unzip(absl::string_view archive,
                                              const ZipEntry& entry) {
  if ((entry.flags & kEncryptedFlag) != 0)
    return Unsupported("it is encrypted");
  if (entry.is_compressed() && entry.method != Z_DEFLATED)
    return Unsupported("it is compressed by zip method ", entry.method,
                       ", not by deflate");
  Cursor cursor(archive, entry.offset);
  const EntryFields local = cursor.Take<LocalHeader>().fields;
  // No checksum covers the name, but it is there twice.
  if (cursor.Take(local.name_bytes) != entry.name) return DamagedEntry();
  cursor.Take(local.extension_bytes);
  const absl::string_view packed = cursor.Take(entry.packed_bytes);
  if (!cursor.ok()) return DamagedEntry();

  TARN_ASSIGN_OR_RETURN(
      auto contents, entry.is_compressed()
                         ? Inflate(packed, entry.bytes)
                         : Buffer::Borrow(packed.data(), std::ssize(packed)));
  if (Checksum(contents->data(), contents->size()) != entry.checksum)
    return DamagedEntry();
  return contents;
}

absl::Status ZipWriter::Add(absl::string_view name,
                            absl::string_view contents) {
  if (absl::StrContains(name, '\0') || name.size() > UINT16_MAX)
    return Invalid("an archive cannot hold that name");
  const uint64_t bytes = contents.size();
  const uint64_t offset = archive_.size();
  DirectoryRecord record = {
      .fields = {.flags = IsUtf8(name) ? kUtf8Flag : uint16_t{0},
                 .checksum = Checksum(contents.data(), bytes),
                 .name_bytes = static_cast<uint16_t>(name.size())}};
  std::string extension;
  if (offset + bytes < zip64_from_) {
    record.fields.packed_bytes = record.fields.bytes = bytes;
    record.offset = offset;
  } else {
    // A local header has no offset, and its readers stop before this one.
    Append(extension, ExtensionHeader{.bytes = 3 * sizeof(uint64_t)}, bytes,
           bytes, offset);
    record.fields.extension_bytes = extension.size();
  }
  Append(archive_, LocalHeader{.fields = record.fields});
  absl::StrAppend(&archive_, name, extension, contents);
  Append(directory_, record);
  absl::StrAppend(&directory_, name, extension);
  ++count_;
  return absl::OkStatus();
}

std::string ZipWriter::Finish() && {
  const uint64_t offset = archive_.size();
  archive_ += directory_;
  End end;
  if (archive_.size() < zip64_from_ && count_ < UINT16_MAX) {
    end.count_on_disk = end.count = count_;
    end.directory_bytes = directory_.size();
    end.directory_offset = offset;
  } else {
    Append(archive_,
           Zip64End{.count_on_disk = count_,
                    .count = count_,
                    .directory_bytes = directory_.size(),
                    .directory_offset = offset},
           Zip64Locator{.end_offset = archive_.size()});
  }
  Append(archive_, end);
  return std::move(archive_);
}

}  // namespace tarn
