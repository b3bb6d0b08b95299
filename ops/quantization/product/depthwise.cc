#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ops/quantization/product/bands.h"
#include "ops/quantization/product/kernels.h"
#include "ops/simd/quantization/byte_depthwise.h"
#include "ops/simd/quantization/byte_tiles.h"

namespace tarn {
namespace {

// Threads divide channels in whole cache lines.
constexpr int64_t kByteChannelsPerPart = 64;

// Bounds the scratch, which also holds what the windows skip.
constexpr double kMaxRingPixels = 1 << 12;

// A band stages a few rows that the one before it had, so it is not much lower.
constexpr int64_t kDepthwiseBandRows = 32;

// How a convolution's taps go into words, and its outputs into strips.
struct DepthwisePlan {
  explicit DepthwisePlan(const KernelQuery& query)
      : g(IntegerGeometryOf(query)),
        lanes(query.target.lanes()),
        // Without their zero points, other weights take nine bits.
        dot(HasSymmetricWeights(query) ? query.target.dot : DotProduct::kNone),
        group(simd::DepthwiseGroup(query.target.isa, dot)) {
    // The ring stays in the first-level cache, unless the window is so large
    // that most of a strip would be its margin.
    const int64_t pixels = query.target.caches.level1 * 3 / 4 / pixel_bytes() /
                           g.y.span() / g.z.window;
    const int64_t widest = std::max((pixels - g.x.span()) / g.x.stride + 1,
                                    std::clamp<int64_t>(g.x.span(), 8, 32));
    columns = CeilDiv(g.x.output, CeilDiv(g.x.output, widest));
  }

  int64_t pixel_bytes() const {
    return simd::kDepthwiseVectors * lanes * int64_t{sizeof(int32_t)};
  }
  double ring_pixels() const {
    return static_cast<double>(g.z.window) * static_cast<double>(g.y.span()) *
           static_cast<double>(g.x.Extent(columns));
  }

  // Each step takes some taps of one row of the filter, from LastTap leftward.
  int64_t steps_per_row() const { return CeilDiv(g.x.window, group); }
  int64_t steps() const { return g.z.window * g.y.window * steps_per_row(); }
  int64_t Row(int64_t step) const { return step / steps_per_row(); }
  int64_t LastTap(int64_t step) const {
    return g.x.window - 1 - step % steps_per_row() * group;
  }

  // The packed words come first, and then each channel's sum.
  int64_t padded_channels() const { return RoundUp(g.groups, lanes); }
  int64_t weight_words() const { return padded_channels() * steps(); }
  int64_t packed_bytes() const {
    return (weight_words() + padded_channels()) * int64_t{sizeof(int32_t)};
  }

  ConvolutionGeometry g;
  int64_t lanes;
  DotProduct dot;
  int group;
  int64_t columns;  // Of a strip.
};

void PackDepthwise(const DepthwisePlan& plan, const TensorView& filters,
                   const TensorView& zeros, uint32_t* words) {
  const ConvolutionGeometry& g = plan.g;
  const int bits = 32 / plan.group;
  const uint32_t mask = UINT32_MAX >> (32 - bits);
  uint32_t* sums = words + plan.weight_words();
  std::fill(words, sums + plan.padded_channels(), 0);
  for (int64_t step = 0; step < plan.steps(); ++step) {
    const int64_t last = plan.LastTap(step);
    const int64_t tap = plan.Row(step) * g.x.window + last;
    for (int64_t first = 0; first < g.groups; first += plan.lanes) {
      uint32_t* vector = words + first * plan.steps() + step * plan.lanes;
      for (int64_t c = first; c < std::min(first + plan.lanes, g.groups); ++c) {
        const int32_t zero = ByteAt(zeros, zeros.size() == 1 ? 0 : c);
        for (int i = 0; i < plan.group && i <= last; ++i) {
          const int32_t weight = ByteAt(filters, c * g.taps() + tap - i) - zero;
          vector[c - first] |= (weight & mask) << (i * bits);
          sums[c] += weight;
        }
      }
    }
  }
}

class ByteDepthwise final : public BandKernel {
 public:
  ByteDepthwise(const KernelQuery& query, const DepthwisePlan& plan,
                Tensor packed)
      : plan_(plan),
        packed_(std::move(packed)),
        stage_(query,
               {plan.g.groups, plan.g.taps(),
                simd::LeftType(simd::ByteMultiplyFor(plan.dot)),
                /*is_symmetric=*/true},
               column_sums()),
        ring_bytes_(static_cast<int64_t>(plan.ring_pixels()) *
                    plan.pixel_bytes()) {
    limits_ = {.rows = kDepthwiseBandRows,
               .columns = plan.g.x.output,
               .parts = CeilDiv(plan.g.groups, kByteChannelsPerPart),
               .scratch_bytes = stage_.scratch_bytes() + ring_bytes_ +
                                plan.steps() * int64_t{sizeof(std::byte*)}};
  }

