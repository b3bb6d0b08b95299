#include "api/round_weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

struct Grid {
  float scale;
  int zero_point;
  int highest;

  int CodeOf(float x) const {
    const float steps =
        std::nearbyint(x / scale) + static_cast<float>(zero_point);
    return static_cast<int>(
        std::clamp(steps, 0.0F, static_cast<float>(highest)));
  }

  float SquaredError(absl::Span<const float> block) const {
    float sum = 0;
    for (const float x : block) {
      const float error =
          x / scale - static_cast<float>(CodeOf(x) - zero_point);
      sum += error * error;
    }
    return sum * scale * scale;
  }
};

// With few steps, it pays to clip the extremes a little for a finer grid.
Grid BestGrid(absl::Span<const float> block, int bits) {
  const int highest = (1 << bits) - 1;
  const double low = std::min(0.0F, std::ranges::min(block));
  const double high = std::max(0.0F, std::ranges::max(block));
  const auto grid_for = [&](double share) {
    const auto scale =
        std::max(static_cast<float>((high - low) * share / highest), 0x1p-126F);
    const double zero =
        high > low ? std::nearbyint(-low / (high - low) * highest) : 0;
    return Grid{scale, static_cast<int>(zero), highest};
  };
  Grid best = grid_for(1);
  if (bits == 8) return best;
  float least = best.SquaredError(block);
  for (const double share : {0.96, 0.92}) {
    const Grid grid = grid_for(share);
    if (const float error = grid.SquaredError(block); error < least) {
      least = error;
      best = grid;
    }
  }
  return best;
}

absl::StatusOr<Tensor> ZeroBytes(int64_t rows, int64_t bits_per_row) {
  TARN_ASSIGN_OR_RETURN(
      Tensor bytes,
      Tensor::Allocate(DType::kU8, {rows, CeilDiv(bits_per_row, 8)}));
  std::memset(bytes.mutable_data(), 0, bytes.bytes());
  return bytes;
}

void PutBits(Tensor& packed, int64_t row, int64_t bit, int code) {
  packed.mutable_data<uint8_t>()[row * packed.dims()[1] + bit / 8] |=
      code << (bit % 8);
}

}  // namespace

absl::StatusOr<RoundedBlocks> RoundBlocks(const Tensor& rows, int bits,
                                          int64_t block_size) {
  const int64_t count = rows.dims()[0];
  const int64_t length = rows.dims()[1];
  const int64_t blocks = CeilDiv(length, block_size);
  RoundedBlocks rounded;
  TARN_ASSIGN_OR_RETURN(rounded.codes,
                        ZeroBytes(count, blocks * block_size * bits));
  TARN_ASSIGN_OR_RETURN(rounded.zero_points, ZeroBytes(count, blocks * bits));
  TARN_ASSIGN_OR_RETURN(rounded.scales,
                        Tensor::Allocate(DType::kF32, {count, blocks}));
  for (int64_t row = 0; row < count; ++row) {
    const absl::Span<const float> all(rows.data<float>() + row * length,
                                      length);
    for (int64_t block = 0; block < blocks; ++block) {
      int64_t k = block * block_size;
      const absl::Span<const float> some = all.subspan(k, block_size);
      const Grid grid = BestGrid(some, bits);
      rounded.scales.mutable_data<float>()[row * blocks + block] = grid.scale;
      PutBits(rounded.zero_points, row, block * bits, grid.zero_point);
      for (const float x : some)
        PutBits(rounded.codes, row, k++ * bits, grid.CodeOf(x));
    }
  }
  return rounded;
}

absl::StatusOr<RoundedChannels> RoundChannels(const Tensor& filters) {
  const int64_t channels = filters.dims()[0];
  const int64_t length = filters.size() / channels;
  RoundedChannels rounded;
  TARN_ASSIGN_OR_RETURN(rounded.codes,
                        Tensor::Allocate(DType::kI8, filters.dims()));
  TARN_ASSIGN_OR_RETURN(rounded.scales,
                        Tensor::Allocate(DType::kF32, {channels}));
  auto* code = rounded.codes.mutable_data<int8_t>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const absl::Span<const float> filter(
        filters.data<float>() + channel * length, length);
    float scale = 0x1p-126F;
    for (const float x : filter) scale = std::max(scale, std::abs(x) / 127);
    rounded.scales.mutable_data<float>()[channel] = scale;
    for (const float x : filter)
      *code++ = static_cast<int8_t>(std::nearbyint(x / scale));
  }
  return rounded;
}

}  // namespace tarn
