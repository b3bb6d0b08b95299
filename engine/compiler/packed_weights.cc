#include "engine/compiler/packed_weights.h"

#include <iterator>

#include "engine/base/checksum.h"

namespace tarn {

void PackedWeights::KnowChecksum(const Tensor& constant, uint64_t checksum) {
  known_.try_emplace({constant.data(), constant.bytes()},
                     Known{constant, checksum});
}

uint64_t PackedWeights::KeyOf(const Tensor& source,
                              absl::string_view format) const {
  const auto known = known_.find({source.data(), source.bytes()});
  const uint64_t of_elements = known != known_.end()
                                   ? known->second.checksum
                                   : Checksum(source.data(), source.bytes());
  return Checksum(format.data(), std::ssize(format), of_elements);
}

const Tensor* PackedWeights::Find(uint64_t key) const {
  const auto found = index_of_key_.find(key);
  return found == index_of_key_.end() ? nullptr : &forms_[found->second].bytes;
}

void PackedWeights::Add(uint64_t key, Tensor bytes) {
  if (index_of_key_.try_emplace(key, forms_.size()).second) {
    forms_.push_back({key, std::move(bytes)});
  }
}

}  // namespace tarn
