#include "ops/matmul/narrow/narrow_matrix.h"

#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/checksum.h"
#include "engine/base/status.h"
#include "engine/tensor/half.h"
#include "ops/matmul/narrow/exact_halves.h"
#include "ops/matmul/packing.h"
#include "ops/movement/copy.h"

namespace tarn {
namespace {

using NarrowType = simd::NarrowLayout::Type;

// A word holds 8 nibbles.
constexpr int64_t kBlockGranule = 8;
// A block that spans the depth is padded to this, which suits every kernel.
constexpr int64_t kWholeDepthGranule = 32;

simd::NarrowLayout LayoutOf(const StoredMatrix& matrix, const Tensor& weights) {
  const MatrixFormat& format = matrix.format();
  if (!format.has_blocks()) {
    const DType half =
        IsHalf(weights.dtype()) ? weights.dtype() : *ExactHalfType(weights);
    return {half == DType::kF16 ? NarrowType::kF16 : NarrowType::kBF16,
            matrix.depth()};
  }
  const bool shares_zero = matrix.has_one_zero_point();
  return {.type = format.codes.bits == 8 ? NarrowType::kBytes
                                         : NarrowType::kNibbles,
          .depth = matrix.depth(),
          .block_size = format.block_size < matrix.depth()
                            ? format.block_size
                            : RoundUp(matrix.depth(), kWholeDepthGranule),
          .has_zero_points = !shares_zero,
          .zero_point =
              shares_zero ? static_cast<float>(matrix.ZeroPoint(0, 0)) : 0};
}

// The codes of a column from `k` on, with zeros past its end.
uint32_t WordAt(const StoredMatrix& matrix, int64_t count, int64_t k,
                int64_t column) {
  const Unpack& codes = matrix.format().codes;
  const int64_t bits = 32 / count;
  const int64_t first_bit = (column * codes.pitch() + k) * bits;
  uint32_t word = 0;
  if (matrix.format().transposed && codes.bits == bits && first_bit % 8 == 0 &&
      k + count <= matrix.depth()) {
    std::memcpy(&word, matrix.weights().as<std::byte>() + first_bit / 8,
                sizeof(word));
    return word ^ static_cast<uint32_t>(codes.offset()) *
                      (bits == 4 ? 0x11111111U : 0x01010101U);
  }
  for (int64_t i = 0; i < std::min(count, matrix.depth() - k); ++i)
    word |= static_cast<uint32_t>(matrix.Code(k + i, column)) << (i * bits);
  return word;
}

void PackBlocks(const StoredMatrix& matrix, const NarrowMatrix& weights,
                int64_t first, int64_t count, std::byte* panel) {
  const simd::NarrowLayout& layout = weights.layout;
  const int64_t width = weights.width;
  const int64_t per_word = layout.codes_per_word();
  for (int64_t block = 0; block < layout.blocks(); ++block) {
    std::byte* start = panel + block * layout.block_bytes() * width;
    auto* scales = reinterpret_cast<float*>(start);
    auto* zero_points = reinterpret_cast<uint8_t*>(scales + width);
    for (int64_t c = 0; c < count; ++c) {
      scales[c] = matrix.Scale(block, first + c);
      if (layout.has_zero_points)
        zero_points[c] =
            static_cast<uint8_t>(matrix.ZeroPoint(block, first + c));
    }
    auto* words =
        reinterpret_cast<uint32_t*>(start + layout.header_bytes() * width);
    for (int64_t i = 0; i < layout.block_size; i += per_word, words += width) {
      for (int64_t c = 0; c < count; ++c)
        words[c] =
            WordAt(matrix, per_word, block * layout.block_size + i, first + c);
    }
  }
}

void PackHalves(const StoredMatrix& matrix, const NarrowMatrix& weights,
                int64_t first, int64_t count, std::byte* panel) {
  const TensorView& stored = matrix.weights();
  const Dims dims = {matrix.depth(), count};
  const Dims strides = matrix.format().transposed ? Dims{1, matrix.depth()}
                                                  : Dims{matrix.columns(), 1};
  if (IsHalf(stored.dtype)) {
    CopyTensor({DType::kU16, dims, strides,
                stored.as<uint16_t>() + first * strides[1]},
               {DType::kU16, dims, {weights.width, 1}, panel}, ThreadPool());
    return;
  }
  const bool is_f16 = weights.layout.type == NarrowType::kF16;
  const int64_t step = strides[1];
  auto* halves = reinterpret_cast<uint16_t*>(panel);
  for (int64_t k = 0; k < dims[0]; ++k, halves += weights.width) {
    const float* row = stored.as<float>() + k * strides[0] + first * step;
    for (int64_t c = 0; c < count; ++c) {
      const float x = row[c * step];
      halves[c] = is_f16
                      ? Float16(x).bits
                      : static_cast<uint16_t>(std::bit_cast<uint32_t>(x) >> 16);
    }
  }
}

// All that the packed bytes depend on, beside the weights themselves.
std::string CacheKeyOf(const MatrixFormat& format,
                       absl::Span<const Operand> parameters, Isa isa) {
  std::string key = absl::StrCat(
      "narrow panels of ", format.transposed ? "rows " : "columns ", Name(isa));
  if (!format.has_blocks()) return key;
  for (const Unpack* packed : {&format.codes, &format.zero_points}) {
    absl::StrAppend(&key, " ", packed->is_signed ? "i" : "u", packed->bits,
                    ToString(packed->dims), "+", packed->row_padding);
  }
  for (const Operand& parameter : parameters) {
    const Tensor& value = *parameter.constant;
    absl::StrAppend(&key, " ", Name(value.dtype()), " ",
                    Checksum(value.data(), value.bytes()));
  }
  return absl::StrCat(key, " in blocks of ", format.block_size);
}

}  // namespace

absl::Status NarrowMatrix::CheckPackable(const MatrixFormat& format,
                                         const Operand& weights,
                                         absl::Span<const Operand> parameters) {
  if (weights.constant == nullptr || weights.size() == 0 ||
      std::ranges::count(parameters, nullptr, &Operand::constant) > 0 ||
      (!format.has_blocks() && weights.rank() != 2)) {
    return Decline("the weights are not one constant matrix");
  }
  if (format.block_size % kBlockGranule != 0 &&
      format.block_size < format.codes.dims[format.transposed ? 1 : 0]) {
    return Decline("the block size is no multiple of ", kBlockGranule);
  }
  return absl::OkStatus();
}

absl::StatusOr<NarrowMatrix> NarrowMatrix::Pack(
    const MatrixFormat& format, const Operand& weights,
    absl::Span<const Operand> parameters, const Target& target,
    WeightCache& cache) {
  std::vector<TensorView> views;
  for (const Operand& parameter : parameters)
    views.push_back(parameter.constant->view());
  const TensorView as_stored = weights.constant->view();
  const StoredMatrix stored(format, as_stored, views);
  NarrowMatrix narrow = {LayoutOf(stored, *weights.constant), stored.columns(),
                         target.lanes(), simd::NarrowPanelWidth(target.isa)};
  const int64_t panels = CeilDiv(narrow.columns, narrow.width);
  const auto pack = [&](const Tensor& source, void* to) {
    const TensorView aligned = source.view();
    const StoredMatrix matrix(format, aligned, views);
    PageReleaser pages(source);
    for (int64_t index = 0; index < panels; ++index) {
      std::byte* panel =
          static_cast<std::byte*>(to) + index * narrow.panel_bytes();
      const int64_t first = index * narrow.width;
      const int64_t count = std::min(narrow.width, narrow.columns - first);
      if (count < narrow.width) std::memset(panel, 0, narrow.panel_bytes());
      if (format.has_blocks()) {
        PackBlocks(matrix, narrow, first, count, panel);
      } else {
        PackHalves(matrix, narrow, first, count, panel);
      }
      if (format.transposed)
        pages.ReleaseUpTo(first * (source.bytes() / narrow.columns));
    }
  };
  TARN_ASSIGN_OR_RETURN(
      narrow.packed,
      cache.Pack(*weights.constant, CacheKeyOf(format, parameters, target.isa),
                 panels * narrow.panel_bytes(), pack));
  for (const Operand& parameter : parameters)
    parameter.constant->ReleasePages();
  return narrow;
}

}  // namespace tarn
