// The processor that a plan is made for. Planning learns of it from this value
// alone, so one machine can plan and pack for another.

#ifndef TARN_ENGINE_BASE_TARGET_H_
#define TARN_ENGINE_BASE_TARGET_H_

#include <cstdint>
#include <string>

namespace tarn {

// An instruction set. Those of x86-64 each include the ones before.
enum class Isa : uint8_t { kNeon, kSse4, kAvx2, kAvx512 };

inline constexpr Isa kIsas[] = {Isa::kNeon, Isa::kSse4, Isa::kAvx2,
                                Isa::kAvx512};

// Packed files and the public API use these names.
constexpr const char* Name(Isa isa) {
  constexpr const char* kNames[] = {"neon", "sse4", "avx2", "avx512"};
  return kNames[static_cast<int>(isa)];
}

// Floats in a vector.
constexpr int Lanes(Isa isa) {
  return isa == Isa::kAvx512 ? 16 : isa == Isa::kAvx2 ? 8 : 4;
}

constexpr int VectorRegisters(Isa isa) {
  return isa == Isa::kAvx512 || isa == Isa::kNeon ? 32 : 16;
}

// An extension that multiplies bytes and sums the products exactly. Arm's
// processors that have kSmmla also have kSdot.
enum class DotProduct : uint8_t { kNone, kVnni, kSdot, kSmmla };

inline constexpr DotProduct kDotProducts[] = {
    DotProduct::kNone, DotProduct::kVnni, DotProduct::kSdot,
    DotProduct::kSmmla};

constexpr const char* Name(DotProduct dot) {
  constexpr const char* kNames[] = {"none", "vnni", "sdot", "smmla"};
  return kNames[static_cast<int>(dot)];
}

// As TARN_MAX_ISA spells it: "neon", or "neon+sdot".
std::string NameWithDotProduct(Isa isa, DotProduct dot);

// Whether any processor has the two together. With AVX2, kVnni is AVX-VNNI.
constexpr bool Extends(DotProduct dot, Isa isa) {
  if (dot == DotProduct::kVnni) return isa >= Isa::kAvx2;
  return dot == DotProduct::kNone || isa == Isa::kNeon;
}

// How exactly a plan must compute. kHalf allows floats of 16 bits where the
// processor is faster in them, and changes nothing elsewhere.
enum class Precision : uint8_t { kF32, kHalf };

constexpr const char* Name(Precision precision) {
  return precision == Precision::kHalf ? "half" : "f32";
}

// An extension that computes in floats of 16 bits. With Arm's kF16, tensors and
// sums are f16. With AVX-512's kBf16, only the factors of products are rounded.
enum class HalfMath : uint8_t { kNone, kF16, kBf16 };

constexpr const char* Name(HalfMath half) {
  constexpr const char* kNames[] = {"none", "f16", "bf16"};
  return kNames[static_cast<int>(half)];
}

// Bytes of data cache, from which kernels derive their block sizes.
struct CacheSizes {
  bool operator==(const CacheSizes&) const = default;

  int64_t level1 = 32 << 10;
  int64_t level2 = 512 << 10;
  // A core reads 8 or more bytes from memory in the time of two multiply-adds
  // of vectors, where 4 are usual. That favours kernels with larger weights.
  bool has_fast_memory = false;
};

// Virtual machines report odd figures, and a shared second level is not one
// core's to fill. So what the system tells is held within these.
inline constexpr CacheSizes kSmallestCaches = {16 << 10, 128 << 10};
inline constexpr CacheSizes kLargestCaches = {128 << 10, 2 << 20};

struct Target {
  // This machine. Its caches have the usual sizes where the system hides them.
  static Target Host();

  bool operator==(const Target&) const = default;

  int lanes() const { return Lanes(isa); }

  Isa isa;
  CacheSizes caches = {};
  DotProduct dot = DotProduct::kNone;
  // Rewrites and kernels see kNone, unless the plan's precision allows it.
  HalfMath half = HalfMath::kNone;
};

// The instruction set that kernels run on: the best that the processor has,
// unless the environment variable TARN_MAX_ISA holds it down. That names an
// instruction set alone ("avx2"), or with an extension ("avx2+vnni").
Isa HostIsa();

// Whether the processor has `dot` beside HostIsa(), and may use it.
bool HostHas(DotProduct dot);

// Whether the processor has the instructions of `half`.
bool HostHas(HalfMath half);

// Whether plans with `half` run here. x86-64 imitates kF16, and with AVX-512
// kBf16, slowly but with their rounding, so that accuracy can be judged. Host()
// claims no imitation.
bool HostRuns(HalfMath half);

// As its maker names it, or "unknown".
const char* HostProcessorName();

// For tests, which go down from the one that they started on. Sessions that
// were made before are not to be run after.
void SetHostIsa(Isa isa);
void SetBestDotProduct(DotProduct dot);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_TARGET_H_
