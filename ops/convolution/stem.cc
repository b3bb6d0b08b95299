#include <algorithm>
#include <array>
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

constexpr int64_t kPointerBytes = sizeof(float*);

// A picture has up to four channels; a few more still make too short a run for
// the direct algorithm.
constexpr int64_t kMaxChannels = 8;

// Bounds the copy, which also holds what the windows skip.
constexpr int64_t kMaxFloatsPerWindow = 1 << 13;

// A part is one panel.
class Stem final : public BandKernel {
 public:
  Stem(const ConvolutionGeometry& g, const Epilogue& epilogue,
       const Panels& panels, Tensor filters, bool is_channels_last)
      : g_(g),
        epilogue_(epilogue),
        panels_(panels),
        filters_(std::move(filters)) {
    const int64_t channels = g.group_inputs;
    const int64_t pixel_bytes =
        channels * kFloatBytes * g.z.span() * g.y.stride * g.x.stride +
        kPointerBytes;
    limits_ = LimitsAround(
        g, RowsPerBlock(panels.caches, pixel_bytes, filters_.bytes()));
    limits_.parts = panels_.count;
    limits_.if_narrower = BandLimits::IfNarrower::kSameRows;

    // The copy keeps the input's order, so that it moves whole rows.
    const Dims dims = {1, channels, g.z.span(), g.y.Extent(limits_.rows),
                       g.x.Extent(limits_.columns)};
    const Dims strides =
        is_channels_last ? ChannelsLastStrides(dims) : PlainStrides(dims);
    layout_ = {.plane_stride = strides[2],
               .row_stride = strides[3],
               .pixel_stride = strides[4],
               .channel_stride = strides[1]};
    copy_bytes_ = RoundUp(ElementCount(dims) * kFloatBytes, kAlignment);
    limits_.scratch_bytes =
        copy_bytes_ + limits_.rows * limits_.columns * kPointerBytes;

    for (int64_t tap = 0; tap < g.taps(); ++tap) {
      const auto [z, y, x] = g.SplitTap(tap);
      for (int64_t c = 0; c < channels; ++c) {
        offsets_.push_back(static_cast<int32_t>(
            c * strides[1] + z * g.z.dilation * strides[2] +
            y * g.y.dilation * strides[3] + x * g.x.dilation * strides[4]));
      }
    }
  }

 private:
  // Copies what the band's windows cover, with zeros for padding.
  void CopyInput(const Band& band, const Image& copy) const {
    const ConvolutionGeometry g = g_.With(band.windows);
    const std::array outputs = {IndexRange{band.plane, band.plane + 1},
                                band.rows, band.columns};
    const std::array axes = {&g.z, &g.y, &g.x};
    Dims dims = {0, 0, 0, g.group_inputs};
    std::array<int64_t, 3> from;
    std::array<int64_t, 3> to;
    bool has_padding = false;
    for (int i = 0; i < 3; ++i) {
      const int64_t start = axes[i]->Start(outputs[i].begin);
      const int64_t extent = axes[i]->Extent(outputs[i].size());
      from[i] = std::clamp<int64_t>(start, 0, axes[i]->input);
      to[i] = from[i] - start;
      dims[i] =
          std::clamp<int64_t>(start + extent, 0, axes[i]->input) - from[i];
      has_padding |= dims[i] < extent;
    }
    if (has_padding) std::memset(copy.data, 0, copy_bytes_);
    if (ElementCount(dims) == 0) return;
    const auto view = [&](const Image& image,
                          const std::array<int64_t, 3>& at) {
      return TensorView{DType::kF32,
                        dims,
                        {image.plane_stride, image.row_stride,
                         image.pixel_stride, image.channel_stride},
                        image.At(at[0], at[1], at[2])};
    };
    CopyTensor(view(band.input, from), view(copy, to), ThreadPool());
  }

  void RunWithinLimits(const Band& band) const override {
    Image copy = layout_;
    copy.data = band.scratch;
    CopyInput(band, copy);

    auto* const table =
        reinterpret_cast<const void**>(band.scratch + copy_bytes_);
    const int64_t width = band.columns.size();
    const int64_t step = g_.x.stride * copy.pixel_stride;
    for (int64_t y = 0; y < band.rows.size(); ++y) {
      const float* row = copy.At(0, y * g_.y.stride, 0);
      for (int64_t x = 0; x < width; ++x) table[y * width + x] = row + x * step;
    }
    panels_.Multiply({.rows = band.rows.size() * width,
                      .depth = std::ssize(offsets_),
                      .table = table,
                      .gather = offsets_.data(),
                      .b = filters_.data<float>(),
                      .output = OutputRowsOf(band, epilogue_)},
                     band.parts.begin, band.parts.end);
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  Panels panels_;
  Tensor filters_;
  Image layout_;  // Of the copy.
  int64_t copy_bytes_;
  std::vector<int32_t> offsets_;  // Of a window's elements in the copy.
};

absl::StatusOr<double> StemCost(const ConvolutionGeometry& g,
                                const Target& target) {
  if (g.groups != 1 || g.group_inputs > kMaxChannels) {
    return Decline("the input has many channels, or groups");
  }
  Checked floats = g.group_inputs;
  for (const WindowAxis& axis : {g.z, g.y, g.x}) {
    floats = floats * std::max(axis.stride, axis.span());
  }
  if (floats.value().value_or(INT64_MAX) > kMaxFloatsPerWindow) {
    return Decline("the windows are too large or too far apart");
  }
  return F32Panels(target, g.group_outputs)
             .Cost(g.batch * g.output_pixels(), g.taps() * g.group_inputs) +
         StreamCost(g.batch * g.input_pixels() * g.group_inputs * kFloatBytes);
}

absl::StatusOr<std::unique_ptr<BandKernel>> PrepareStem(
    const KernelQuery& query, WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Operand& input = query.inputs[0];
  TARN_ASSIGN_OR_RETURN(Tensor filters, PackFilters(query, g, weights));
  return std::make_unique<Stem>(
      g, query.op.As<Convolution>()->epilogue,
      F32Panels(query.target, g.group_outputs), std::move(filters),
      RowPitch(input.dims, input.strides, 1).has_value());
}

}  // namespace

constexpr BandAlgorithm kStem = {
    .cost = StemCost, .prepare = PrepareStem, .takes_any_layout = true};

}  // namespace tarn
