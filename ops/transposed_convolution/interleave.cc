#include "ops/transposed_convolution/interleave.h"

#include <memory>
#include <optional>

#include "engine/base/status.h"
#include "engine/compiler/hook_kernel.h"
#include "ops/movement/copy.h"

namespace tarn {
namespace {

// Copies one box of pixels that all keep the same phases: along the axes in the
// bit set `at_end` the last pixel, along the others those that are not cropped.
void CopyBox(const Interleave& op, unsigned at_end, const RunArgs& args) {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  // Both are seen as [N, M, pixel, phase, pixel, phase...].
  Dims dims = {y.dims[0], y.dims[1]};
  Dims from = {x.strides[0], x.strides[1]};
  Dims to = {y.strides[0], y.strides[1]};
  int64_t from_offset = 0;
  int64_t to_offset = 0;
  int64_t phase_channels = x.dims[1];
  for (size_t i = 0; i < op.strides.size(); ++i) {
    const int64_t stride = op.strides[i];
    const int64_t whole = y.dims[2 + i] / stride;
    if ((at_end >> i) % 2 == 1) {
      dims.insert(dims.end(), {1, y.dims[2 + i] % stride});
      from_offset += whole * x.strides[2 + i];
      to_offset += whole * stride * y.strides[2 + i];
    } else {
      dims.insert(dims.end(), {whole, stride});
    }
    phase_channels /= stride;
    from.insert(from.end(), {x.strides[2 + i], phase_channels * x.strides[1]});
    to.insert(to.end(), {stride * y.strides[2 + i], y.strides[2 + i]});
  }
  if (ElementCount(dims) == 0) return;
  const int64_t width = SizeOf(x.dtype);
  CopyTensor({x.dtype, dims, from, x.as<std::byte>() + from_offset * width},
             {y.dtype, dims, to, y.as<std::byte>() + to_offset * width},
             args.threads);
}

// In a dense channels-last sequence, the phases are already in their places.
absl::StatusOr<KernelMatch> MatchView(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  if (x.rank() != 3 ||
      !SameLayout(x.dims, x.strides, ChannelsLastStrides(x.dims))) {
    return Decline("the input is not a dense channels-last sequence");
  }
  if (query.is_bounded && query.op.As<Interleave>()->crops[0] != 0) {
    return Decline("a cropped view is not dense");
  }
  return KernelMatch{
      .inputs = {{x.strides}},
      .outputs = {{{x.dims[1] * x.dims[2], 1, query.outputs[0].dims[1]}}},
      .view_offsets = {0}};
}

absl::StatusOr<KernelMatch> MatchCopy(const KernelQuery& query) {
  const Operand& y = query.outputs[0];
  return KernelMatch{.inputs = {OperandLayout::Any(query.inputs[0])},
                     .outputs = {OperandLayout::Rows(y, 1)},
                     .cost = StreamCost(2 * y.bytes())};
}

}  // namespace

void Interleave::Fields(FieldVisitor& visit) {
  visit("strides", strides);
  visit("crops", crops);
}

absl::StatusOr<Inferred> Interleave::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  if (strides.empty() || strides.size() > 3 || crops.size() != strides.size()) {
    return Invalid("strides ", ToString(strides), " and crops ",
                   ToString(crops), " must both have one, two or three values");
  }
  const int rank = 2 + static_cast<int>(strides.size());
  TARN_RETURN_IF_ERROR(CheckRank("the input", inputs[0], rank, rank));
  const Dims input = inputs[0].shape.value_or(Dims(rank, kOpenDim));
  Dims dims(rank, kOpenDim);
  dims[0] = input[0];
  if (!IsOpen(input[1])) dims[1] = input[1];
  for (size_t i = 0; i < strides.size(); ++i) {
    if (crops[i] < 0 || crops[i] >= strides[i]) {
      return Invalid("crops ", ToString(crops),
                     " must be at least 0 and less than strides ",
                     ToString(strides));
    }
    if (!IsOpen(dims[1])) {
      if (dims[1] % strides[i] != 0) {
        return Invalid("the channels of input ", ToString(input),
                       " do not divide into ", ToString(strides), " phases");
      }
      dims[1] /= strides[i];
    }
    if (IsOpen(input[2 + i])) continue;
    const std::optional<int64_t> size =
        (Checked(input[2 + i]) * strides[i] - crops[i]).value();
    if (!size || *size < 1) {
      return Invalid("input ", ToString(input), " is too ",
                     size ? "small" : "large", " for strides ",
                     ToString(strides), " and crops ", ToString(crops));
    }
    dims[2 + i] = *size;
  }
  return Inferred::From(inputs, {{inputs[0].dtype, dims}});
}

absl::Status Interleave::ApplyOnPhysicalTensor(const RunArgs& args) const {
  for (unsigned at_end = 0; at_end < 1U << strides.size(); ++at_end) {
    CopyBox(*this, at_end, args);
  }
  return absl::OkStatus();
}

constexpr KernelCandidate kInterleaveView = {
    .name = "view", .match = MatchView, .takes_bounded = true};
constexpr KernelCandidate kInterleaveCopy = {"interleave", MatchCopy,
                                             PrepareHook};

}  // namespace tarn
