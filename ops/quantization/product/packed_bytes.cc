#include "ops/quantization/product/packed_bytes.h"

#include "absl/strings/str_cat.h"
#include "ops/quantization/product/micro_kernel.h"
#include "ops/simd/quantization/staging.h"

namespace tarn {

PackedBytes::PackedBytes(const Target& target, int64_t matrix_count,
                         int64_t matrix_depth, int64_t columns)
    : panels(BytePanels(target, columns)),
      left(LeftType(target.dot)),
      matrices(matrix_count),
      depth(matrix_depth) {}

std::string PackedBytes::CacheKey(absl::string_view format) const {
  return absl::StrCat(format, " of bytes ", Name(panels.kernel->isa), " by ",
                      panels.kernel->depth_group, " in ", matrices);
}

void PackedBytes::Pack(UnpackedMatrix source, int64_t matrix,
                       std::byte* packed) const {
  source.column_sums = const_cast<int32_t*>(ColumnSums(packed, matrix));
  panels.PackAll(source, packed + matrix * matrix_bytes());
}

int64_t PackedBytes::staged_stride() const {
  // Long rows start on cache lines, so that no store is split.
  const int64_t granule = depth >= kAlignment ? kAlignment : simd::kStagingSlack;
  return RoundUp(depth + simd::kStagingSlack, granule);
}

void PackedBytes::Multiply(const Left& a, const std::byte* packed,
                           int64_t matrix, simd::IndexRange of_panels,
                           int64_t first_channel,
                           const OutputStage::Block& block) const {
  if (block.zero_points != nullptr) {
    simd::SumRows(left, a.data, a.stride, a.rows, depth, a.row_sums);
  }
  const simd::Gemm gemm{.rows = a.rows,
                        .depth = RoundUp(depth, panels.kernel->depth_group),
                        .a = a.data,
                        .a_stride = a.stride,
                        .b = packed + matrix * matrix_bytes()};
  for (int64_t panel = of_panels.begin; panel < of_panels.end; ++panel) {
    const PanelColumns columns = panels.ColumnsOf(panel);
    const int64_t channel = first_channel + columns.first;
    panels.Sum(gemm, columns, block.offsets + channel,
               [&](int32_t* sums, int64_t row, int64_t rows) {
                 const simd::SumBlock some = {sums, columns.width, row,
                                              rows, channel,       columns.count};
                 if (block.zero_points != nullptr) {
                   simd::SubtractProducts(some, a.row_sums + row,
                                          block.zero_points + channel);
                 }
                 simd::StoreSums(some, block.output);
               });
  }
}

}  // namespace tarn