 private:
  const int32_t* column_sums() const {
    return packed_.data<int32_t>() + plan_.weight_words();
  }

  void RunWithinLimits(const Band& band) const override {
    const ConvolutionGeometry g = plan_.g.With(band.windows);
    const IndexRange channels = {
        band.parts.begin * kByteChannelsPerPart,
        std::min(g.groups, band.parts.end * kByteChannelsPerPart)};
    const OutputStage::Block block =
        stage_.Begin(band.operands, /*matrix=*/0, column_sums(), channels,
                     OutputOf(band), band.scratch);
    std::byte* ring = band.scratch + stage_.scratch_bytes();
    simd::ByteDepthwise job = {
        .has_dot_product = plan_.dot != DotProduct::kNone,
        .z = g.z,
        .y = g.y,
        .x = g.x,
        .input = band.input,
        .flip = stage_.flip(),
        .padding = *band.operands[kLeftZero].as<uint8_t>(),
        .steps_per_row = plan_.steps_per_row(),
        .weights = packed_.data<int32_t>(),
        .offsets = block.offsets,
        .plane = band.plane,
        .rows = band.rows,
        .channels = channels,
        .output = block.output,
        .ring = ring,
        .sources = reinterpret_cast<const std::byte**>(ring + ring_bytes_)};
    for (int64_t x = band.columns.begin; x < band.columns.end;
         x += plan_.columns) {
      job.columns = {x, std::min(x + plan_.columns, band.columns.end)};
      job.output.data = block.output.At(x - band.columns.begin, 0);
      simd::ConvolveDepthwise(job);
    }
    FinishBand(stage_, band, channels);
  }

  DepthwisePlan plan_;
  Tensor packed_;
  OutputStage stage_;
  int64_t ring_bytes_;
};

absl::StatusOr<KernelMatch> MatchByteDepthwise(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchIntegerBands(query));
  const ConvolutionGeometry g = IntegerGeometryOf(query);
  if (g.group_inputs != 1 || g.group_outputs != 1) {
    return Decline("its groups have several channels");
  }
  const DepthwisePlan plan(query);
  if (plan.ring_pixels() > kMaxRingPixels) {
    return Decline("the windows are too large or too far apart");
  }
  const double words_per_output =
      static_cast<double>(g.z.window * std::min(g.y.stride, g.y.span()) *
                          g.x.Extent(plan.columns)) /
      static_cast<double>(plan.columns);
  match.cost = static_cast<double>(g.batch * g.output_pixels()) *
               static_cast<double>(CeilDiv(g.groups, plan.lanes)) *
               (1.5 * words_per_output + static_cast<double>(plan.steps()));
  return match;
}

absl::StatusOr<std::unique_ptr<BandKernel>> PrepareByteDepthwise(
    const KernelQuery& query, WeightCache& cache) {
  const DepthwisePlan plan(query);
  const Tensor& zeros = *query.inputs[kRightZero].constant;
  TARN_ASSIGN_OR_RETURN(
      Tensor packed,
      cache.Pack(
          *query.inputs[kRight].constant,
          absl::StrCat("depthwise bytes ", plan.lanes, " by ", plan.group, " ",
                       absl::string_view(zeros.data<char>(), zeros.size())),
          plan.packed_bytes(), [&](const Tensor& filters, void* to) {
            PackDepthwise(plan, filters.view(), zeros.view(),
                          static_cast<uint32_t*>(to));
          }));
  return std::make_unique<ByteDepthwise>(query, plan, std::move(packed));
}

constexpr BandForm kByteDepthwiseBands = {MatchIntegerStage,
                                          PrepareByteDepthwise};

}  // namespace

constexpr KernelCandidate kByteDepthwise = {
    "byte_depthwise", MatchByteDepthwise, PrepareBanded<PrepareByteDepthwise>,
    &kByteDepthwiseBands, /*takes_bounded=*/true};

}  // namespace tarn
