#include "engine/base/buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Far above any machine's memory, and far below overflow.
constexpr int64_t kMaxAllocation = int64_t{1} << 46;

constexpr int64_t kHugePage = 2 << 20;

int64_t IntoPage(uintptr_t position) {
  return static_cast<int64_t>(position % sysconf(_SC_PAGESIZE));
}

// Gives `advice` for the pages that a range touches. It is only a hint.
void Advise(const void* begin, int64_t size, int advice) {
  const int64_t lead = IntoPage(reinterpret_cast<uintptr_t>(begin));
  madvise(static_cast<std::byte*>(const_cast<void*>(begin)) - lead, size + lead,
          advice);
}

absl::Status SystemError(absl::string_view action) {
  const absl::StatusCode code = errno == ENOENT
                                    ? absl::StatusCode::kNotFound
                                    : absl::StatusCode::kInvalidArgument;
  return {code,
          absl::StrCat("cannot ", action, " the file: ", std::strerror(errno))};
}

absl::Status OutOfMemory(int64_t size) {
  return absl::ResourceExhaustedError(
      absl::StrCat("out of memory: cannot allocate ", size, " bytes"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::AllocateAligned(
    int64_t size, int64_t alignment) {
  void* data = nullptr;
  if (size < 0 || size > kMaxAllocation ||
      posix_memalign(&data, alignment, RoundUp(size + kAlignment, alignment)) !=
          0) {
    return OutOfMemory(size);
  }
  return std::shared_ptr<Buffer>(new Buffer(Kind::kHeap, data, size));
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::Allocate(int64_t size) {
  return AllocateAligned(size, kAlignment);
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::AllocateArena(int64_t size) {
#ifdef MADV_HUGEPAGE
  if (size >= kHugePage / 2) {
    TARN_ASSIGN_OR_RETURN(auto buffer, AllocateAligned(size, kHugePage));
    // The last one is taken only if half of it is used.
    Advise(buffer->data(), (size + kHugePage / 2) / kHugePage * kHugePage,
           MADV_HUGEPAGE);
    return buffer;
  }
#endif
  return Allocate(size);
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::AllocatePages(int64_t size) {
  if (size < 0 || size > kMaxAllocation) return OutOfMemory(size);
  void* pages = mmap(nullptr, size + kAlignment, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return OutOfMemory(size);
  return std::shared_ptr<Buffer>(new Buffer(Kind::kPages, pages, size));
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::MapFile(
    const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return SystemError("open");
  const absl::Cleanup closer = [file] { close(file); };
  return MapFile(file, 0, -1);
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::MapFile(int descriptor,
                                                        int64_t offset,
                                                        int64_t size) {
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0) return SystemError("examine");
  if (S_ISDIR(facts.st_mode)) return Invalid("it is a folder, not a file");
  if (!S_ISREG(facts.st_mode)) return Invalid("it is not a regular file");
  if (offset < 0 || offset > facts.st_size) {
    return Invalid("offset ", offset, " is outside the file's ", facts.st_size,
                   " bytes");
  }
  const int64_t rest = facts.st_size - offset;
  if (size > rest) {
    return Invalid("the file has ", rest, " bytes from offset ", offset,
                   ", not ", size);
  }
  if (size < 0) size = rest;
  if (size == 0) return Borrow("", 0);

  const int64_t lead = IntoPage(offset);
  void* pages = mmap(nullptr, size + lead, PROT_READ, MAP_PRIVATE, descriptor,
                     offset - lead);
  if (pages == MAP_FAILED) return SystemError("map");
  return std::shared_ptr<Buffer>(
      new Buffer(Kind::kFile, static_cast<std::byte*>(pages) + lead, size));
}

std::shared_ptr<Buffer> Buffer::Borrow(const void* data, int64_t size) {
  return std::shared_ptr<Buffer>(
      new Buffer(Kind::kBorrowed, const_cast<void*>(data), size));
}

Buffer::~Buffer() {
  if (kind_ == Kind::kHeap) std::free(data_);
  if (kind_ == Kind::kPages) munmap(data_, size_ + kAlignment);
  if (kind_ == Kind::kFile) {
    const int64_t lead = IntoPage(reinterpret_cast<uintptr_t>(data_));
    munmap(data_ - lead, size_ + lead);
  }
}

void Buffer::PopulatePages([[maybe_unused]] const void* begin,
                           [[maybe_unused]] int64_t size) const {
#ifdef MADV_POPULATE_WRITE
  if (kind_ == Kind::kHeap || kind_ == Kind::kPages)
    Advise(begin, size, MADV_POPULATE_WRITE);
  if (kind_ == Kind::kFile) Advise(begin, size, MADV_POPULATE_READ);
#endif
}

void Buffer::ReleasePages(const void* begin, int64_t size) const {
  if (kind_ != Kind::kFile || size == 0) return;
  // One fault can map all of the huge page around it, and so bring back what
  // was released next door.
  const int64_t at = static_cast<const std::byte*>(begin) - data_;
  const auto lead =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(begin) % kHugePage);
  const int64_t first = std::max<int64_t>(at - lead, 0);
  const int64_t end =
      std::min(at - lead + RoundUp(lead + size, kHugePage), size_);
  Advise(data_ + first, end - first, MADV_DONTNEED);
}

}  // namespace tarn
