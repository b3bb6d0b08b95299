#include "ops/quantization/product/packed_bytes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "ops/quantization/product/micro_kernel.h"

namespace tarn {

PackedBytes::PackedBytes(const Target& for_target, const Sizes& of_matrices)
    : target(for_target),
      sizes(of_matrices),
      how(simd::ByteMultiplyFor(target.dot)),
      panels(BytePanels(target, how, sizes.columns)) {}

void PackedBytes::Pack(UnpackedMatrix source, int64_t matrix,
                       std::byte* packed) const {
  source.column_sums = const_cast<int32_t*>(ColumnSums(packed, matrix));
  panels.PackAll(source, packed + matrix * matrix_bytes());
}

absl::StatusOr<Tensor> PackedBytes::PackConstant(
    const Tensor& source, absl::string_view format, WeightCache& cache,
    absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at) {
  const std::string key =
      absl::StrCat(format, " of bytes, ", sizes.matrices, " in ", sizes.runs,
                   " runs for ", Name(target.isa));
  if (how == simd::ByteMultiply::kShorts && target.isa != Isa::kNeon) {
    const Panels pairs =
        BytePanels(target, simd::ByteMultiply::kPairs, sizes.columns);
    // The count is cached too, so that a packed file's weights stay unread.
    TARN_ASSIGN_OR_RETURN(const Tensor counted,
                          cache.Pack(source, key + ", spills", sizeof(int64_t),
                                     [&](const Tensor&, void* to) {
                                       *static_cast<int64_t*>(to) = CountSpills(
                                           pairs, sizes.matrices, matrix_at);
                                     }));
    const int64_t count = *counted.data<int64_t>();
    if (count >= 0 && count <= source.size()) {
      how = simd::ByteMultiply::kPairs;
      panels = pairs;
      spills = {count, sizes.matrices * pairs.vectors, pairs.lanes,
                sizes.runs * padded_depth()};
    }
  }
  const auto pack = [&](const Tensor& /*source*/, void* to) {
    auto* packed = static_cast<std::byte*>(to);
    for (int64_t i = 0; i < sizes.matrices; ++i) Pack(matrix_at(i), i, packed);
    if (spills.count > 0)
      spills.Extract(panels, packed, packed + spills_offset());
  };
  TARN_ASSIGN_OR_RETURN(
      Tensor packed,
      cache.Pack(source,
                 absl::StrCat(key, ", multiply ", static_cast<int>(how)),
                 bytes(), pack));
  if (!spills.IsSound(packed.data() + spills_offset())) {
    return Invalid("the packed form of its weights is damaged");
  }
  return packed;
}

}  // namespace tarn
