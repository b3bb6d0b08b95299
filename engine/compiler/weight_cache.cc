#include "engine/compiler/weight_cache.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "engine/base/status.h"

namespace tarn {

struct WeightCache::Entries {
  struct Entry {
    // While the source's buffer lives, its address means the same elements.
    std::weak_ptr<Buffer> source;
    Tensor packed;
    bool requested = false;
  };

  absl::flat_hash_map<std::pair<const void*, std::string>, Entry> by_key;
};

WeightCache::WeightCache() : entries_(std::make_unique<Entries>()) {}
WeightCache::~WeightCache() = default;

absl::StatusOr<Tensor> WeightCache::Pack(const Tensor& source,
                                         absl::string_view format,
                                         int64_t bytes, Packer pack) {
  Entries::Entry& entry = entries_->by_key[{
      source.data(),
      absl::StrCat(format, " ", ToString(source.dtype(), source.dims()))}];
  if (entry.source.expired()) {
    TARN_ASSIGN_OR_RETURN(const Tensor aligned, source.Aligned());
    TARN_ASSIGN_OR_RETURN(entry.packed, Tensor::Allocate(DType::kU8, {bytes}));
    pack(aligned, entry.packed.mutable_data());
    source.ReleasePages();
    entry.source = source.buffer();
  }
  entry.requested = true;
  return entry.packed;
}

int64_t WeightCache::FinishPlan() {
  int64_t bytes = 0;
  for (auto& [key, entry] : entries_->by_key) {
    if (std::exchange(entry.requested, false)) bytes += entry.packed.bytes();
  }
  absl::erase_if(entries_->by_key,
                 [](const auto& item) { return item.second.source.expired(); });
  return bytes;
}

}  // namespace tarn
