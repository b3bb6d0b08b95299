#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ops/convolution/band_algorithm.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/quantization/product/bands.h"
#include "ops/quantization/product/im2col.h"
#include "ops/quantization/product/kernels.h"
#include "ops/quantization/product/packed_bytes.h"
#include "ops/quantization/product/row_product.h"

namespace tarn {
namespace {

// What it takes to stage one run of a window.
constexpr double kCyclesPerStagedRun = 2;

// The same convolution with as many groups joined as fill a vector.
ConvolutionGeometry JoinGroups(ConvolutionGeometry g, const Target& target) {
  int64_t joined = std::max<int64_t>(1, target.lanes() / g.group_outputs);
  while (g.groups % joined != 0) --joined;
  g.groups /= joined;
  g.group_inputs *= joined;
  g.group_outputs *= joined;
  return g;
}

PackedBytes PackedFilters(const ConvolutionGeometry& g, const Target& target) {
  return {target, g.groups, g.taps() * g.group_inputs, g.group_outputs};
}

// The filters of one joined group. Between its parts, each has its zero point.
std::vector<uint8_t> JoinFilters(const ConvolutionGeometry& own,
                                 const ConvolutionGeometry& joined,
                                 const Tensor& filters, const Tensor& zeros,
                                 int64_t group) {
  const int64_t own_size = own.group_inputs * own.taps();
  const int64_t size = joined.group_inputs * joined.taps();
  std::vector<uint8_t> result(joined.group_outputs * size);
  for (int64_t i = 0; i < joined.group_outputs; ++i) {
    const int64_t channel = group * joined.group_outputs + i;
    uint8_t* filter = result.data() + i * size;
    std::fill_n(filter, size, zeros.data<uint8_t>()[channel % zeros.size()]);
    std::copy_n(filters.data<uint8_t>() + channel * own_size, own_size,
                filter + i / own.group_outputs * own_size);
  }
  return result;
}

absl::StatusOr<Tensor> PackByteFilters(const KernelQuery& query,
                                       const ConvolutionGeometry& g,
                                       PackedBytes& weights,
                                       WeightCache& cache) {
  const ConvolutionGeometry own = IntegerGeometryOf(query);
  const Tensor& filters = *query.inputs[kRight].constant;
  const Tensor& zeros = *query.inputs[kRightZero].constant;
  std::string format = "filters";
  if (own.groups != g.groups) {
    absl::StrAppend(&format, " in ", own.groups, " ",
                    absl::string_view(zeros.data<char>(), zeros.size()));
  }
  std::vector<uint8_t> joined;
  return weights.PackConstant(filters, format, cache, [&](int64_t group) {
    const uint8_t* data =
        filters.data<uint8_t>() + group * (filters.size() / g.groups);
    if (own.groups != g.groups) {
      joined = JoinFilters(own, g, filters, zeros, group);
      data = joined.data();
    }
    return UnpackedMatrix{.data = data,
                          .depth = g.group_inputs,
                          .depth_stride = g.taps(),
                          .column_stride = weights.depth,
                          .taps = g.taps(),
                          .tap_stride = 1,
                          .is_unsigned = filters.dtype() == DType::kU8};
  });
}

// A part is one panel of one group.
class ByteDirect final : public BandKernel {
 public:
  ByteDirect(const KernelQuery& query, const ConvolutionGeometry& g,
             const PackedBytes& weights, Tensor packed)
      : g_(g),
        weights_(weights),
        packed_(std::move(packed)),
        stage_(query,
               {g.output_channels(), weights.depth, weights.left(),
                HasSymmetricWeights(query)},
               weights.ColumnSums(packed_.data())),
        im2col_(g, weights.left(), weights.staged_stride()),
        is_staged_(!g.is_pointwise() ||
                   !weights.ReadsInPlace(query.inputs[kLeft].dtype)) {
    const int64_t pitch = weights.staged_stride() * SizeOf(weights.left());
    limits_ = LimitsAround(
        g, RowsPerBlock(weights.panels.caches, pitch + g.group_outputs,
                        weights.matrix_bytes()));
    limits_.parts = g.groups * weights.panels.count;
    const int64_t pixels = limits_.rows * limits_.columns;
    staged_offset_ = stage_.scratch_bytes() +
                     RoundUp(pixels * int64_t{sizeof(int32_t)}, kAlignment);
    limits_.scratch_bytes = staged_offset_ + (is_staged_ ? pixels * pitch : 0);
  }

