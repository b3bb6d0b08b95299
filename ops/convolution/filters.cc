#include "ops/convolution/filters.h"

#include "absl/strings/str_cat.h"
#include "ops/convolution/band_algorithm.h"
#include "ops/matmul/packing.h"

namespace tarn {

UnpackedMatrix FilterMatrix(const ConvolutionGeometry& geometry,
                            const Tensor& filters, const WeightScales& scales,
                            int64_t group) {
  const int64_t filter_size = geometry.group_inputs * geometry.taps();
  const int64_t first = group * geometry.group_outputs;
  return {
      .data = filters.data() + first * filter_size * SizeOf(filters.dtype()),
      .depth = geometry.group_inputs,
      .depth_stride = geometry.channel_stride(),
      .column_stride = filter_size,
      .taps = geometry.taps(),
      .tap_stride = geometry.tap_stride(),
      .column_scales = scales.From(first)};
}

absl::StatusOr<Tensor> PackFilters(const KernelQuery& query,
                                   const ConvolutionGeometry& geometry,
                                   const Panels& panels, WeightCache& weights,
                                   int64_t taps_per_run) {
  const WeightScales scales(ConvolutionOf(query).epilogue, query);
  const int64_t group_bytes = panels.Bytes(taps_per_run * geometry.group_inputs,
                                           geometry.taps() / taps_per_run);
  return PackWidened(
      weights, *query.inputs[1].constant,
      scales.CacheKey(absl::StrCat(
          "filter panels in groups: ", geometry.groups, geometry.filter_order(),
          panels.kernel->form_suffix, taps_per_run > 1 ? " by rows" : "")),
      geometry.groups * group_bytes, [&](const Tensor& filters, void* to) {
        for (int64_t group = 0; group < geometry.groups; ++group) {
          UnpackedMatrix matrix =
              FilterMatrix(geometry, filters, scales, group);
          matrix.taps_per_run = taps_per_run;
          panels.PackAll(matrix,
                         static_cast<std::byte*>(to) + group * group_bytes);
        }
      });
}

}  // namespace tarn
