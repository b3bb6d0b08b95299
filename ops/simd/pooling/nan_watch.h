// x86's vector maximum loses NaN, and mending that doubles or triples its cost.
// But the instruction does raise the invalid-operation flag when it meets one.
// So a kernel can use the bare instruction, ask afterwards, and redo the rare
// piece of work that held a NaN.

#ifndef TARN_OPS_SIMD_POOLING_NAN_WATCH_H_
#define TARN_OPS_SIMD_POOLING_NAN_WATCH_H_

#include <cstdint>

namespace tarn::simd::pooling {

// Watches the calling thread, and leaves its flag as it found it.
class NanWatch {
 public:
  // False on other processors, and under emulators that keep no flags.
  static bool IsAvailable();

  NanWatch();
  NanWatch(const NanWatch&) = delete;
  NanWatch& operator=(const NanWatch&) = delete;
  ~NanWatch();

  // Whether a maximum may have met a NaN since the watch began.
  bool SawNan() const;

 private:
  [[maybe_unused]] uint32_t saved_;  // Only on x86-64.
};

}  // namespace tarn::simd::pooling

#endif  // TARN_OPS_SIMD_POOLING_NAN_WATCH_H_
