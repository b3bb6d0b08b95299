#include "engine/compiler/stored_blob.h"

#include <algorithm>
#include <cstddef>

#include "engine/base/checksum.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {

absl::Status StoredBlob::Verify() const {
  const std::byte* data = padded.data();
  padded.buffer()->PopulatePages(data, padded.bytes());
  if (Checksum(data, size) == checksum &&
      std::all_of(data + size, data + padded.bytes(),
                  [](std::byte byte) { return byte == std::byte{0}; })) {
    return absl::OkStatus();
  }
  return Invalid(
      "the file is damaged: ",
      constant ? "the weights " + Quote(*constant) : "some packed weights",
      " do not match their checksum; copy or convert it again");
}

}  // namespace tarn
