#include "ops/normalization/group_norm.h"

#include <cmath>

#include "engine/base/status.h"
#include "ops/elementwise/elemwise.h"
#include "ops/reduction/lines.h"
#include "ops/simd/normalization/standardize.h"

namespace tarn {
namespace {

// Two numbers for each channel of each sample: first its moments, then what to
// multiply it by and what to add.
struct ChannelTable {
  float* offsets;
  float* factors;
};

// Turns the moments of a group's `size` channels into their factors and
// offsets.
void SolveGroup(const ChannelTable& table, int64_t size, const float* scale,
                const float* bias, float epsilon) {
  const auto count = static_cast<double>(size);
  double mean = 0;
  for (int64_t c = 0; c < size; ++c) mean += table.offsets[c] / count;
  // The variance within the channels, and that between them.
  double variance = 0;
  for (int64_t c = 0; c < size; ++c) {
    const double distance = table.offsets[c] - mean;
    variance += (table.factors[c] + distance * distance) / count;
  }
  const double inverse_deviation = 1 / std::sqrt(variance + epsilon);
  for (int64_t c = 0; c < size; ++c) {
    table.factors[c] = static_cast<float>(scale[c] * inverse_deviation);
    table.offsets[c] = static_cast<float>(bias[c] - mean * table.factors[c]);
  }
}

}  // namespace

absl::StatusOr<Inferred> GroupNorm::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("each input", input, {DType::kF32}));
  }
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckRank("the input", x, 2, kMaxRank));
  const int64_t channels = x.shape ? (*x.shape)[1] : kOpenDim;
  TARN_RETURN_IF_ERROR(CheckDims("the scale", inputs[1], {channels}));
  TARN_RETURN_IF_ERROR(CheckDims("the bias", inputs[2], {channels}));
  if (groups < 0 ||
      (groups > 0 && !IsOpen(channels) && channels % groups != 0)) {
    return Invalid("the channels of ", ToString(x), " do not form ", groups,
                   " equal groups");
  }
  Inferred inferred = Inferred::From(inputs, {{x.dtype, x.shape}});
  if (inferred.validated && ElementCount(*x.shape) > 0) {
    inferred.scratch_size.shared =
        2 * (*x.shape)[0] * channels * SizeOf(DType::kF32);
  }
  return inferred;
}

// Takes a plain or a dense channels-last input, and any layout of the output.
absl::Status GroupNorm::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const int64_t channels = x.dims[1];
  // In either layout, line n * channels + c holds channel c of sample n.
  const Lines lines = Lines::Along(x, 2, x.rank() - 1);
  auto* scratch = args.SharedScratch<float>();
  const ChannelTable table = {scratch, scratch + lines.count()};
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    simd::Moments({count, lines.length, lines.inner},
                  x.as<float>() + lines.Start(first), table.offsets + first,
                  table.factors + first);
  });

  const int64_t size = groups == kOnePerChannel ? 1 : channels / groups;
  for (int64_t line = 0; line < lines.count(); line += size) {
    SolveGroup({table.offsets + line, table.factors + line}, size,
               args.inputs[1].as<float>() + line % channels,
               args.inputs[2].as<float>() + line % channels, epsilon);
  }

  Dims table_dims(x.rank(), 1);
  table_dims[0] = x.dims[0];
  table_dims[1] = channels;
  const TensorView operands[] = {
      x, TensorView::Plain(x.dtype, table_dims, table.factors),
      TensorView::Plain(x.dtype, table_dims, table.offsets)};
  return Elemwise{.mode = Elemwise::Mode::kMulAdd, .activation = activation}
      .ApplyOnPhysicalTensor({operands, args.outputs, args.threads});
}

}  // namespace tarn
