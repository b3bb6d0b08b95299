#include "engine/compiler/weight_cache.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "engine/compiler/packed_weights.h"

namespace tarn {

struct WeightCache::Entries {
  // Hands out packed weights back to back. They are asked for in running order,
  // so a kernel's prefetching runs on into the next layer's.
  class Slabs {
   public:
    absl::StatusOr<Tensor> Take(int64_t bytes) {
      if (slab_ == nullptr || bytes > slab_->size() - used_) {
        // A page costs nothing until it is written.
        const int64_t usual = std::clamp(taken_, kSmallestSlab, kLargestSlab);
        TARN_ASSIGN_OR_RETURN(slab_, Buffer::Allocate(std::max(bytes, usual)));
        used_ = 0;
      }
      const int64_t offset =
          std::exchange(used_, RoundUp(used_ + bytes, kAlignment));
      taken_ += bytes;
      slab_->PopulatePages(slab_->data() + offset, bytes);
      return Tensor::Within(slab_, offset, DType::kU8, {bytes});
    }

   private:
    static constexpr int64_t kSmallestSlab = 256 << 10;
    static constexpr int64_t kLargestSlab = 32 << 20;

    std::shared_ptr<Buffer> slab_;
    int64_t used_ = 0;
    int64_t taken_ = 0;
  };

  struct Entry {
    // While the source's buffer lives, its address means the same elements.
    std::weak_ptr<Buffer> source;
    Tensor packed;
    bool requested = false;
    bool is_stored = false;
  };

  enum class Trust : uint8_t { kNone, kReplacedInThisPlan, kVerified };

  // The unverified blob that `part` lies in, or -1.
  int64_t BlobOf(const Tensor& part) const {
    const auto data = [](const StoredBlob& blob) { return blob.padded.data(); };
    const auto after = std::ranges::upper_bound(blobs, part.data(), {}, data);
    if (after == blobs.begin() ||
        part.data() >= data(after[-1]) + after[-1].size) {
      return -1;
    }
    return after - blobs.begin() - 1;
  }

  absl::Status Verify(int64_t blob) {
    if (blob < 0 || trust[blob] == Trust::kVerified) return absl::OkStatus();
    TARN_RETURN_IF_ERROR(blobs[blob].Verify());
    trust[blob] = Trust::kVerified;
    return absl::OkStatus();
  }

  // For those that no plan is about to read.
  absl::Status VerifyAndRelease(int64_t blob) {
    if (trust[blob] == Trust::kVerified) return absl::OkStatus();
    TARN_RETURN_IF_ERROR(Verify(blob));
    blobs[blob].padded.ReleasePages();
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Make(const Tensor& source, absl::string_view format,
                              int64_t bytes, Packer pack, bool& is_stored) {
    // An earlier plan may have recorded the form, for another target.
    const PackedWeights* known = stored != nullptr ? stored : recorded;
    const Tensor* found = nullptr;
    if (known != nullptr) found = known->Find(known->KeyOf(source, format));
    if (found != nullptr && found->bytes() != bytes) found = nullptr;
    is_stored = found != nullptr;
    TARN_RETURN_IF_ERROR(Verify(BlobOf(is_stored ? *found : source)));
    if (found != nullptr &&
        reinterpret_cast<uintptr_t>(found->data()) % kAlignment == 0) {
      found->buffer()->PopulatePages(found->data(), bytes);
      return *found;
    }
    TARN_ASSIGN_OR_RETURN(Tensor packed, slabs.Take(bytes));
    if (found != nullptr) {
      // An archive may put a file at any offset.
      std::memcpy(packed.mutable_data(), found->data(), bytes);
      found->ReleasePages();
      return packed;
    }
    // What a packer skips must not make two conversions differ.
    if (recorded != nullptr) std::memset(packed.mutable_data(), 0, bytes);
    TARN_ASSIGN_OR_RETURN(const Tensor aligned, source.Aligned());
    pack(aligned, packed.mutable_data());
    if (recorded != nullptr) {
      recorded->Add(recorded->KeyOf(source, format), packed);
    }
    source.ReleasePages();
    return packed;
  }

  const PackedWeights* stored;
  PackedWeights* recorded;
  absl::Span<const StoredBlob> blobs = {};
  std::vector<Trust> trust = {};  // By blob.
  absl::flat_hash_map<std::pair<const void*, std::string>, Entry> by_key = {};
  Slabs slabs = {};
};

WeightCache::WeightCache(const PackedWeights* stored, PackedWeights* recorded)
    : entries_(new Entries{stored, recorded}) {
  if (stored == nullptr) return;
  entries_->blobs = stored->unverified;
  entries_->trust = std::vector<Entries::Trust>(stored->unverified.size());
}
WeightCache::~WeightCache() = default;

absl::StatusOr<Tensor> WeightCache::Pack(const Tensor& source,
                                         absl::string_view format,
                                         int64_t bytes, Packer pack) {
  const std::string whole_format =
      absl::StrCat(format, " ", ToString(source.dtype(), source.dims()));
  Entries::Entry& entry = entries_->by_key[{source.data(), whole_format}];
  if (entry.source.expired()) {
    TARN_ASSIGN_OR_RETURN(
        entry.packed,
        entries_->Make(source, whole_format, bytes, pack, entry.is_stored));
    entry.source = source.buffer();
  }
  entry.requested = true;
  const int64_t blob = entry.is_stored ? entries_->BlobOf(source) : -1;
  if (blob >= 0 && entries_->blobs[blob].size == source.bytes()) {
    Entries::Trust& trust = entries_->trust[blob];
    trust = std::max(trust, Entries::Trust::kReplacedInThisPlan);
  }
  return entry.packed;
}

absl::Status WeightCache::Verify(const Tensor& constant) {
  return entries_->Verify(entries_->BlobOf(constant));
}

absl::Status WeightCache::VerifyUnreplaced() {
  for (int64_t i = 0; i < std::ssize(entries_->blobs); ++i) {
    if (entries_->blobs[i].constant &&
        entries_->trust[i] == Entries::Trust::kNone) {
      TARN_RETURN_IF_ERROR(entries_->VerifyAndRelease(i));
    }
  }
  return absl::OkStatus();
}

absl::Status WeightCache::VerifyAll() {
  for (int64_t i = 0; i < std::ssize(entries_->blobs); ++i)
    TARN_RETURN_IF_ERROR(entries_->VerifyAndRelease(i));
  return absl::OkStatus();
}

int64_t WeightCache::FinishPlan() {
  // What only a later plan needs must not share a slab with what lasts.
  entries_->slabs = {};
  std::ranges::replace(entries_->trust, Entries::Trust::kReplacedInThisPlan,
                       Entries::Trust::kNone);
  int64_t bytes = 0;
  for (auto& [key, entry] : entries_->by_key) {
    if (std::exchange(entry.requested, false)) bytes += entry.packed.bytes();
  }
  absl::erase_if(entries_->by_key,
                 [](const auto& item) { return item.second.source.expired(); });
  return bytes;
}

}  // namespace tarn
