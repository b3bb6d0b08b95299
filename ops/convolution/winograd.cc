#include "ops/simd/convolution/winograd.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/packing.h"
#include "ops/simd/math/f16_rows.h"

namespace tarn {
namespace {

// Below this the transforms cost more than they save.
constexpr int64_t kMinChannels = 8;

// A band is at least a block of interleaved tiles, which must suit the cache.
constexpr int64_t kMaxDilation = 8;

// The fewest tiles in a band. Weights that come from memory take as long to
// arrive as two tiles per lane take to use them.
constexpr int64_t kMinTiles = 24;
constexpr int64_t kMinTilesPerLane = 3;

// To move and transform one vector at one position, in or out.
constexpr double kCyclesPerTransform = 4;

// Memory and loading time count too: extra weights must save this share of the
// time that fetching them takes, once more.
constexpr double kPenaltyForExtraWeights = 0.6;

constexpr int64_t Positions(int m) { return int64_t{m + 2} * (m + 2); }

int64_t TilesIn(const ConvolutionGeometry& g, int64_t rows, int64_t columns,
                int m) {
  return simd::WinogradTiles::Count(rows, m, g.x.dilation) *
         simd::WinogradTiles::Count(columns, m, g.x.dilation);
}

// The planes under a 3-D window count as more channels.
int64_t DepthOf(const ConvolutionGeometry& g) {
  return g.z.window * g.group_inputs;
}

// Terms go in pairs only if the transformed filters then need no padding, and
// the products, which fill whole vectors, would not waste half of theirs.
Panels WinogradPanels(const ConvolutionGeometry& g, const Panels& usual) {
  return g.group_inputs % 2 == 0 && g.group_outputs > usual.lanes / 2
             ? usual.ForRunsOf(DepthOf(g))
             : usual;
}

bool WeightsStayInCache(const ConvolutionGeometry& g, const Panels& panels,
                        int m) {
  return g.groups * Positions(m) * panels.Bytes(DepthOf(g)) <=
         panels.caches.level2 / 2;
}

// A band's transformed input, and one panel of products, stay in the cache.
BandLimits LimitsOf(const ConvolutionGeometry& g, const Panels& panels, int m) {
  const int64_t tile_bytes =
      Positions(m) * (DepthOf(g) + panels.widest()) * panels.kernel->left_bytes;
  // Weights that only pass through leave more room, and make it worth more.
  const int64_t tiles =
      WeightsStayInCache(g, panels, m)
          ? std::max(kMinTiles, panels.caches.level2 / 2 / tile_bytes)
          : std::max({kMinTiles, kMinTilesPerLane * panels.lanes,
                      panels.caches.level2 * 7 / 8 / tile_bytes});
  BandLimits limits = LimitsAround(g, tiles * m * m, m * g.x.dilation);
  limits.images = std::clamp<int64_t>(
      tiles / TilesIn(g, g.y.output, g.x.output, m), 1, g.batch);
  limits.parts = g.groups * panels.count;
  return limits;
}

// A part is one panel of one group.
class Winograd final : public BandKernel {
 public:
  Winograd(const simd::WinogradLoops& loops, const ConvolutionGeometry& g,
           const Epilogue& epilogue, int m, const Panels& panels,
           Tensor filters)
      : loops_(loops),
        element_bytes_(panels.kernel->left_bytes),
        g_(g),
        epilogue_(epilogue),
        m_(m),
        panels_(panels),
        filters_(std::move(filters)),
        zeros_(g.group_inputs) {
    limits_ = LimitsOf(g, panels, m);
    const int64_t tiles =
        limits_.images * TilesIn(g, limits_.rows, limits_.columns, m);
    limits_.scratch_bytes =
        Positions(m) * element_bytes_ *
        (Domain(nullptr, tiles, DepthOf(g)).position_stride +
         Domain(nullptr, tiles, panels_.widest()).position_stride);
  }

 private:
  // An odd number of lines between positions spreads them over the cache's
  // sets.
  simd::WinogradDomain Domain(void* data, int64_t tiles,
                              int64_t channels) const {
    const int64_t line = kAlignment / element_bytes_;
    const int64_t lines = CeilDiv(channels, line);
    return {data, (tiles * lines | 1) * line, lines * line};
  }

  std::byte* At(const simd::WinogradDomain& domain, int64_t position,
                int64_t tile = 0) const {
    return static_cast<std::byte*>(domain.data) +
           (position * domain.position_stride + tile * domain.tile_stride) *
               element_bytes_;
  }

