#include "ops/attention/rotary.h"

#include <algorithm>

#include "engine/base/status.h"
#include "engine/compiler/hook_kernel.h"
#include "ops/attention/rows.h"
#include "ops/movement/strided.h"
#include "ops/simd/attention/rotate.h"

namespace tarn {
namespace {

void RotateNeighbours(const float* x, int64_t pairs, const float* cosines,
                      const float* sines, bool per_member, float* y) {
  for (int64_t i = 0; i < pairs; ++i) {
    const int64_t first = per_member ? 2 * i : i;
    const int64_t second = per_member ? first + 1 : i;
    y[2 * i] = x[2 * i] * cosines[first] - x[2 * i + 1] * sines[first];
    y[2 * i + 1] = x[2 * i + 1] * cosines[second] + x[2 * i] * sines[second];
  }
}

absl::StatusOr<KernelMatch> MatchRotary(const KernelQuery& query) {
  KernelMatch match = {.cost = StreamCost(2 * query.outputs[0].bytes())};
  for (const Operand& input : query.inputs)
    match.inputs.push_back(WithContiguousRows(input));
  const Dims& dims = query.outputs[0].dims;
  Dims order = AxisOrder(query.inputs[0].dims, match.inputs[0].strides);
  std::ranges::stable_partition(
      order, [&](int64_t axis) { return axis + 1 < std::ssize(dims); });
  match.outputs = {{StridesInOrder(dims, order)}};
  return match;
}

}  // namespace

absl::StatusOr<Inferred> Rotary::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("every input", input, {DType::kF32}));
    TARN_RETURN_IF_ERROR(CheckRank("every input", input, 1, kMaxRank));
  }
  const std::optional<Dims>& x = inputs[0].shape;
  const int64_t width = x ? x->back() : kOpenDim;
  const int64_t turned = features == 0 ? width : features;
  if (features < 0 || (!IsOpen(turned) && turned % 2 != 0) ||
      (!IsOpen(width) && turned > width)) {
    return Invalid("cannot turn ", turned, " features of each head of ",
                   ToString(inputs[0]), " in pairs");
  }
  if (const std::optional<Dims>& angles = inputs[1].shape; angles && x) {
    TARN_RETURN_IF_ERROR(CheckDims("the sines", inputs[2], *angles));
    const auto broadcasts = [](int64_t from, int64_t to) {
      return from == 1 || MayEqual(from, to);
    };
    if (angles->size() > x->size() ||
        !std::equal(angles->rbegin() + 1, angles->rend(), x->rbegin() + 1,
                    broadcasts) ||
        (!MayEqual(angles->back(), turned) && angles->back() != turned / 2)) {
      return Invalid("the cosines ", ToString(*angles), " do not suit ", turned,
                     " features of ", ToString(*x));
    }
  }
  return Inferred::From(inputs, {{DType::kF32, x}});
}

// Takes any strides but along the last axis, so it is the kernel as well.
absl::Status Rotary::ApplyOnPhysicalTensor(const RunArgs& args) const {
  constexpr int64_t kElementsPerTask = 8192;
  const TensorView& y = args.outputs[0];
  const int64_t width = y.dims.back();
  const int64_t pairs = (features == 0 ? width : features) / 2;
  const bool per_member = args.inputs[1].dims.back() != pairs;
  const auto spread = [&](int i) {
    return BroadcastStrides(args.inputs[i].dims, args.inputs[i].strides,
                            y.rank());
  };
  const Dims strides[] = {spread(0), spread(1), spread(2), y.strides};
  const auto rotate = [&](const float* x, const float* cosines,
                          const float* sines, float* to) {
    if (interleaved) {
      RotateNeighbours(x, pairs, cosines, sines, per_member, to);
    } else {
      const int64_t second = per_member ? pairs : 0;
      simd::RotateHalves(x, pairs, {cosines, cosines + second},
                         {sines, sines + second}, to);
    }
    std::copy(x + 2 * pairs, x + width, to + 2 * pairs);
  };
  // A run of rows lies along the last axis but one.
  const int inner = y.rank() - 2;
  const int64_t run = inner < 0 ? 1 : y.dims[inner];
  args.threads.ParallelForRanges(
      y.size() / width / run, CeilDiv(kElementsPerTask, width * run),
      [&](int64_t index, int64_t end, int) {
        for (; index < end; ++index) {
          float* at[] = {args.inputs[0].as<float>(), args.inputs[1].as<float>(),
                         args.inputs[2].as<float>(), y.as<float>()};
          int64_t rest = index;
          for (int axis = inner - 1; rest > 0; rest /= y.dims[axis--]) {
            for (int i = 0; i < 4; ++i)
              at[i] += rest % y.dims[axis] * strides[i][axis];
          }
          rotate(at[0], at[1], at[2], at[3]);
          for (int64_t row = 1; row < run; ++row) {
            for (int i = 0; i < 4; ++i) at[i] += strides[i][inner];
            rotate(at[0], at[1], at[2], at[3]);
          }
        }
      });
  return absl::OkStatus();
}

constexpr KernelCandidate kRotaryKernel = {.name = "rotary",
                                           .match = MatchRotary,
                                           .prepare = PrepareHook,
                                           .takes_any_bounds = true};

}  // namespace tarn
