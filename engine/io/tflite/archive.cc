#include "engine/io/tflite/archive.h"

#include <cstdint>

#include "absl/strings/match.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

constexpr absl::string_view kEndMark = "PK\x05\x06";
constexpr absl::string_view kEntryMark = "PK\x01\x02";
constexpr size_t kEntryBytes = 46;
constexpr size_t kHeaderBytes = 30;
// The end record, and its longest comment.
constexpr size_t kMaxTailBytes = 22 + 0xffff;

// A little-endian field. What lies past the end of the record counts as 0.
size_t Field(absl::string_view record, size_t offset, size_t bytes) {
  size_t value = 0;
  int shift = 0;
  for (const char byte : absl::ClippedSubstr(record, offset, bytes)) {
    value |= size_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

absl::StatusOr<absl::string_view> FindArchivedFile(absl::string_view file,
                                                   absl::string_view name) {
  const size_t tail =
      file.size() > kMaxTailBytes ? file.size() - kMaxTailBytes : 0;
  const size_t found = file.substr(tail).rfind(kEndMark);
  if (found == absl::string_view::npos) return Invalid("the model lacks it");
  const size_t end = tail + found;
  const size_t directory_bytes = Field(file, end + 12, 4);
  const size_t directory_offset = Field(file, end + 16, 4);
  if (directory_bytes + directory_offset > end) {
    return Invalid("its archive is damaged");
  }
  // Offsets count from the start of the file, or from that of the archive.
  const absl::string_view archive =
      file.substr(end - directory_bytes - directory_offset);
  absl::string_view entry = archive.substr(directory_offset, directory_bytes);
  while (absl::StartsWith(entry, kEntryMark)) {
    const size_t name_bytes = Field(entry, 28, 2);
    if (absl::ClippedSubstr(entry, kEntryBytes, name_bytes) == name) {
      if (Field(entry, 10, 2) != 0) return Unsupported("it is compressed");
      const absl::string_view header =
          absl::ClippedSubstr(archive, Field(entry, 42, 4));
      const size_t size = Field(entry, 20, 4);
      const absl::string_view contents = absl::ClippedSubstr(
          header, kHeaderBytes + Field(header, 26, 2) + Field(header, 28, 2),
          size);
      if (contents.size() != size) return Invalid("its archive is damaged");
      return contents;
    }
    entry = absl::ClippedSubstr(
        entry,
        kEntryBytes + name_bytes + Field(entry, 30, 2) + Field(entry, 32, 2));
  }
  return Invalid("the model lacks it");
}

}  // namespace tarn
