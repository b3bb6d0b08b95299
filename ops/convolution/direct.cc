#include <algorithm>
#include <memory>
#include <utility>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/convolution/pixel_table.h"
#include "ops/matmul/gemm_tasks.h"

namespace tarn {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);

// The cycles that a pixel spends on each run of its window, beside arithmetic.
constexpr double kCyclesPerRun = 3;

// A part is one panel of one group.
class Direct final : public BandKernel {
 public:
  Direct(const ConvolutionGeometry& g, const Epilogue& epilogue, Tensor filters)
      : g_(g),
        epilogue_(epilogue),
        panels_(g.group_outputs),
        filters_(std::move(filters)),
        table_(g) {
    limits_ = table_.Limits(filters_.bytes());
    limits_.parts = g.groups * panels_.count;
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
      gemm.table = table_.Fill(band);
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
  PixelTable table_;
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
