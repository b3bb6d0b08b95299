#include "ops/simd/convolution/depthwise.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "ops/convolution/algorithms.h"
#include "ops/matmul/packing.h"
#include "ops/simd/isa.h"

namespace tarn {
namespace {

// Threads divide channels in whole cache lines, and never finer than this.
constexpr int64_t kChannelsPerPart = 64;

class Depthwise final : public BandKernel {
 public:
  Depthwise(const ConvolutionGeometry& g, const Epilogue& epilogue,
            Tensor filters)
      : g_(g), epilogue_(epilogue), filters_(std::move(filters)) {
    limits_ = {.rows = RoundUp(g.y.output, 2),
               .columns = g.x.output,
               .granule = 2,  // A tile's rows.
               .parts = CeilDiv(g.groups, kChannelsPerPart)};
  }

 private:
  void RunWithinLimits(const Band& band) const override {
    simd::ConvolveDepthwise(
        {.z = g_.z,
         .y = g_.y,
         .x = g_.x,
         .input = band.input,
         .weights = filters_.data<float>(),
         .plane = band.plane,
         .rows = band.rows,
         .columns = band.columns,
         .channels = {band.parts.begin * kChannelsPerPart,
                      std::min(g_.groups, band.parts.end * kChannelsPerPart)},
         .output = band.OutputRows(epilogue_)});
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  Tensor filters_;
};

absl::StatusOr<double> Cost(const ConvolutionGeometry& g) {
  if (!g.is_depthwise())
    return Decline("its groups have more than one channel");
  return static_cast<double>(g.batch * g.output_pixels()) *
         static_cast<double>(CeilDiv(g.groups, simd::CurrentIsa().lanes)) *
         (4 + static_cast<double>(g.taps()) * 0.6);
}

absl::StatusOr<std::unique_ptr<BandKernel>> Prepare(const KernelQuery& query,
                                                    WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Epilogue& epilogue = query.op.As<Convolution>()->epilogue;
  const WeightScales scales(epilogue, query.inputs);
  // A row per tap and a column per channel, in panels one vector wide.
  simd::Panels panels(g.groups);
  panels.count = panels.vectors;
  TARN_ASSIGN_OR_RETURN(
      Tensor filters,
      weights.Pack(*query.inputs[1].constant, scales.CacheKey("depthwise"),
                   panels.Bytes(g.taps()), [&](const Tensor& source, void* to) {
                     PackPanels({.data = source.data<float>(),
                                 .depth = g.taps(),
                                 .depth_stride = 1,
                                 .column_stride = g.taps(),
                                 .column_scales = scales.From(0)},
                                panels, static_cast<float*>(to));
                   }));
  return std::make_unique<Depthwise>(g, epilogue, std::move(filters));
}

}  // namespace

constexpr BandAlgorithm kDepthwise = {
    .cost = Cost, .prepare = Prepare, .overwrites_residual = false};

}  // namespace tarn
