#include "ops/simd/movement/transpose_bytes.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/movement/transpose_bytes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

constexpr int kSide = 16;
constexpr hn::FixedTag<uint8_t, kSide> kRow;
using Row = hn::Vec<decltype(kRow)>;

// Four perfect shuffles of a square's rows transpose it.
HWY_INLINE void TransposeSquare(const uint8_t* from, int64_t from_pitch,
                                uint8_t* to, int64_t to_pitch) {
  Row rows[2][kSide];
  TARN_UNROLL
  for (int i = 0; i < kSide; ++i)
    rows[0][i] = hn::LoadU(kRow, from + i * from_pitch);
  TARN_UNROLL
  for (int round = 0; round < 4; ++round) {
    const Row(&in)[kSide] = rows[round % 2];
    Row(&out)[kSide] = rows[1 - round % 2];
    TARN_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      out[2 * i] = hn::InterleaveLower(kRow, in[i], in[i + kSide / 2]);
      out[2 * i + 1] = hn::InterleaveUpper(kRow, in[i], in[i + kSide / 2]);
    }
  }
  TARN_UNROLL
  for (int i = 0; i < kSide; ++i)
    hn::StoreU(rows[0][i], kRow, to + i * to_pitch);
}

}  // namespace

// The last square of each side overlaps the one before it.
bool TransposeBoxOfBytes(const CopyBox& given) {
  const CopyBox box = given;  // Stores of bytes could alias a reference.
  const int64_t rows = box.inner.size;
  const int64_t columns = box.middle.size;
  const bool is_picture = rows == 3 && box.middle.to == 3;
  if (columns < kSide || (rows < kSide && !is_picture)) return false;
  for (int64_t plane = 0; plane < box.outer.size; ++plane) {
    for (int64_t j = 0; j < columns; j += kSide) {
      const int64_t column = std::min(j, columns - kSide);
      const auto* from = reinterpret_cast<const uint8_t*>(box.from) +
                         plane * box.outer.from + column;
      auto* to = reinterpret_cast<uint8_t*>(box.to) + plane * box.outer.to +
                 column * box.middle.to;
      if (is_picture) {
        hn::StoreInterleaved3(
            hn::LoadU(kRow, from), hn::LoadU(kRow, from + box.inner.from),
            hn::LoadU(kRow, from + 2 * box.inner.from), kRow, to);
        continue;
      }
      for (int64_t i = 0; i < rows; i += kSide) {
        const int64_t row = std::min(i, rows - kSide);
        TransposeSquare(from + row * box.inner.from, box.inner.from, to + row,
                        box.middle.to);
      }
    }
  }
  return true;
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

bool TransposeBytes(const CopyBox& box) {
  return TARN_DISPATCH(TransposeBoxOfBytes)(box);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
