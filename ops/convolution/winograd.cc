#include "ops/simd/convolution/winograd.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/packing.h"

namespace tarn {
namespace {

constexpr int64_t kFloatsPerLine = kAlignment / kFloatBytes;

// Below this the transforms cost more than they save.
constexpr int64_t kMinChannels = 8;

// The fewest tiles in a band. Weights that come from memory take as long to
// arrive as two tiles per lane take to use them.
constexpr int64_t kMinTiles = 24;
constexpr int64_t kMinTilesPerLane = 3;

// To move and transform one vector at one position, in or out.
constexpr double kCyclesPerTransform = 4;

// Memory and loading time count too: what a byte of extra weights must save.
constexpr double kCyclesPerExtraByte = 0.15;

constexpr int64_t Positions(int m) { return int64_t{m + 2} * (m + 2); }

constexpr int64_t TilesIn(int64_t rows, int64_t columns, int m) {
  return CeilDiv(rows, m) * CeilDiv(columns, m);
}

bool WeightsStayInCache(const ConvolutionGeometry& g, const Panels& panels,
                        int m) {
  return Positions(m) * panels.Bytes(g.group_inputs) <=
         panels.caches.level2 / 2;
}

// A band's transformed input, and one panel of products, stay in the cache.
BandLimits LimitsOf(const ConvolutionGeometry& g, const Panels& panels, int m) {
  const int64_t tile_bytes =
      Positions(m) * (g.group_inputs + panels.widest()) * kFloatBytes;
  // Weights that only pass through leave more room, and make it worth more.
  const int64_t tiles =
      WeightsStayInCache(g, panels, m)
          ? std::max(kMinTiles, panels.caches.level2 / 2 / tile_bytes)
          : std::max({kMinTiles, kMinTilesPerLane * panels.lanes,
                      panels.caches.level2 * 7 / 8 / tile_bytes});
  BandLimits limits = LimitsAround(g, tiles * m * m, m);
  limits.images = std::clamp<int64_t>(
      tiles / TilesIn(g.y.output, g.x.output, m), 1, g.batch);
  limits.parts = panels.count;
  return limits;
}

// A part is one panel of output channels.
class Winograd final : public BandKernel {
 public:
  Winograd(const ConvolutionGeometry& g, const Epilogue& epilogue, int m,
           const Panels& panels, Tensor filters)
      : g_(g),
        epilogue_(epilogue),
        m_(m),
        panels_(panels),
        filters_(std::move(filters)),
        zeros_(g.group_inputs) {
    limits_ = LimitsOf(g, panels, m);
    const int64_t tiles =
        limits_.images * TilesIn(limits_.rows, limits_.columns, m);
    limits_.scratch_bytes =
        Positions(m) * kFloatBytes *
        (Domain(nullptr, tiles, g.group_inputs).position_stride +
         Domain(nullptr, tiles, panels_.widest()).position_stride);
  }

 private:
  // An odd number of lines between positions spreads them over the cache's
  // sets.
  static simd::WinogradDomain Domain(float* data, int64_t tiles,
                                     int64_t channels) {
    const int64_t lines = CeilDiv(channels, kFloatsPerLine);
    return {data, (tiles * lines | 1) * kFloatsPerLine, lines * kFloatsPerLine};
  }

