#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/movement/copy.h"

namespace tarn {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kPointerBytes = sizeof(float*);

// A picture has up to four channels; a few more still make too short a run.
constexpr int64_t kMaxStemChannels = 8;
constexpr int64_t kMaxStagedFloatsPerPixel = 1 << 13;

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
    const int64_t tap_x = tap % g.x.window;
    const int64_t tap_y = tap / g.x.window % g.y.window;
    const int64_t tap_z = tap / g.x.window / g.y.window;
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
class Direct : public BandKernel {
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

 protected:
  // `g` describes the input as the band presents it.
  void Convolve(const ConvolutionGeometry& g, const Band& band) const {
    simd::Gemm gemm{.rows = band.rows.size() * band.columns.size(),
                    .depth = g.group_inputs,
                    .taps = g.taps(),
                    .panels = panels_};
    if (g.is_pointwise() && g.groups == 1 && g.x.window == g_.x.window) {
      gemm.a = band.input.At(band.plane, band.rows.begin, band.columns.begin);
      gemm.a_stride = band.input.pixel_stride;
    } else {
      auto* table = reinterpret_cast<const float**>(band.scratch);
      FillTable(g, band, zeros_.data(), table);
      gemm.table = table;
    }
    const simd::OutputRows output = band.OutputRows(epilogue_);
    const int64_t group_floats = filters_.bytes() / kFloatBytes / g.groups;
    for (int64_t group = band.parts.begin / panels_.count;
         group * panels_.count < band.parts.end; ++group) {
      const int64_t first_part = group * panels_.count;
      gemm.table_offset = group * g.group_inputs;
      gemm.b = filters_.data<float>() + group * group_floats;
      gemm.output = output.Advanced(0, group * g.group_outputs);
      simd::Multiply(gemm, std::max<int64_t>(0, band.parts.begin - first_part),
                     std::min(panels_.count, band.parts.end - first_part));
    }
  }

  ConvolutionGeometry g_;

 private:
  void RunWithinLimits(const Band& band) const override { Convolve(g_, band); }

  Epilogue epilogue_;
  simd::Panels panels_;
  Tensor filters_;
  std::vector<float> zeros_;
};

// How many input positions `outputs` neighbouring windows cover.
int64_t Extent(const WindowAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + axis.span();
}

class Stem final : public Direct {
 public:
  Stem(const ConvolutionGeometry& g, const Epilogue& epilogue, Tensor filters)
      : Direct(g, epilogue, std::move(filters)),
        table_bytes_(limits_.scratch_bytes) {
    limits_.scratch_bytes += Extent(g.z, 1) * Extent(g.y, limits_.rows) *
                             Extent(g.x, limits_.columns) * g.group_inputs *
                             kFloatBytes;
  }

 private:
  void RunWithinLimits(const Band& band) const override {
    // The same convolution on the staged copy: it has no padding, and the taps
    // along x have become channels.
    ConvolutionGeometry g = g_;
    const Range outputs[] = {
        {band.plane, band.plane + 1}, band.rows, band.columns};
    WindowAxis* const axes[] = {&g.z, &g.y, &g.x};
    Range inside[3];
    int64_t lead[3];
    for (int i = 0; i < 3; ++i) {
      WindowAxis& axis = *axes[i];
      const int64_t start = axis.Start(outputs[i].begin);
      const int64_t extent = Extent(axis, outputs[i].size());
      inside[i] = {std::clamp<int64_t>(start, 0, axis.input),
                   std::clamp<int64_t>(start + extent, 0, axis.input)};
      lead[i] = inside[i].begin - start;
      axis.input = extent;
      axis.pad_begin = outputs[i].begin * axis.stride;
    }
    const int64_t channels = g.group_inputs;
    g.group_inputs *= std::exchange(g.x.window, 1);

    Band staged = band;
    staged.input = {
        .data = reinterpret_cast<float*>(band.scratch + table_bytes_),
        .plane_stride = g.y.input * g.x.input * channels,
        .row_stride = g.x.input * channels,
        .pixel_stride = channels};
    const Dims dims = {inside[0].size(), inside[1].size(), inside[2].size(),
                       channels};
    const int64_t floats = g.input_pixels() * channels;
    if (ElementCount(dims) < floats) {
      std::memset(staged.input.data, 0, floats * kFloatBytes);
    }
    const auto view = [&](const Image& image, int64_t z, int64_t y, int64_t x) {
      return TensorView{DType::kF32,
                        dims,
                        {image.plane_stride, image.row_stride,
                         image.pixel_stride, image.channel_stride},
                        image.At(z, y, x)};
    };
    if (ElementCount(dims) > 0) {
      CopyTensor(
          view(band.input, inside[0].begin, inside[1].begin, inside[2].begin),
          view(staged.input, lead[0], lead[1], lead[2]), ThreadPool());
    }
    Convolve(g, staged);
  }

  int64_t table_bytes_;
};

double CostInRuns(const ConvolutionGeometry& g, int64_t runs) {
  const int64_t pixels = g.batch * g.output_pixels();
  const auto panels = static_cast<double>(simd::Panels(g.group_outputs).count);
  return static_cast<double>(g.groups) *
         (GemmCost(pixels, g.taps() * g.group_inputs, g.group_outputs) +
          kCyclesPerRun * static_cast<double>(pixels) * runs * panels);
}

absl::StatusOr<double> DirectCost(const ConvolutionGeometry& g) {
  return CostInRuns(g, g.taps());
}

absl::StatusOr<double> StemCost(const ConvolutionGeometry& g) {
  if (g.groups != 1 || g.group_inputs > kMaxStemChannels) {
    return Decline("the input has many channels, or groups");
  }
  if (g.x.dilation != 1) return Decline("the window is dilated");
  // Bounds the staged copy, which also holds what the windows skip.
  Checked floats_per_pixel = g.group_inputs;
  for (const WindowAxis& axis : {g.z, g.y, g.x}) {
    floats_per_pixel = floats_per_pixel * std::max(axis.stride, axis.span());
  }
  if (floats_per_pixel.value().value_or(INT64_MAX) > kMaxStagedFloatsPerPixel) {
    return Decline("the windows are too large or too far apart");
  }
  return CostInRuns(g, g.z.window * g.y.window) +
         StreamCost(g.batch * g.input_pixels() * g.group_inputs * kFloatBytes);
}

template <class Algorithm>
absl::StatusOr<std::unique_ptr<BandKernel>> Prepare(const KernelQuery& query,
                                                    WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  TARN_ASSIGN_OR_RETURN(Tensor filters, PackFilters(query, g, weights));
  return std::make_unique<Algorithm>(g, query.op.As<Convolution>()->epilogue,
                                     std::move(filters));
}

}  // namespace

constexpr BandAlgorithm kDirect = {DirectCost, Prepare<Direct>};
constexpr BandAlgorithm kStem = {StemCost, Prepare<Stem>,
                                 /*takes_any_layout=*/true};

}  // namespace tarn
