#include "ops/simd/pooling/nan_watch.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include <limits>
#endif

namespace tarn::simd::pooling {

#ifdef __x86_64__

namespace {

// GCC takes _mm_getcsr to give the same value until memory changes.
uint32_t Status() {
  uint32_t status = 0;
  asm volatile("stmxcsr %0" : "=m"(status) : : "memory");
  return status;
}

}  // namespace

bool NanWatch::IsAvailable() {
  static const bool kFlagRises = [] {
    const NanWatch watch;
    __m128 nan = _mm_set1_ps(std::numeric_limits<float>::quiet_NaN());
    asm volatile("maxps %0, %0" : "+x"(nan));
    return watch.SawNan();
  }();
  return kFlagRises;
}

// Writing the register is slow, so both ends look first.
NanWatch::NanWatch() : saved_(Status()) {
  if (SawNan()) _mm_setcsr(saved_ & ~_MM_EXCEPT_INVALID);
}

NanWatch::~NanWatch() {
  if (((Status() ^ saved_) & _MM_EXCEPT_INVALID) != 0) _mm_setcsr(saved_);
}

bool NanWatch::SawNan() const { return (Status() & _MM_EXCEPT_INVALID) != 0; }

#else

bool NanWatch::IsAvailable() { return false; }
NanWatch::NanWatch() : saved_(0) {}
NanWatch::~NanWatch() = default;
bool NanWatch::SawNan() const { return true; }

#endif

}  // namespace tarn::simd::pooling
