// Packed weights that outlive a process: what `tarn convert --pack` records,
// and what a model then finds in its file instead of packing again.
//
// A form is known by a hash of its format and of its source's elements, so it
// serves whichever plan asks for just that, and is never found otherwise.

#ifndef TARN_ENGINE_COMPILER_PACKED_WEIGHTS_H_
#define TARN_ENGINE_COMPILER_PACKED_WEIGHTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/compiler/stored_blob.h"
#include "engine/tensor/tensor.h"

namespace tarn {

class PackedWeights {
 public:
  // Raise this whenever a format comes to mean other bytes. Files with another
  // revision still load, and are packed afresh.
  static constexpr int kRevision = 1;

  struct Form {
    uint64_t key;
    Tensor bytes;
  };

  // Spares KeyOf the reading of a constant whose checksum a file states.
  void KnowChecksum(const Tensor& constant, uint64_t checksum);

  uint64_t KeyOf(const Tensor& source, absl::string_view format) const;

  // Null if there is none.
  const Tensor* Find(uint64_t key) const;

  // The first form with a key stays.
  void Add(uint64_t key, Tensor bytes);

  // In the order that they were added, which is the order of a run.
  const std::vector<Form>& forms() const { return forms_; }

  // What loading left unchecked, as a plan needs only some of it: the forms,
  // and the constants that one may replace. In the order of their addresses.
  std::vector<StoredBlob> unverified;

 private:
  struct Known {
    Tensor constant;  // Keeps its address from being used again.
    uint64_t checksum;
  };

  std::map<std::pair<const std::byte*, int64_t>, Known> known_;
  std::vector<Form> forms_;
  std::map<uint64_t, size_t> index_of_key_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_PACKED_WEIGHTS_H_
