#include <algorithm>
#include <memory>
#include <utility>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/convolution/pixel_table.h"
#include "ops/matmul/gemm_tasks.h"

namespace tarn {
namespace {

// A part is one panel of one group.
class Direct final : public BandKernel {
 public:
  Direct(const ConvolutionGeometry& g, const Epilogue& epilogue,
         const Panels& panels, Tensor filters)
      : g_(g),
        epilogue_(epilogue),
        panels_(panels),
        filters_(std::move(filters)),
        table_(g, panels.kernel->left_bytes) {
    limits_ = table_.Limits(panels.caches, filters_.bytes());
    limits_.parts = g.groups * panels_.count;
  }

 private:
  void RunWithinLimits(const Band& band) const override {
    simd::Gemm gemm{.rows = band.rows.size() * band.columns.size(),
                    .depth = g_.group_inputs,
                    .taps = g_.taps()};
    if (g_.is_pointwise() && g_.groups == 1) {
      gemm.a =
          band.input.BytesAt(band.plane, band.rows.begin, band.columns.begin);
      gemm.a_stride = band.input.pixel_stride;
    } else {
      gemm.table = table_.Fill(band);
      gemm.padding = table_.padding(band);
    }
    const simd::OutputRows output = OutputRowsOf(band, epilogue_);
    const int64_t group_bytes = filters_.bytes() / g_.groups;
    for (int64_t group = band.parts.begin / panels_.count;
         group * panels_.count < band.parts.end; ++group) {
      const int64_t first_part = group * panels_.count;
      gemm.table_offset = group * g_.group_inputs;
      gemm.b = filters_.data() + group * group_bytes;
      gemm.output = output.Advanced(0, group * g_.group_outputs);
      panels_.Multiply(gemm,
                       std::max<int64_t>(0, band.parts.begin - first_part),
                       std::min(panels_.count, band.parts.end - first_part));
    }
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  Panels panels_;
  Tensor filters_;
  PixelTable table_;
};

// The share of an axis's taps that fall inside the input.
double ShareInside(const WindowAxis& axis) {
  // Without dilation, only the edges reach the padding.
  if (axis.dilation == 1) return 1;
  double inside = 0;
  for (int64_t tap = 0; tap < axis.window; ++tap)
    inside += static_cast<double>(Reaching(axis, tap, {0, axis.output}).size());
  return inside / static_cast<double>(axis.window * axis.output);
}

absl::StatusOr<double> DirectCost(const ConvolutionGeometry& g,
                                  const Panels& usual) {
  const Panels panels = usual.ForRunsOf(g.group_inputs);
  const int64_t pixels = g.batch * g.output_pixels();
  const double runs = static_cast<double>(pixels) *
                      static_cast<double>(g.taps()) *
                      static_cast<double>(panels.count);
  // Tiles skip whole rows of padding, but few of its columns.
  const double share = ShareInside(g.z) * ShareInside(g.y);
  return static_cast<double>(g.groups) *
         (share * panels.Cost(pixels, g.taps() * g.group_inputs) +
          kCyclesPerRun * runs);
}

absl::StatusOr<std::unique_ptr<BandKernel>> PrepareDirect(
    const KernelQuery& query, const Panels& usual, WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Panels panels = usual.ForRunsOf(g.group_inputs);
  TARN_ASSIGN_OR_RETURN(Tensor filters, PackFilters(query, g, panels, weights));
  return std::make_unique<Direct>(g, ConvolutionOf(query).epilogue, panels,
                                  std::move(filters));
}

}  // namespace

constexpr BandAlgorithm kDirect = {
    .cost = DirectCost, .prepare = PrepareDirect, .takes_i8_weights = true};

}  // namespace tarn
