#include "engine/graph/size_names.h"

namespace tarn {
namespace {

// Keeps the work linear in the graph's size.
constexpr size_t kMaxBroadcastParts = 16;

}  // namespace

void SizeNames::NameAnonymous(Dims& shape) {
  for (int64_t& dim : shape) {
    if (dim == kOpenDim) dim = Fresh();
  }
}

void SizeNames::NameBroadcast(Descs inputs, Dims& shape) {
  for (size_t back = 1; back <= shape.size(); ++back) {
    int64_t& dim = shape[shape.size() - back];
    if (dim != kOpenDim) continue;
    Sizes sizes;
    for (const TensorDesc& input : inputs) {
      if (input.shape->size() < back) continue;
      const int64_t size = (*input.shape)[input.shape->size() - back];
      if (const auto parts = parts_.find(size); parts != parts_.end()) {
        sizes.insert(parts->second->begin(), parts->second->end());
      } else if (IsOpen(size)) {
        sizes.insert(size);
      }
    }
    if (sizes.size() > kMaxBroadcastParts) continue;
    const auto [entry, is_new] = broadcasts_.try_emplace(std::move(sizes));
    if (is_new) parts_[entry->second = Fresh()] = &entry->first;
    dim = entry->second;
  }
  NameAnonymous(shape);
}

}  // namespace tarn
