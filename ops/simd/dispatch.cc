#include "ops/simd/dispatch.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"

namespace tarn::simd {
namespace {

// These also ask whether the system saves the wide registers. Every processor
// with AVX2 and FMA has F16C.
Level ProcessorLevel() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512f") &&
                            __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw");
    return has_avx512 ? Level::kAvx512 : Level::kAvx2;
  }
#endif
  return Level::kBaseline;
}

Level EnvironmentLimit() {
  const char* limit = std::getenv("TARN_MAX_ISA");
  if (limit == nullptr) return Level::kAvx512;
  if (absl::EqualsIgnoreCase(limit, "sse4")) return Level::kBaseline;
  return absl::EqualsIgnoreCase(limit, "avx2") ? Level::kAvx2 : Level::kAvx512;
}

Level& ChosenLevel() {
  static Level level = std::min(ProcessorLevel(), EnvironmentLimit());
  return level;
}

}  // namespace

Level CurrentLevel() { return ChosenLevel(); }

void SetLevel(Level level) { ChosenLevel() = level; }

}  // namespace tarn::simd
