#include "engine/base/denormals.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tarn {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kFlushBits = 0x8040;  // MXCSR's FTZ and DAZ.
uint64_t ReadControl() { return _mm_getcsr(); }
void WriteControl(uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = 1 << 24;  // FPCR's FZ.
uint64_t ReadControl() {
  uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void WriteControl(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t ReadControl() { return 0; }
void WriteControl(uint64_t) {}
#endif

}  // namespace

bool DenormalsAreFlushed() { return (ReadControl() & kFlushBits) != 0; }

ScopedFlushDenormals::ScopedFlushDenormals() : saved_(ReadControl()) {
  WriteControl(saved_ | kFlushBits);
}

ScopedFlushDenormals::~ScopedFlushDenormals() { WriteControl(saved_); }

}  // namespace tarn
