#include "ops/simd/quantization/byte_maps.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/quantization/byte_maps.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/quantization/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// Calls `function` on each vector of the first kInputs inputs.
template <int kInputs, class Function>
HWY_INLINE void MapBytes(const ElementBlock& block, const Function& function) {
  const ElementBlock::Operand a = block.inputs[0];
  const ElementBlock::Operand b = block.inputs[kInputs - 1];
  const ElementBlock::Operand y = block.output;
  int64_t rows = block.rows;
  int64_t columns = block.columns;
  if (a.pitch == a.step * columns && b.pitch == b.step * columns &&
      y.pitch == columns) {
    columns *= std::exchange(rows, 1);
  }
  for (int64_t row = 0; row < rows; ++row) {
    const auto load = [&](const ElementBlock::Operand& x, int64_t at) HWY_ATTR {
      const uint8_t* from = x.Row<uint8_t>(row);
      return x.step == 0 ? hn::Set(kBytes, *from)
                         : LoadUpTo(kBytes, from + at, columns - at);
    };
    uint8_t* to = y.Row<uint8_t>(row);
    for (int64_t at = 0; at < columns; at += kVectorBytes) {
      if constexpr (kInputs == 1) {
        StoreUpTo(function(load(a, at)), kBytes, to + at, columns - at);
      } else {
        StoreUpTo(function(load(a, at), load(b, at)), kBytes, to + at,
                  columns - at);
      }
    }
  }
}

// A ByteTerm of a vector, in the order that ByteRounder::ByBlocks undoes.
class Term {
 public:
  HWY_INLINE explicit Term(const ByteTerm& term)
      : flip_(hn::Set(kBytes, term.is_signed ? kSignShift : 0)),
        zero_(Splat(static_cast<float>(kMagic + term.zero_point +
                                       (term.is_signed ? kSignShift : 0)))),
        factor_(Splat(term.factor)) {}

  HWY_INLINE void Of(ByteVec bytes, Vec (&values)[4]) const {
    const ByteVec x = hn::Xor(bytes, flip_);
    const ByteVec zeros = hn::Zero(kBytes);
    OfShorts(hn::InterleaveLower(kBytes, x, zeros), values[0], values[1]);
    OfShorts(hn::InterleaveUpper(kBytes, x, zeros), values[2], values[3]);
  }

 private:
  // An integer in the low bits of this float is added to it: no conversion.
  static constexpr int64_t kMagic = 1 << 23;
  static constexpr int16_t kHighBitsOfMagic = 0x4B00;

  HWY_INLINE void OfShorts(ByteVec widened, Vec& first, Vec& second) const {
    const auto low = hn::BitCast(kShorts, widened);
    const auto high = hn::Set(kShorts, kHighBitsOfMagic);
    const auto value = [this](hn::Vec<Shorts> bits) HWY_ATTR {
      return hn::Mul(hn::Sub(hn::BitCast(kFloats, bits), zero_), factor_);
    };
    first = value(hn::InterleaveLower(kShorts, low, high));
    second = value(hn::InterleaveUpper(kShorts, low, high));
  }

  ByteVec flip_;
  Vec zero_;
  Vec factor_;
};

template <bool kMultiplies>
void CombineAs(const Combination& how, const ElementBlock& block) {
  const Term first(how.terms[0]);
  const Term second(how.terms[1]);
  const ByteRounder rounder(how.result);
  MapBytes<2>(block, [&](ByteVec a, ByteVec b) HWY_ATTR {
    Vec x[4];
    Vec y[4];
    first.Of(a, x);
    second.Of(b, y);
    TARN_UNROLL
    for (int i = 0; i < 4; ++i) {
      x[i] = kMultiplies ? hn::Mul(x[i], y[i]) : hn::Add(x[i], y[i]);
    }
    return rounder.ByBlocks(x[0], x[1], x[2], x[3]);
  });
}

#if HWY_ARCH_ARM_A64

// Four registers hold a quarter of the table. An index past them leaves its
// lane as it is.
class Table {
 public:
  HWY_INLINE explicit Table(const uint8_t* table)
      : quarters_{vld1q_u8_x4(table), vld1q_u8_x4(table + 64),
                  vld1q_u8_x4(table + 128), vld1q_u8_x4(table + 192)} {}

