// The functions by which libFuzzer and a target call each other.

#ifndef TARN_TESTS_FUZZ_LIBFUZZER_H_
#define TARN_TESTS_FUZZ_LIBFUZZER_H_

#include <cstddef>
#include <cstdint>
#include <string>

extern "C" {

// A target defines the first, and may define the next two.
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                               unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                 const uint8_t* second, size_t second_size,
                                 uint8_t* data, size_t max_size, unsigned seed);

// libFuzzer's own mutations, which know no format.
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

}  // extern "C"

namespace tarn::test {

inline void MutateBytes(std::string& bytes) {
  constexpr size_t kRoomToGrow = 16;
  const size_t size = bytes.size();
  bytes.resize(size + kRoomToGrow);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size,
                                bytes.size()));
}

// Hands a mutant to libFuzzer. Size 0 makes it try again.
inline size_t Deliver(const std::string& mutant, uint8_t* data,
                      size_t max_size) {
  if (mutant.size() > max_size) return 0;
  return mutant.copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace tarn::test

#endif  // TARN_TESTS_FUZZ_LIBFUZZER_H_