  void RunWithinLimits(const Band& band) const override {
    const ConvolutionGeometry g = g_.With(band.windows);
    const simd::WinogradTiles tiles{m_, g.y, g.x, band.rows, band.columns};
    const int64_t per_image =
        TilesIn(band.rows.size(), band.columns.size(), m_);
    const int64_t count = band.images * per_image;
    const auto of_image = [per_image](simd::WinogradDomain domain,
                                      int64_t image) {
      domain.data += image * per_image * domain.tile_stride;
      return domain;
    };
    const int64_t depth = g.group_inputs;
    const simd::WinogradDomain inputs =
        Domain(reinterpret_cast<float*>(band.scratch), count, depth);
    for (int64_t i = 0; i < band.images; ++i) {
      simd::TransformInput(tiles, band.input.Next(i), depth, zeros_.data(),
                           of_image(inputs, i));
    }

    const simd::OutputRows output = OutputRowsOf(band, epilogue_);
    for (int64_t panel = band.parts.begin; panel < band.parts.end; ++panel) {
      const auto [first, columns, width] = panels_.ColumnsOf(panel);
      const simd::WinogradDomain products = Domain(
          inputs.data + Positions(m_) * inputs.position_stride, count, width);
      const float* weights =
          filters_.data<float>() + first * Positions(m_) * depth;
      simd::Gemm gemm{.rows = count,
                      .depth = depth,
                      .a_stride = inputs.tile_stride,
                      .output = {.stride = products.tile_stride}};
      for (int64_t position = 0; position < Positions(m_); ++position) {
        gemm.a = inputs.data + position * inputs.position_stride;
        gemm.b = weights + position * depth * width;
        gemm.output.data = products.data + position * products.position_stride;
        panels_.MultiplyPanel(gemm, width);
      }
      for (int64_t i = 0; i < band.images; ++i) {
        simd::TransformOutput(tiles, of_image(products, i), columns,
                              output.Advanced(i * g.output_pixels(), first));
      }
    }
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  int m_;
  Panels panels_;
  Tensor filters_;  // [panel][position][input channel][panel's width]
  std::vector<float> zeros_;
};

template <int kM>
absl::StatusOr<double> WinogradCost(const ConvolutionGeometry& g,
                                    const Target& target) {
  const auto fits = [](const WindowAxis& axis) {
    return axis.window == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!fits(g.y) || !fits(g.x) || g.z.window != 1 || g.z.input != 1 ||
      g.z.output != 1 || g.z.pad_begin != 0 || g.groups != 1) {
    return Decline(
        "it is not a 2-D 3x3 with one group, stride 1 and no dilation");
  }
  if (std::min(g.group_inputs, g.group_outputs) < kMinChannels) {
    return Decline("it has too few channels");
  }
  const Panels panels = F32Panels(target, g.group_outputs);
  const BandLimits limits = LimitsOf(g, panels, kM);
  const int64_t tiles = TilesIn(g.y.output, g.x.output, kM);
  const int64_t bands =
      CeilDiv(g.y.output, limits.rows) * CeilDiv(g.x.output, limits.columns);
  // Each band fetches the weights anew, unless they stay in the cache.
  const int64_t fetches = WeightsStayInCache(g, panels, kM)
                              ? 1
                              : bands * CeilDiv(g.batch, limits.images);
  const double products =
      static_cast<double>(fetches) *
      panels.Cost(CeilDiv(g.batch * tiles, fetches), g.group_inputs);
  const double transforms =
      kCyclesPerTransform * static_cast<double>(g.batch * tiles) *
      static_cast<double>(CeilDiv(g.group_inputs, panels.lanes) +
                          panels.vectors);
  const auto extra_bytes = static_cast<double>((Positions(kM) - g.taps()) *
                                               panels.Bytes(g.group_inputs));
  return Positions(kM) * (products + transforms) +
         kCyclesPerExtraByte * extra_bytes;
}

template <int kM>
absl::StatusOr<std::unique_ptr<BandKernel>> PrepareWinograd(
    const KernelQuery& query, WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Epilogue& epilogue = query.op.As<Convolution>()->epilogue;
  const WeightScales scales(epilogue, query);
  const Panels panels = F32Panels(query.target, g.group_outputs);
  const int64_t depth = g.group_inputs;
  TARN_ASSIGN_OR_RETURN(
      Tensor staging,
      Tensor::Allocate(DType::kF32, {g.taps(), depth, panels.widest()}));
  const auto pack = [&](const Tensor& source, void* to) {
    for (int64_t panel = 0; panel < panels.count; ++panel) {
      const int64_t first = panels.Start(panel);
      panels.Pack(FilterMatrix(g, source, scales, 0), panel,
                  staging.mutable_data<float>());
      simd::TransformFilters(
          query.target.isa, kM, staging.data<float>(),
          depth * (panels.Start(panel + 1) - first),
          static_cast<float*>(to) + first * Positions(kM) * depth);
    }
  };
  TARN_ASSIGN_OR_RETURN(Tensor filters,
                        PackWidened(weights, *query.inputs[1].constant,
                                    scales.CacheKey(absl::StrCat(
                                        "winograd ", kM, g.filter_order())),
                                    Positions(kM) * panels.Bytes(depth), pack));
  return std::make_unique<Winograd>(g, epilogue, kM, panels,
                                    std::move(filters));
}

}  // namespace

constexpr BandAlgorithm kWinograd2 = {
    .cost = WinogradCost<2>,
    .prepare = PrepareWinograd<2>,
    .in_place = BandAlgorithm::InPlace::kAlways};
constexpr BandAlgorithm kWinograd4 = {
    .cost = WinogradCost<4>,
    .prepare = PrepareWinograd<4>,
    .in_place = BandAlgorithm::InPlace::kAlways};

}  // namespace tarn
