#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/gemm_tasks.h"

namespace tarn {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kPointerBytes = sizeof(float*);

// The cycles that a pixel spends on each run of its window, beside arithmetic.
constexpr double kCyclesPerRun = 3;

// The outputs of `range` whose `tap` falls inside the input.
Range Reaching(const WindowAxis& axis, int64_t tap, Range range) {
  const int64_t offset = tap * axis.dilation - axis.pad_begin;
  const int64_t begin =
      std::clamp(CeilDiv(-offset, axis.stride), range.begin, range.end);
  return {begin, std::clamp(CeilDiv(axis.input - offset, axis.stride), begin,
                            range.end)};
}

// Lists, tap by tap, the input pixel under each of the band's outputs.
void FillTable(const ConvolutionGeometry& g, const Band& band,
               const float* zeros, const float** table) {
  const int64_t step = g.x.stride * band.input.pixel_stride;
  for (int64_t tap = 0; tap < g.taps(); ++tap) {
    const auto [tap_z, tap_y, tap_x] = g.SplitTap(tap);
    const int64_t z = g.z.Start(band.plane) + tap_z * g.z.dilation;
    const Range columns = Reaching(g.x, tap_x, band.columns);
    for (int64_t row = band.rows.begin; row < band.rows.end; ++row) {
      const int64_t y = g.y.Start(row) + tap_y * g.y.dilation;
      if (z < 0 || z >= g.z.input || y < 0 || y >= g.y.input ||
          columns.size() == 0) {
        table = std::fill_n(table, band.columns.size(), zeros);
        continue;
      }
      table = std::fill_n(table, columns.begin - band.columns.begin, zeros);
      const float* first =
          band.input.At(z, y, g.x.Start(columns.begin) + tap_x * g.x.dilation);
      for (int64_t i = 0; i < columns.size(); ++i) *table++ = first + i * step;
      table = std::fill_n(table, band.columns.end - columns.end, zeros);
    }
  }
}

// A part is one panel of one group.
class Direct final : public BandKernel {
 public:
  Direct(const ConvolutionGeometry& g, const Epilogue& epilogue, Tensor filters)
      : g_(g),
        epilogue_(epilogue),
        panels_(g.group_outputs),
        filters_(std::move(filters)),
        zeros_(g.input_channels()) {
    const int64_t pixel_bytes =
        g.input_channels() * kFloatBytes * std::min(g.y.stride, g.y.window) *
            std::min(g.x.stride, g.x.window) * g.z.window +
        g.taps() * kPointerBytes;
    limits_ =
        BandLimits::Around(g, RowsPerBlock(pixel_bytes, filters_.bytes()));
    limits_.parts = g.groups * panels_.count;
    limits_.scratch_bytes = RoundUp(
        limits_.rows * limits_.columns * g.taps() * kPointerBytes, kAlignment);
  }

 private:
  void RunWithinLimits(const Band& band) const override {
    simd::Gemm gemm{.rows = band.rows.size() * band.columns.size(),
                    .depth = g_.group_inputs,
                    .taps = g_.taps(),
                    .panels = panels_};
    if (g_.is_pointwise() && g_.groups == 1) {
      gemm.a = band.input.At(band.plane, band.rows.begin, band.columns.begin);
      gemm.a_stride = band.input.pixel_stride;
    } else {
      auto* table = reinterpret_cast<const float**>(band.scratch);
      FillTable(g_, band, zeros_.data(), table);
      gemm.table = table;
    }
    const simd::OutputRows output = band.OutputRows(epilogue_);
    const int64_t group_floats = filters_.bytes() / kFloatBytes / g_.groups;
    for (int64_t group = band.parts.begin / panels_.count;
         group * panels_.count < band.parts.end; ++group) {
      const int64_t first_part = group * panels_.count;
      gemm.table_offset = group * g_.group_inputs;
      gemm.b = filters_.data<float>() + group * group_floats;
      gemm.output = output.Advanced(0, group * g_.group_outputs);
      simd::Multiply(gemm, std::max<int64_t>(0, band.parts.begin - first_part),
                     std::min(panels_.count, band.parts.end - first_part));
    }
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  simd::Panels panels_;
  Tensor filters_;
  std::vector<float> zeros_;
};

absl::StatusOr<double> Cost(const ConvolutionGeometry& g) {
  const int64_t pixels = g.batch * g.output_pixels();
  const double runs = static_cast<double>(pixels) *
                      static_cast<double>(g.taps()) *
                      static_cast<double>(simd::Panels(g.group_outputs).count);
  return static_cast<double>(g.groups) *
         (GemmCost(pixels, g.taps() * g.group_inputs, g.group_outputs) +
          kCyclesPerRun * runs);
}

absl::StatusOr<std::unique_ptr<BandKernel>> Prepare(const KernelQuery& query,
                                                    WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  TARN_ASSIGN_OR_RETURN(Tensor filters, PackFilters(query, g, weights));
  return std::make_unique<Direct>(g, query.op.As<Convolution>()->epilogue,
                                  std::move(filters));
}

}  // namespace

constexpr BandAlgorithm kDirect = {Cost, Prepare};

}  // namespace tarn
