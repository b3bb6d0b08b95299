// Rows of bytes times packed weights, through the first part of an output
// stage.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_BYTE_PRODUCT_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_BYTE_PRODUCT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/quantization/product/output_stage.h"
#include "ops/quantization/product/packed_bytes.h"

namespace tarn {

// The offsets of a tile's rows are i32, so no block of the left factor may span
// more bytes.
inline constexpr int64_t kMaxLeftBytes = int64_t{1} << 30;

class ByteProduct {
 public:
  // The offsets say where the rows of a block of the left factor lie, and the
  // runs of a row. `packed` is null for a factor that each run packs.
  ByteProduct(const PackedBytes& weights, const std::byte* packed,
              std::vector<int32_t> row_offsets,
              std::vector<int32_t> run_offsets);

  const PackedBytes& weights() const { return weights_; }
  int64_t most_rows() const { return std::ssize(row_offsets_); }
  int64_t scratch_bytes() const {
    return RoundUp(most_rows() * int64_t{sizeof(int32_t)}, kAlignment);
  }

  // The first column of a panel, or the end of the last.
  int64_t FirstColumn(int64_t panel) const {
    return panel < std::ssize(panels_) ? panels_[panel].first
                                       : weights_.sizes.columns;
  }

  struct Block {
    const std::byte* left;  // In the type that the micro-kernel takes.
    int64_t rows;
    const std::byte* packed;
    int64_t matrix;
    simd::IndexRange panels;
    int64_t first_channel;  // Of the output, for the matrix's first column.
    std::byte* scratch;
    const int32_t* left_zeros = nullptr;  // If each row has its own.
  };
  void Multiply(const Block& block, const OutputStage::Block& to) const;

 private:
  void AddSpills(const Block& block, const simd::SumBlock& sums,
                 int64_t first_vector) const;

  PackedBytes weights_;
  std::vector<PanelColumns> panels_;
  std::vector<int32_t> row_offsets_;
  std::vector<int32_t> run_offsets_;
  std::vector<int32_t> spill_offsets_;
  int64_t padded_depth_;
  int64_t matrix_bytes_;
  int64_t spills_offset_;
};

// 0, step, 2 * step and so on.
std::vector<int32_t> EvenOffsets(int64_t count, int64_t step);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_BYTE_PRODUCT_H_