  void RunWithinLimits(const Band& band) const override {
    const ConvolutionGeometry g = g_.With(band.windows);
    const int64_t per_image =
        TilesIn(g, band.rows.size(), band.columns.size(), m_);
    const simd::WinogradDomain inputs =
        Domain(band.scratch, band.images * per_image, DepthOf(g));
    for (int64_t part = band.parts.begin; part < band.parts.end; ++part) {
      const int64_t group = part / panels_.count;
      const int64_t panel = part % panels_.count;
      if (part == band.parts.begin || panel == 0)
        TransformInput(g, band, group, per_image, inputs);
      ComputePanel(g, band, group, panel, per_image, inputs);
    }
  }

  void TransformInput(const ConvolutionGeometry& g, const Band& band,
                      int64_t group, int64_t per_image,
                      const simd::WinogradDomain& to) const {
    for (int64_t i = 0; i < band.images; ++i) {
      for (int64_t tap = 0; tap < g.z.window; ++tap) {
        simd::WinogradTiles tiles{m_, g.y, g.x, band.rows, band.columns};
        Image plane = band.input.Next(i);
        const int64_t z = g.z.Start(band.plane) + tap * g.z.dilation;
        if (z >= 0 && z < g.z.input) {
          plane.data = plane.BytesAt(z, plane.first_row, 0) +
                       group * g.group_inputs * element_bytes_;
        } else {
          tiles.y.input = 0;  // So all its rows are padding.
        }
        simd::WinogradDomain part = to;
        part.data =
            At(to, 0, i * per_image) + tap * g.group_inputs * element_bytes_;
        loops_.transform_input(tiles, plane, g.group_inputs, zeros_.data(),
                               part);
      }
    }
  }

  void ComputePanel(const ConvolutionGeometry& g, const Band& band,
                    int64_t group, int64_t panel, int64_t per_image,
                    const simd::WinogradDomain& inputs) const {
    const auto [first, columns, width] = panels_.ColumnsOf(panel);
    const int64_t count = band.images * per_image;
    const int64_t depth = DepthOf(g);
    const simd::WinogradDomain products =
        Domain(At(inputs, Positions(m_)), count, width);
    const std::byte* filters =
        filters_.data() + group * Positions(m_) * panels_.Bytes(depth);
    const auto multiply = [&](IndexRange positions, int64_t rows) {
      if (rows == 0 || positions.size() == 0) return;
      const int64_t column = first * Positions(m_) + positions.begin * width;
      panels_.MultiplyStack(
          {.rows = rows,
           .depth = depth,
           .a = At(inputs, positions.begin),
           .a_stride = inputs.tile_stride,
           .b = filters + column * depth * element_bytes_,
           .output = {.data = At(products, positions.begin),
                      .stride = products.tile_stride}},
          width,
          {positions.size(), inputs.position_stride * element_bytes_,
           products.position_stride * element_bytes_});
    };
    // A tile's last row of positions feeds only its last row of outputs, which
    // the tiles at the bottom may lack.
    const bool lacks_row = g.y.dilation == 1 && band.rows.size() % m_ != 0;
    const int64_t needed_by_all = Positions(m_) - (lacks_row ? m_ + 2 : 0);
    multiply({0, needed_by_all}, count);
    multiply({needed_by_all, Positions(m_)},
             count - CeilDiv(band.columns.size(), m_));

    const simd::OutputRows output = OutputRowsOf(band, epilogue_);
    for (int64_t i = 0; i < band.images; ++i) {
      simd::WinogradDomain of_image = products;
      of_image.data = At(products, 0, i * per_image);
      loops_.transform_output({m_, g.y, g.x, band.rows, band.columns}, of_image,
                              columns,
                              output.Advanced(i * g.output_pixels(),
                                              group * g.group_outputs + first));
    }
  }

