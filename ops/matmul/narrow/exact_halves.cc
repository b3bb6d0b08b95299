#include "ops/matmul/narrow/exact_halves.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "ops/matmul/packing.h"

namespace tarn {
namespace {

// Fewer may well stay in a cache.
constexpr int64_t kFewestWeights = 1 << 16;
constexpr int64_t kMostRows = 16;
// Narrow panels are padded to whole tiles.
constexpr int64_t kFewestColumns = 128;

// Zero if f16 holds the float. At 0.5, a float's last bit is that of f16's
// denormals.
uint32_t MisfitInF16(uint32_t word) {
  constexpr uint32_t kLargest = std::bit_cast<uint32_t>(65504.0F);
  const uint32_t magnitude = word & 0x7fffffff;
  const float rounded = std::bit_cast<float>(magnitude) + 0.5F - 0.5F;
  return (word & 0x1fff) | (std::bit_cast<uint32_t>(rounded) ^ magnitude) |
         (kLargest - magnitude) >> 31;
}

}  // namespace

std::optional<DType> ExactHalfType(const Tensor& floats) {
  uint32_t bf16_misfit = 0;
  uint32_t f16_misfit = 0;
  PageReleaser pages(floats);
  // A copy of a fixed size is aligned, and lets the compiler use vectors.
  std::array<uint32_t, 1024> words = {};
  for (int64_t at = 0; at < floats.bytes(); at += sizeof(words)) {
    std::memcpy(words.data(), floats.data() + at,
                std::min<int64_t>(sizeof(words), floats.bytes() - at));
    for (const uint32_t word : words) {
      bf16_misfit |= word & 0xffff;
      f16_misfit |= MisfitInF16(word);
    }
    if (bf16_misfit != 0 && f16_misfit != 0) return std::nullopt;
    pages.ReleaseUpTo(at);
  }
  return bf16_misfit == 0 ? DType::kBF16 : DType::kF16;
}

bool GainsAsHalves(const Operand& weights, const Operand& y) {
  return weights.dtype == DType::kF32 && weights.constant != nullptr &&
         weights.rank() == 2 && weights.size() >= kFewestWeights &&
         std::ranges::min(weights.dims) >= kFewestColumns &&
         (y.is_bounded() || y.size() <= kMostRows * y.dims.back()) &&
         ExactHalfType(*weights.constant).has_value();
}

}  // namespace tarn
