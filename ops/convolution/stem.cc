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

// A picture has up to four channels; a few more still make too short a run for
// the direct algorithm.
constexpr int64_t kMaxChannels = 8;

// Bounds the copy, which also holds what the windows skip.
constexpr int64_t kMaxFloatsPerWindow = 1 << 13;

// Arm multiplies by a lane of a register, so there it pays to read each row of
// a window as one run, from a channels-last copy. Terms in pairs need that too.
bool ReadsRuns(const ConvolutionGeometry& g, const Panels& panels) {
  return (panels.kernel->isa == Isa::kNeon || panels.kernel->depth_group > 1) &&
         g.x.dilation == 1;
}

Panels StemPanels(const ConvolutionGeometry& g, const Panels& usual) {
  return g.x.dilation == 1 ? usual.ForRunsOf(g.x.window * g.group_inputs)
                           : usual;
}

// A part is one panel.
class Stem final : public BandKernel {
 public:
  Stem(const ConvolutionGeometry& g, const Epilogue& epilogue,
       const Panels& panels, Tensor filters, const Operand& input)
      : g_(g),
        epilogue_(epilogue),
        panels_(panels),
        filters_(std::move(filters)),
        dtype_(input.dtype),
        reads_runs_(ReadsRuns(g, panels)) {
    const int64_t channels = g.group_inputs;
    const int64_t element_bytes = SizeOf(dtype_);
    const int64_t pixel_bytes =
        channels * element_bytes * g.z.span() * g.y.stride * g.x.stride +
        kOffsetBytes;
    limits_ = LimitsAround(
        g, RowsPerBlock(panels.caches, pixel_bytes, filters_.bytes()));
    limits_.parts = panels_.count;
    limits_.if_narrower = BandLimits::IfNarrower::kSameRows;

    // Otherwise the copy keeps the input's order, so that it moves whole rows.
    const Dims dims = {1, channels, g.z.span(), g.y.Extent(limits_.rows),
                       g.x.Extent(limits_.columns)};
    const Dims strides = reads_runs_ || RowPitch(input.dims, input.strides, 1)
                             ? ChannelsLastStrides(dims)
                             : PlainStrides(dims);
    layout_ = {.element_bytes = element_bytes,
               .plane_stride = strides[2],
               .row_stride = strides[3],
               .pixel_stride = strides[4],
               .channel_stride = strides[1]};
    copy_bytes_ = RoundUp(ElementCount(dims) * element_bytes, kAlignment);
    limits_.scratch_bytes =
        copy_bytes_ + limits_.rows * limits_.columns * kOffsetBytes;

    for (int64_t tap = 0; tap < g.taps(); tap += reads_runs_ ? g.x.window : 1) {
      const auto [z, y, x] = g.SplitTap(tap);
      const int64_t pixel =
          layout_.Offset(z * g.z.dilation, y * g.y.dilation, x * g.x.dilation);
      if (reads_runs_)
        offsets_.push_back(static_cast<int32_t>(pixel * element_bytes));
      for (int64_t c = 0; c < channels && !reads_runs_; ++c)
        offsets_.push_back(static_cast<int32_t>(pixel + c * strides[1]));
    }
  }

 private:
  static constexpr int64_t kOffsetBytes = sizeof(int32_t);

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
      return TensorView{dtype_,
                        dims,
                        {image.plane_stride, image.row_stride,
                         image.pixel_stride, image.channel_stride},
                        image.BytesAt(at[0], at[1], at[2])};
    };
    CopyTensor(view(band.input, from), view(copy, to), ThreadPool());
  }

  void RunWithinLimits(const Band& band) const override {
    Image copy = layout_;
    copy.data = band.scratch;
    CopyInput(band, copy);

    auto* const windows =
        reinterpret_cast<int32_t*>(band.scratch + copy_bytes_);
    const auto width = static_cast<int32_t>(band.columns.size());
    const auto step = static_cast<int32_t>(g_.x.stride * copy.pixel_stride *
                                           copy.element_bytes);
    for (int64_t y = 0; y < band.rows.size(); ++y) {
      const auto row = static_cast<int32_t>(copy.Offset(0, y * g_.y.stride, 0) *
                                            copy.element_bytes);
      for (int32_t x = 0; x < width; ++x)
        windows[y * width + x] = row + x * step;
    }
    constexpr int32_t kOneRun = 0;
    panels_.Multiply(
        {.rows = band.rows.size() * width,
         .depth = (reads_runs_ ? g_.x.window : g_.taps()) * g_.group_inputs,
         .taps = reads_runs_ ? std::ssize(offsets_) : 1,
         .a = copy.data,
         .gather = reads_runs_ ? nullptr : offsets_.data(),
         .row_offsets = windows,
         .run_offsets = reads_runs_ ? offsets_.data() : &kOneRun,
         .b = filters_.data(),
         .output = OutputRowsOf(band, epilogue_)},
        band.parts.begin, band.parts.end);
  }

  ConvolutionGeometry g_;
  Epilogue epilogue_;
  Panels panels_;
  Tensor filters_;
  DType dtype_;
  bool reads_runs_;
  Image layout_;  // Of the copy.
  int64_t copy_bytes_;
  // In the copy: of a window's runs in bytes, or else of its elements.
  std::vector<int32_t> offsets_;
};

absl::StatusOr<double> StemCost(const ConvolutionGeometry& g,
                                const Panels& usual) {
  const Panels panels = StemPanels(g, usual);
  if (g.groups != 1 || g.group_inputs > kMaxChannels) {
    return Decline("the input has many channels, or groups");
  }
  if (panels.kernel->left_bytes != sizeof(float) && !ReadsRuns(g, panels))
    return Decline("in f16, it takes no dilation along a row");
  Checked floats = g.group_inputs;
  for (const WindowAxis& axis : {g.z, g.y, g.x}) {
    floats = floats * std::max(axis.stride, axis.span());
  }
  if (floats.value().value_or(INT64_MAX) > kMaxFloatsPerWindow) {
    return Decline("the windows are too large or too far apart");
  }
  return panels.Cost(g.batch * g.output_pixels(), g.taps() * g.group_inputs) +
         StreamCost(g.batch * g.input_pixels() * g.group_inputs *
                    panels.kernel->left_bytes);
}

absl::StatusOr<std::unique_ptr<BandKernel>> PrepareStem(
    const KernelQuery& query, const Panels& usual, WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Panels panels = StemPanels(g, usual);
  const int64_t taps_per_run = panels.kernel->depth_group > 1 ? g.x.window : 1;
  TARN_ASSIGN_OR_RETURN(Tensor filters,
                        PackFilters(query, g, panels, weights, taps_per_run));
  return std::make_unique<Stem>(g, ConvolutionOf(query).epilogue, panels,
                                std::move(filters), query.inputs[0]);
}

}  // namespace

constexpr BandAlgorithm kStem = {
    .cost = StemCost, .prepare = PrepareStem, .takes_any_layout = true};

}  // namespace tarn
