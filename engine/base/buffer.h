// A run of bytes that tensors point into and keep alive: allocated memory, a
// mapped file, or memory that the caller lends.

#ifndef TARN_ENGINE_BASE_BUFFER_H_
#define TARN_ENGINE_BASE_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tarn {

// A cache line, and the widest vector.
inline constexpr int64_t kAlignment = 64;

class Buffer {
 public:
  // Uninitialized and aligned, with kAlignment readable bytes past the end.
  static absl::StatusOr<std::shared_ptr<Buffer>> Allocate(int64_t size);

  // The same, in huge pages where the system has them, so that the memory maps
  // evenly onto the cache. They can be slow to come by: not for bulk data.
  static absl::StatusOr<std::shared_ptr<Buffer>> AllocateArena(int64_t size);

  // As Allocate, in pages that go straight back to the system. On the heap, a
  // large temporary leaves a hole between the lasting blocks around it.
  static absl::StatusOr<std::shared_ptr<Buffer>> AllocatePages(int64_t size);

  // A regular file, read-only. The error does not repeat the path.
  static absl::StatusOr<std::shared_ptr<Buffer>> MapFile(
      const std::string& path);

  // `size` bytes of an open file from `offset` on, or all the rest if `size` is
  // negative. The descriptor may be closed afterwards.
  static absl::StatusOr<std::shared_ptr<Buffer>> MapFile(int descriptor,
                                                         int64_t offset,
                                                         int64_t size);

  // Read-only bytes that the caller keeps alive and unchanged.
  static std::shared_ptr<Buffer> Borrow(const void* data, int64_t size);

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }
  absl::string_view chars() const {
    return {reinterpret_cast<const char*>(data_), static_cast<size_t>(size_)};
  }

  // Says that a range is about to be written or read whole, so that the system
  // can supply its pages at once rather than fault by fault.
  void PopulatePages(const void* begin, int64_t size) const;

  // Says that a range will not be read soon. A mapped file gives the pages
  // back, and reads them again if they are touched; other kinds do nothing.
  void ReleasePages(const void* begin, int64_t size) const;

 private:
  enum class Kind : uint8_t { kHeap, kPages, kFile, kBorrowed };

  static absl::StatusOr<std::shared_ptr<Buffer>> AllocateAligned(
      int64_t size, int64_t alignment);

  Buffer(Kind kind, void* data, int64_t size)
      : kind_(kind), data_(static_cast<std::byte*>(data)), size_(size) {}

  Kind kind_;
  std::byte* data_;
  int64_t size_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_BUFFER_H_
