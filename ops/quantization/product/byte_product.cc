#include "ops/quantization/product/byte_product.h"

#include <utility>

#include "ops/simd/quantization/staging.h"

namespace tarn {

ByteProduct::ByteProduct(const PackedBytes& weights, const std::byte* packed,
                         std::vector<int32_t> row_offsets,
                         std::vector<int32_t> run_offsets)
    : weights_(weights),
      row_offsets_(std::move(row_offsets)),
      run_offsets_(std::move(run_offsets)),
      padded_depth_(weights.padded_depth()),
      matrix_bytes_(weights.matrix_bytes()),
      spills_offset_(weights.spills_offset()) {
  for (int64_t panel = 0; panel < weights.panels.count; ++panel) {
    panels_.push_back(weights.panels.ColumnsOf(panel));
  }
  for (int64_t i = 0; i < weights.spills.count; ++i) {
    const int32_t k = weights.spills.Depths(packed + spills_offset_)[i];
    const auto depth = static_cast<int32_t>(padded_depth_);
    spill_offsets_.push_back(run_offsets_[k / depth] + k % depth);
  }
}

void ByteProduct::AddSpills(const Block& block, const simd::SumBlock& sums,
                            int64_t first_vector) const {
  const SpillTable& spills = weights_.spills;
  const std::byte* table = block.packed + spills_offset_;
  const int32_t* starts = spills.Starts(table) + first_vector;
  for (int64_t at = 0; at < sums.width; at += spills.lanes, ++starts) {
    if (starts[0] == starts[1]) continue;
    simd::AddSpills({spill_offsets_.data() + starts[0],
                     spills.Weights(table, starts[0]), starts[1] - starts[0]},
                    block.left, row_offsets_.data() + sums.first_row, sums.rows,
                    sums.sums + at, sums.width);
  }
}

void ByteProduct::Multiply(const Block& block,
                           const OutputStage::Block& to) const {
  const Panels& panels = weights_.panels;
  simd::Gemm gemm{.rows = block.rows,
                  .depth = weights_.sizes.depth,
                  .taps = weights_.sizes.runs,
                  .a = block.left,
                  .row_offsets = row_offsets_.data(),
                  .run_offsets = run_offsets_.data(),
                  .b = block.packed + block.matrix * matrix_bytes_};
  auto* const row_sums = reinterpret_cast<int32_t*>(block.scratch);
  if (to.zero_points != nullptr) simd::SumRows(weights_.left(), gemm, row_sums);
  // What lies past a run meets weights of zero.
  gemm.depth = padded_depth_;
  for (int64_t panel = block.panels.begin; panel < block.panels.end; ++panel) {
    const PanelColumns& columns = panels_[panel];
    const int64_t channel = block.first_channel + columns.first;
    const int64_t first_vector =
        spill_offsets_.empty()
            ? 0
            : block.matrix * panels.vectors + columns.first / panels.lanes;
    panels.Sum(gemm, columns, to.offsets + channel,
               [&](int32_t* sums, int64_t row, int64_t rows) {
                 const simd::SumBlock some = {sums,    columns.width, row, rows,
                                              channel, columns.count};
                 if (!spill_offsets_.empty())
                   AddSpills(block, some, first_vector);
                 if (to.zero_points != nullptr) {
                   simd::SubtractProducts(some, row_sums + row,
                                          to.zero_points + channel);
                 }
                 if (block.left_zeros != nullptr) {
                   simd::SubtractProducts(some, block.left_zeros + row,
                                          to.centred_sums + channel);
                 }
                 simd::StoreSums(some, to.output);
               });
  }
}

std::vector<int32_t> EvenOffsets(int64_t count, int64_t step) {
  std::vector<int32_t> offsets(count);
  for (int64_t i = 0; i < count; ++i)
    offsets[i] = static_cast<int32_t>(i * step);
  return offsets;
}

}  // namespace tarn