  HWY_INLINE ByteVec operator()(ByteVec x) const {
    uint8x16_t y = vqtbl4q_u8(quarters_[0], x.raw);
    TARN_UNROLL
    for (int i = 1; i < 4; ++i) {
      y = vqtbx4q_u8(y, quarters_[i], veorq_u8(x.raw, vdupq_n_u8(64 * i)));
    }
    return ByteVec(y);
  }

 private:
  uint8x16x4_t quarters_[4];
};

#elif HWY_TARGET <= HWY_AVX3

// Two registers hold half of the table, as 64 pairs of entries. Bits 1 to 6 of
// an index pick a pair, bit 7 the half, and bit 0 one of the pair.
class Table {
 public:
  HWY_INLINE explicit Table(const uint8_t* table) {
    TARN_UNROLL
    for (int i = 0; i < 4; ++i)
      quarters_[i] = _mm512_loadu_si512(table + 64 * i);
  }

  HWY_INLINE ByteVec operator()(ByteVec bytes) const {
    constexpr __mmask64 kOddBytes = 0xAAAAAAAAAAAAAAAA;
    const __m512i x = bytes.raw;
    const __m512i of_even =
        Pairs(_mm512_srli_epi16(x, 1),
              _mm512_test_epi16_mask(x, _mm512_set1_epi16(0x80)));
    const __m512i of_odd =
        Pairs(_mm512_srli_epi16(x, 9), _mm512_movepi16_mask(x));
    // Each byte's own pair, then which of the two.
    const __m512i places = _mm512_ternarylogic_epi32(
        x, _mm512_set1_epi8(1),
        _mm512_set4_epi32(0x0E0E0C0C, 0x0A0A0808, 0x06060404, 0x02020000),
        /*(a & b) | c*/ 0xEA);
    return {_mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(of_even, places),
                                     kOddBytes, of_odd, places)};
  }

 private:
  HWY_INLINE __m512i Pairs(__m512i index, __mmask32 in_upper_half) const {
    // The first lookup keeps the index wherever the second needs it.
    const __m512i lower = _mm512_mask2_permutex2var_epi16(
        quarters_[0], index, ~in_upper_half, quarters_[1]);
    return _mm512_mask2_permutex2var_epi16(quarters_[2], lower, in_upper_half,
                                           quarters_[3]);
  }

  __m512i quarters_[4];
};

#else

// A shuffle looks into 16 entries, and gives 0 for a negative index. So within
// each half of the table, an index that falls by 16 from row to row hits its
// own row and all before it. Rows are kept as differences, which then cancel.
class Table {
 public:
  HWY_INLINE explicit Table(const uint8_t* table) {
    for (int row = 0; row < kRows; ++row) {
      rows_[row] = hn::LoadDup128(kBytes, table + 16 * row);
      if (row % (kRows / 2) == 0) continue;
      rows_[row] =
          hn::Xor(rows_[row], hn::LoadDup128(kBytes, table + 16 * (row - 1)));
    }
  }

  HWY_INLINE ByteVec operator()(ByteVec x) const {
    const hn::RebindToSigned<Bytes> signs;
    ByteVec index = hn::And(x, hn::Set(kBytes, INT8_MAX));
    ByteVec lower = hn::Zero(kBytes);
    ByteVec upper = hn::Zero(kBytes);
    TARN_UNROLL
    for (int row = 0; row < kRows / 2; ++row) {
      lower = hn::Xor(lower, hn::TableLookupBytesOr0(rows_[row], index));
      upper = hn::Xor(upper,
                      hn::TableLookupBytesOr0(rows_[kRows / 2 + row], index));
      index = hn::Sub(index, hn::Set(kBytes, 16));
    }
    return hn::BitCast(
        kBytes,
        hn::IfNegativeThenElse(hn::BitCast(signs, x), hn::BitCast(signs, upper),
                               hn::BitCast(signs, lower)));
  }

 private:
  static constexpr int kRows = 16;

  ByteVec rows_[kRows];
};

#endif

}  // namespace

void CombineBytes(const Combination& how, const ElementBlock& block) {
  (how.multiplies ? CombineAs<true> : CombineAs<false>)(how, block);
}

void LookUpBytes(const uint8_t* table, const ElementBlock& block) {
  MapBytes<1>(block, Table(table));
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void Combine(const Combination& how, const ElementBlock& block) {
  TARN_DISPATCH(CombineBytes)(how, block);
}

void LookUp(const uint8_t* table, const ElementBlock& block) {
  TARN_DISPATCH(LookUpBytes)(table, block);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
