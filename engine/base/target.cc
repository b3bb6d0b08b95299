#include "engine/base/target.h"

#include <hwy/detect_targets.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/cores.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <sys/auxv.h>
#endif

namespace tarn {
namespace {

bool IsHeldTo(Isa isa, DotProduct dot) {
  const char* limit = std::getenv("TARN_MAX_ISA");
  return limit != nullptr &&
         absl::EqualsIgnoreCase(limit, NameWithDotProduct(isa, dot));
}

Isa DetectIsa() {
#if defined(__x86_64__)
  // These also ask whether the system saves the wide registers. Every processor
  // with AVX2 and FMA has F16C.
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw");
  Isa best = has_avx512 ? Isa::kAvx512 : has_avx2 ? Isa::kAvx2 : Isa::kSse4;
  for (const Isa isa : {Isa::kSse4, Isa::kAvx2}) {
    if (IsHeldTo(isa, DotProduct::kNone) || IsHeldTo(isa, DotProduct::kVnni)) {
      best = std::min(best, isa);
    }
  }
  // The compiler's flags may have left out the kernels at either end.
  const auto widest = [](int64_t targets) {
    return (targets & HWY_AVX3) != 0   ? Isa::kAvx512
           : (targets & HWY_AVX2) != 0 ? Isa::kAvx2
                                       : Isa::kSse4;
  };
  return std::clamp(best, widest(HWY_STATIC_TARGET), widest(HWY_TARGETS));
#else
  return Isa::kNeon;
#endif
}

Isa& ChosenIsa() {
  static Isa isa = DetectIsa();
  return isa;
}

#if defined(__APPLE__) && !defined(__x86_64__)
bool HasFeature(const char* name) {
  int has = 0;
  size_t size = sizeof(has);
  return sysctlbyname(name, &has, &size, nullptr, 0) == 0 && has != 0;
}
#endif

// Asks the processor or the kernel, since cpuinfo may have no files to read.
bool ProcessorHas([[maybe_unused]] Isa isa, DotProduct dot) {
#if defined(__x86_64__)
  if (dot != DotProduct::kVnni) return false;
  if (isa == Isa::kAvx512) return __builtin_cpu_supports("avx512vnni");
  // Not every compiler knows AVX-VNNI by name. In a virtual machine CPUID is
  // slow, so it is asked once.
  static const bool has_avx_vnni = [] {
    constexpr unsigned kAvxVnni = 1U << 4;
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 &&
           (eax & kAvxVnni) != 0;
  }();
  return has_avx_vnni;
#elif defined(__APPLE__)
  return HasFeature(dot == DotProduct::kSdot ? "hw.optional.arm.FEAT_DotProd"
                                             : "hw.optional.arm.FEAT_I8MM");
#else
  // Linux's HWCAP_ASIMDDP and HWCAP2_I8MM, which older headers lack.
  return dot == DotProduct::kSdot ? (getauxval(AT_HWCAP) & 1U << 20) != 0
                                  : (getauxval(AT_HWCAP2) & 1U << 13) != 0;
#endif
}

bool ProcessorHasF16() {
#if defined(__x86_64__)
  return false;
#elif defined(__APPLE__)
  return HasFeature("hw.optional.arm.FEAT_FP16");
#else
  // Linux's HWCAP_FPHP and HWCAP_ASIMDHP.
  constexpr unsigned kScalarAndVector = 1U << 9 | 1U << 10;
  return (getauxval(AT_HWCAP) & kScalarAndVector) == kScalarAndVector;
#endif
}

// Zen 4 or later, in AVX-512.
bool IsWideZen() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amd") && HostIsa() == Isa::kAvx512;
#else
  return false;
#endif
}

// Intel's cores take four micro-operations for a product of bf16, and so gain
// nothing by it.
HalfMath FastHalfMath() {
  if (IsWideZen() && HostHas(HalfMath::kBf16)) return HalfMath::kBf16;
  return ProcessorHasF16() ? HalfMath::kF16 : HalfMath::kNone;
}

DotProduct& BestAllowedDotProduct() {
  static DotProduct best = [] {
    for (const DotProduct dot : kDotProducts) {
      if (IsHeldTo(HostIsa(), dot)) return dot;
    }
    return DotProduct::kSmmla;
  }();
  return best;
}

CacheSizes DetectCaches() {
  const CoreCaches known = CachesOfFastCores(HostCores());
  CacheSizes sizes;
  if (known.level1 > 0) {
    sizes.level1 =
        std::clamp(known.level1, kSmallestCaches.level1, kLargestCaches.level1);
  }
  if (known.level2 > 0) {
    sizes.level2 =
        std::clamp(known.level2, kSmallestCaches.level2, kLargestCaches.level2);
  }
  return sizes;
}

}  // namespace

std::string NameWithDotProduct(Isa isa, DotProduct dot) {
  if (dot == DotProduct::kNone) return Name(isa);
  return absl::StrCat(Name(isa), "+", Name(dot));
}

Target Target::Host() {
  static const CacheSizes caches = DetectCaches();
  Target host = {HostIsa(), caches};
  for (const DotProduct dot : kDotProducts) {
    if (HostHas(dot)) host.dot = dot;
  }
  host.half = FastHalfMath();
  host.caches.has_fast_memory = IsWideZen();
  return host;
}

Isa HostIsa() { return ChosenIsa(); }

bool HostHas(DotProduct dot) {
  return dot == DotProduct::kNone ||
         (dot <= BestAllowedDotProduct() && Extends(dot, HostIsa()) &&
          ProcessorHas(HostIsa(), dot));
}

bool HostHas(HalfMath half) {
#if defined(__x86_64__)
  if (half == HalfMath::kBf16)
    return HostIsa() == Isa::kAvx512 && __builtin_cpu_supports("avx512bf16");
#endif
  return half == HalfMath::kNone ||
         (half == HalfMath::kF16 && ProcessorHasF16());
}

bool HostRuns(HalfMath half) {
  if (half == HalfMath::kBf16) return HostIsa() == Isa::kAvx512;
  return HostIsa() != Isa::kNeon || HostHas(half);
}

const char* HostProcessorName() { return PackageName(); }

void SetHostIsa(Isa isa) { ChosenIsa() = isa; }

void SetBestDotProduct(DotProduct dot) { BestAllowedDotProduct() = dot; }

}  // namespace tarn
