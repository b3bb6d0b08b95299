#include "ops/quantization/product/packed_bytes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "ops/quantization/product/micro_kernel.h"
#include "ops/simd/quantization/staging.h"

namespace tarn {

PackedBytes::PackedBytes(const Target& for_target, int64_t matrix_count,
                         int64_t matrix_depth, int64_t columns)
    : target(for_target),
      how(simd::ByteMultiplyFor(target.dot)),
      panels(BytePanels(target, how, columns)),
      matrices(matrix_count),
      depth(matrix_depth) {}

void PackedBytes::Pack(UnpackedMatrix source, int64_t matrix,
                       std::byte* packed) const {
  source.column_sums = const_cast<int32_t*>(ColumnSums(packed, matrix));
  panels.PackAll(source, packed + matrix * matrix_bytes());
}

absl::StatusOr<Tensor> PackedBytes::PackConstant(
    const Tensor& source, absl::string_view format, WeightCache& cache,
    absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at) {
  const std::string key = absl::StrCat(format, " as ", matrices,
                                       " of bytes for ", Name(target.isa));
  if (how == simd::ByteMultiply::kShorts && target.isa != Isa::kNeon) {
    const Panels pairs =
        BytePanels(target, simd::ByteMultiply::kPairs, panels.columns);
    // The count is cached too, so that a packed file's weights stay unread.
    TARN_ASSIGN_OR_RETURN(const Tensor counted,
                          cache.Pack(source, key + ", spills", sizeof(int64_t),
                                     [&](const Tensor&, void* to) {
                                       *static_cast<int64_t*>(to) = CountSpills(
                                           pairs, matrices, matrix_at);
                                     }));
    const int64_t count = *counted.data<int64_t>();
    if (count >= 0 && count <= matrices * pairs.vectors * depth) {
      how = simd::ByteMultiply::kPairs;
      panels = pairs;
      spills = {count, matrices * pairs.vectors, pairs.lanes};
    }
  }
  TARN_ASSIGN_OR_RETURN(
      Tensor form,
      cache.Pack(source,
                 absl::StrCat(key, ", multiply ", static_cast<int>(how)),
                 bytes(), [&](const Tensor&, void* to) {
                   auto* packed = static_cast<std::byte*>(to);
                   for (int64_t i = 0; i < matrices; ++i)
                     Pack(matrix_at(i), i, packed);
                   if (spills.count == 0) return;
                   spills.Extract(panels, matrices, depth, packed,
                                  packed + spills_offset());
                 }));
  if (!spills.IsSound(form.data() + spills_offset(), depth)) {
    return Invalid("the packed form of its weights is damaged");
  }
  return form;
}

int64_t PackedBytes::staged_stride() const {
  // Long rows start on cache lines, so that no store is split.
  const int64_t granule =
      depth >= kAlignment ? kAlignment : simd::kStagingSlack;
  return RoundUp(depth + simd::kStagingSlack, granule);
}

void PackedBytes::Multiply(const Left& a, const std::byte* packed,
                           int64_t matrix, simd::IndexRange of_panels,
                           int64_t first_channel,
                           const OutputStage::Block& block) const {
  if (block.zero_points != nullptr) {
    simd::SumRows(left(), a.data, a.stride, a.rows, depth, a.row_sums);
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
                 const simd::SumBlock some = {sums,    columns.width, row, rows,
                                              channel, columns.count};
                 for (int64_t at = 0; spills.count > 0 && at < columns.width;
                      at += panels.lanes) {
                   const simd::Spills spilled =
                       spills.OfVector(packed + spills_offset(),
                                       matrix * panels.vectors +
                                           (columns.first + at) / panels.lanes);
                   if (spilled.count == 0) continue;
                   simd::AddSpills(spilled, a.data + row * a.stride, a.stride,
                                   rows, sums + at, columns.width);
                 }
                 if (block.zero_points != nullptr) {
                   simd::SubtractProducts(some, a.row_sums + row,
                                          block.zero_points + channel);
                 }
                 simd::StoreSums(some, block.output);
               });
  }
}

}  // namespace tarn
