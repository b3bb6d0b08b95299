#include "tools/cli/workload/targets.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace tarn {
namespace {

std::vector<NamedTarget> KnownTargets() {
  using enum DotProduct;
  constexpr HalfMath kF16 = HalfMath::kF16;
  const auto arm = [](int64_t level1_kib, int64_t level2_kib, DotProduct dot,
                      HalfMath half) -> Target {
    return {Isa::kNeon, {level1_kib << 10, level2_kib << 10}, dot, half};
  };
  const auto zen = [](int64_t level1_kib) -> Target {
    return {Isa::kAvx512,
            {level1_kib << 10, 1 << 20, /*has_fast_memory=*/true},
            kVnni,
            HalfMath::kBf16};
  };
  // Where a design leaves the caches to a chip's maker, these are usual ones.
  std::vector<NamedTarget> known = {
      {"host", Target::Host()},
      {"arm64", {Isa::kNeon, {}, kSdot, kF16}},
      {"cortex-a53", arm(32, 512, kNone, HalfMath::kNone)},
      {"cortex-a55", arm(32, 128, kSdot, kF16)},
      {"cortex-a76", arm(64, 256, kSdot, kF16)},
      {"cortex-a78", arm(32, 512, kSdot, kF16)},
      {"cortex-a710", arm(32, 512, kSmmla, kF16)},
      {"neoverse-n1", arm(64, 1024, kSdot, kF16)},
      {"neoverse-v1", arm(64, 1024, kSmmla, kF16)},
      {"apple-m1", {Isa::kNeon, kLargestCaches, kSdot, kF16}},
      {"apple-m2", {Isa::kNeon, kLargestCaches, kSmmla, kF16}},
      {"zen4", zen(32)},
      {"zen5", zen(48)},
  };
  for (const Isa isa : kIsas) {
    for (const DotProduct dot : kDotProducts) {
      if (!Extends(dot, isa)) continue;
      // As with TARN_MAX_ISA, such a name does not rule f16 out.
      known.push_back(
          {NameWithDotProduct(isa, dot),
           {isa, {}, dot, isa == Isa::kNeon ? kF16 : HalfMath::kNone}});
    }
  }
  return known;
}

}  // namespace

std::optional<NamedTarget> FindTarget(absl::string_view name) {
  for (NamedTarget& known : KnownTargets()) {
    if (absl::EqualsIgnoreCase(known.name, name)) return std::move(known);
  }
  return std::nullopt;
}

std::string ListTargetNames() {
  return absl::StrJoin(
      KnownTargets(), ", ",
      [](std::string* list, const NamedTarget& known) { *list += known.name; });
}

}  // namespace tarn