 private:
  int64_t FirstChannel(int64_t part) const {
    const int64_t count = weights_.panels.count;
    return part / count * g_.group_outputs +
           weights_.panels.Start(part % count);
  }

  PackedBytes::Left LeftFactor(const Band& band, int64_t group) const {
    const int64_t pixels = band.rows.size() * band.columns.size();
    auto* const row_sums =
        reinterpret_cast<int32_t*>(band.scratch + stage_.scratch_bytes());
    if (!is_staged_) {
      return {
          band.input.BytesAt(band.plane, band.rows.begin, band.columns.begin) +
              group * g_.group_inputs,
          band.input.pixel_stride, pixels, row_sums};
    }
    std::byte* staged = band.scratch + staged_offset_;
    im2col_.Fill(band, group, stage_.flip(),
                 *band.operands[kLeftZero].as<uint8_t>(), staged);
    return {staged, weights_.staged_stride(), pixels, row_sums};
  }

  void RunWithinLimits(const Band& band) const override {
    const IndexRange channels = {FirstChannel(band.parts.begin),
                                 FirstChannel(band.parts.end)};
    const OutputStage::Block block =
        stage_.Begin(band.operands, weights_.ColumnSums(packed_.data()),
                     channels, OutputOf(band), band.scratch);
    const int64_t count = weights_.panels.count;
    for (int64_t group = band.parts.begin / count;
         group * count < band.parts.end; ++group) {
      weights_.Multiply(LeftFactor(band, group), packed_.data(), group,
                        {std::max<int64_t>(0, band.parts.begin - group * count),
                         std::min(count, band.parts.end - group * count)},
                        group * g_.group_outputs, block);
    }
    FinishBand(stage_, band, channels);
  }

  ConvolutionGeometry g_;
  PackedBytes weights_;
  Tensor packed_;
  OutputStage stage_;
  Im2Col im2col_;
  bool is_staged_;
  // The scratch holds the stage's, the sums of rows, and then these rows.
  int64_t staged_offset_;
};

absl::StatusOr<KernelMatch> MatchByteDirect(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchIntegerBands(query));
  const ConvolutionGeometry g =
      JoinGroups(IntegerGeometryOf(query), query.target);
  const PackedBytes weights = PackedFilters(g, query.target);
  const int64_t pixels = g.batch * g.output_pixels();
  match.cost = static_cast<double>(g.groups) *
               (weights.panels.Cost(pixels, weights.depth) +
                kCyclesPerStagedRun * static_cast<double>(pixels) *
                    static_cast<double>(g.taps()));
  return match;
}

absl::StatusOr<std::unique_ptr<BandKernel>> PrepareByteDirect(
    const KernelQuery& query, WeightCache& cache) {
  const ConvolutionGeometry g =
      JoinGroups(IntegerGeometryOf(query), query.target);
  PackedBytes weights = PackedFilters(g, query.target);
  TARN_ASSIGN_OR_RETURN(Tensor packed,
                        PackByteFilters(query, g, weights, cache));
  return std::make_unique<ByteDirect>(query, g, weights, std::move(packed));
}

absl::StatusOr<KernelMatch> MatchBytePointwise(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchIntegerBands(query));
  const ConvolutionGeometry g = IntegerGeometryOf(query);
  if (!g.is_pointwise() || g.groups != 1) {
    return Decline("it is not 1x1 with one group, stride 1 and no padding");
  }
  match.cost = PackedFilters(g, query.target)
                   .panels.Cost(g.batch * g.output_pixels(), g.group_inputs);
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareBytePointwise(
    const KernelQuery& query, WeightCache& cache) {
  const ConvolutionGeometry g = IntegerGeometryOf(query);
  PackedBytes weights = PackedFilters(g, query.target);
  TARN_ASSIGN_OR_RETURN(Tensor packed,
                        PackByteFilters(query, g, weights, cache));
  return MakeRowProduct(query, 1, weights, std::move(packed));
}

constexpr BandForm kByteDirectBands = {MatchIntegerStage, PrepareByteDirect};

}  // namespace

constexpr KernelCandidate kBytePointwise = {
    "byte_pointwise", MatchBytePointwise, PrepareBytePointwise,
    &kByteDirectBands};
constexpr KernelCandidate kByteDirect = {"byte_direct", MatchByteDirect,
                                         PrepareBanded<PrepareByteDirect>,
                                         &kByteDirectBands};

}  // namespace tarn