  const simd::WinogradLoops& loops_;
  int64_t element_bytes_;
  ConvolutionGeometry g_;
  Epilogue epilogue_;
  int m_;
  Panels panels_;
  Tensor filters_;  // By group, then by panel: a packed panel per position.
  std::vector<float> zeros_;
};

template <int kM>
absl::StatusOr<double> WinogradCost(const ConvolutionGeometry& g,
                                    const Panels& usual) {
  const Panels panels = WinogradPanels(g, usual);
  const auto fits = [&](const WindowAxis& axis) {
    return axis.window == 3 && axis.stride == 1 &&
           axis.dilation == g.x.dilation && axis.dilation <= kMaxDilation;
  };
  if (!fits(g.y) || !fits(g.x)) {
    return Decline("it is not 3x3 with stride 1 and one small dilation");
  }
  if (std::min(g.group_inputs, g.group_outputs) < kMinChannels) {
    return Decline("it has too few channels");
  }
  if (g.z.window > 1 && g.group_inputs % panels.lanes != 0) {
    return Decline("in 3-D, the channels must fill whole vectors");
  }
  const BandLimits limits = LimitsOf(g, panels, kM);
  const int64_t depth = DepthOf(g);
  const int64_t tiles =
      g.batch * g.z.output * TilesIn(g, g.y.output, g.x.output, kM);
  const int64_t bands = CeilDiv(g.batch, limits.images) * g.z.output *
                        CeilDiv(g.y.output, limits.rows) *
                        CeilDiv(g.x.output, limits.columns);
  // Each band fetches the weights anew, unless they stay in the cache.
  const int64_t fetches = WeightsStayInCache(g, panels, kM) ? 1 : bands;
  const double products = static_cast<double>(fetches) *
                          panels.Cost(CeilDiv(tiles, fetches), depth);
  const double transforms =
      kCyclesPerTransform * static_cast<double>(tiles) *
      static_cast<double>(CeilDiv(depth, panels.lanes) + panels.vectors);
  const auto extra_bytes =
      static_cast<double>((Positions(kM) - 9) * panels.Bytes(depth));
  return static_cast<double>(g.groups) *
         (Positions(kM) * (products + transforms) +
          kPenaltyForExtraWeights * panels.FetchCost(extra_bytes));
}

// The filters are transformed in f32, and rounded to f16 only after that.
absl::StatusOr<Tensor> PackTransformed(const KernelQuery& query,
                                       const Panels& panels, int m,
                                       WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const WeightScales scales(ConvolutionOf(query).epilogue, query);
  const int64_t depth = DepthOf(g);
  const Isa isa = panels.kernel->isa;
  const bool narrows = panels.kernel->right_bytes != sizeof(float);
  TARN_ASSIGN_OR_RETURN(
      Tensor staging,
      Tensor::Allocate(DType::kF32, {9 + (narrows ? Positions(m) : 0), depth,
                                     panels.widest()}));
  const auto pack = [&](const Tensor& source, void* packed) {
    auto* const filters = staging.mutable_data<float>();
    for (int64_t part = 0, at = 0; part < g.groups * panels.count; ++part) {
      const PanelColumns columns = panels.ColumnsOf(part % panels.count);
      const int64_t count = depth * columns.width;
      (narrows ? F32MicroKernel({isa}) : *panels.kernel)
          .pack(isa, FilterMatrix(g, source, scales, part / panels.count),
                columns, filters);
      float* to =
          narrows ? filters + 9 * count : static_cast<float*>(packed) + at;
      const int64_t per_plane = count / g.z.window;
      for (int64_t k = 0; k < count; k += per_plane)
        simd::TransformFilters(isa, m, filters + 9 * k, per_plane, to + k,
                               count);
      if (narrows) {
        simd::NarrowToF16(to, Positions(m) * count,
                          static_cast<Float16*>(packed) + at);
      }
      at += Positions(m) * count;
    }
  };
  const std::string groups =
      g.groups == 1 ? "" : absl::StrCat(" in groups: ", g.groups);
  return PackWidened(
      weights, *query.inputs[1].constant,
      scales.CacheKey(absl::StrCat("winograd ", m, groups, g.filter_order(),
                                   panels.kernel->form_suffix)),
      g.groups * Positions(m) * panels.Bytes(depth), pack);
}

template <int kM, class T>
absl::StatusOr<std::unique_ptr<BandKernel>> PrepareWinograd(
    const KernelQuery& query, const Panels& usual, WeightCache& weights) {
  const Panels panels = WinogradPanels(GeometryOf(query), usual);
  TARN_ASSIGN_OR_RETURN(Tensor filters,
                        PackTransformed(query, panels, kM, weights));
  return std::make_unique<Winograd>(
      std::is_same_v<T, float> ? simd::F32WinogradLoops(query.target.isa)
                               : simd::F16WinogradLoops(),
      GeometryOf(query), ConvolutionOf(query).epilogue, kM, panels,
      std::move(filters));
}

template <int kM, class T>
constexpr BandAlgorithm kWinograd = {
    .cost = WinogradCost<kM>,
    .prepare = PrepareWinograd<kM, T>,
    .in_place = BandAlgorithm::InPlace::kAlways};

}  // namespace

constexpr BandAlgorithm kWinograd2 = kWinograd<2, float>;
constexpr BandAlgorithm kWinograd4 = kWinograd<4, float>;
constexpr BandAlgorithm kHalfWinograd2 = kWinograd<2, Float16>;
constexpr BandAlgorithm kHalfWinograd4 = kWinograd<4, Float16>;

}  // namespace tarn
