#include "ops/transposed_convolution/phases.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "ops/convolution/convolution.h"
#include "ops/elementwise/elemwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/transposed_convolution/interleave.h"

namespace tarn {
namespace {

// Enough for a 64-fold enlargement of a picture. Each phase may cost a node.
constexpr int64_t kMaxPhases = 4096;
// Each tap costs an index.
constexpr int64_t kMaxTaps = int64_t{1} << 22;

// A convolution with fewer output channels leaves vector lanes idle.
constexpr int64_t kFewChannels = 16;

// Consecutive phases that read the same input pixels.
struct PhaseRun {
  bool ReadsLike(const PhaseRun& other) const {
    return window == other.window && offsets == other.offsets;
  }

  // Both are empty if no tap reaches these phases.
  Dims window;
  Dims offsets;  // From a phase's position to the first pixel that it reads.
  int64_t count = 1;
  // For each phase and position of `window`, an index into the whole filter.
  std::vector<int64_t> taps = {0};
};

// Along one axis, every so many-th tap reaches the same phase.
int64_t TapStep(const SpreadAxis& axis) {
  return axis.stride / std::gcd(axis.stride, axis.dilation);
}

// The taps that reach `phase`, in the order of the pixels that they read.
Dims TapsOf(const SpreadAxis& axis, int64_t phase) {
  const int64_t step = TapStep(axis);
  int64_t last = axis.window - 1;
  while ((phase + axis.pad_begin - last * axis.dilation) % axis.stride != 0) {
    if (--last < std::max<int64_t>(0, axis.window - step)) return {};
  }
  Dims taps;
  for (int64_t tap = last; tap >= 0; tap -= step) taps.push_back(tap);
  return taps;
}

// Phases count in row-major order, of which there are `count`.
PhaseRun DescribePhase(const Spread& spread, int64_t index, int64_t count) {
  PhaseRun run;
  for (const SpreadAxis& axis : spread.axes) {
    count /= axis.stride;
    const int64_t phase = index / count % axis.stride;
    const Dims taps = TapsOf(axis, phase);
    if (taps.empty()) return {.taps = {}};
    run.window.push_back(std::ssize(taps));
    run.offsets.push_back(
        (phase + axis.pad_begin - taps.front() * axis.dilation) / axis.stride);
    std::vector<int64_t> product;
    for (const int64_t outer : run.taps) {
      for (const int64_t tap : taps) {
        product.push_back(outer * axis.window + tap);
      }
    }
    run.taps = std::move(product);
  }
  return run;
}

std::vector<PhaseRun> FindRuns(const Spread& spread, bool may_merge) {
  int64_t count = 1;
  for (const SpreadAxis& axis : spread.axes) count *= axis.stride;
  std::vector<PhaseRun> runs;
  for (int64_t index = 0; index < count; ++index) {
    PhaseRun phase = DescribePhase(spread, index, count);
    if (may_merge && !runs.empty() && runs.back().ReadsLike(phase)) {
      PhaseRun& run = runs.back();
      ++run.count;
      run.taps.insert(run.taps.end(), phase.taps.begin(), phase.taps.end());
    } else {
      runs.push_back(std::move(phase));
    }
  }
  return runs;
}

// Every phase is made this much longer than the input.
int64_t Growth(const SpreadAxis& axis) {
  return CeilDiv(axis.surplus, axis.stride);
}

class PhaseBuilder {
 public:
  PhaseBuilder(const TransposedConvolution& op, const Spread& spread,
               GraphBuilder& builder, VarsView inputs)
      : spread_(spread),
        builder_(builder),
        groups_(op.groups),
        group_inputs_((*inputs[1]->desc.shape)[0] / groups_),
        channels_((*inputs[1]->desc.shape)[1] * groups_),
        x_(inputs[0]),
        filters_(Reshaped(inputs[1],
                          {groups_, group_inputs_, channels_ / groups_, -1})),
        bias_(op.bias ? inputs[2] : nullptr) {}

  Var* Build(const PhaseRun& run) {
    return run.taps.empty() ? Unreached(run) : Convolve(run);
  }

 private:
  Var* Reshaped(Var* x, DimsView dims) {
    return builder_.Apply(Reshape{}, {x, builder_.Ints(dims)});
  }

  Var* Weights(const PhaseRun& run) {
    Var* taps = builder_.Constant(
        Tensor::Of<int64_t>({run.count, ElementCount(run.window)}, run.taps));
    // From [group, input, output, phase, tap].
    Var* ordered =
        builder_.Apply(Transpose{.perm = {0, 3, 2, 1, 4}},
                       {builder_.Apply(Gather{.axis = 3}, {filters_, taps})});
    Dims dims = {run.count * channels_, group_inputs_};
    dims.insert(dims.end(), run.window.begin(), run.window.end());
    return Reshaped(ordered, dims);
  }

  Var* Bias(const PhaseRun& run) {
    if (run.count == 1) return bias_;
    return builder_.Apply(Concat{}, Vars(run.count, bias_));
  }

  Var* Convolve(const PhaseRun& run) {
    const size_t rank = spread_.axes.size();
    Convolution convolution{.pads = Dims(2 * rank),
                            .groups = groups_,
                            .epilogue = {.bias = bias_ != nullptr}};
    // A pad that would be negative is cut off the result instead.
    Dims starts(2 + rank, 0);
    Dims ends(2 + rank, INT64_MAX);
    bool cuts = false;
    for (size_t i = 0; i < rank; ++i) {
      const SpreadAxis& axis = spread_.axes[i];
      const int64_t dilation =
          run.window[i] == 1 ? 1 : TapStep(axis) * axis.dilation / axis.stride;
      const int64_t begin = -run.offsets[i];
      const int64_t end = Growth(axis) + (run.window[i] - 1) * dilation - begin;
      convolution.dilations.push_back(dilation);
      convolution.pads[i] = std::max<int64_t>(begin, 0);
      convolution.pads[rank + i] = std::max<int64_t>(end, 0);
      if (begin < 0) starts[2 + i] = -begin;
      if (end < 0) ends[2 + i] = end;
      cuts |= begin < 0 || end < 0;
    }
    Vars inputs = {x_, Weights(run)};
    if (bias_ != nullptr) inputs.push_back(Bias(run));
    Var* y = builder_.Apply(convolution, inputs);
    if (!cuts) return y;
    return builder_.Apply(Slice{},
                          {y, builder_.Ints(starts), builder_.Ints(ends)});
  }

  // Phases that hold the bias alone.
  Var* Unreached(const PhaseRun& run) {
    Dims growth = {0, (run.count * channels_) - (groups_ * group_inputs_)};
    Dims column = {-1};
    for (const SpreadAxis& axis : spread_.axes) {
      growth.push_back(Growth(axis));
      column.push_back(1);
    }
    Var* shape =
        builder_.Apply(Elemwise{.mode = Elemwise::Mode::kAdd},
                       {builder_.Apply(Shape{}, {x_}), builder_.Ints(growth)});
    Var* value = bias_ == nullptr ? builder_.Scalar(x_->desc.dtype, 0)
                                  : Reshaped(Bias(run), column);
    return builder_.Apply(Expand{}, {value, shape});
  }

  const Spread& spread_;
  GraphBuilder& builder_;
  int64_t groups_;
  int64_t group_inputs_;
  int64_t channels_;  // Of the output.
  Var* x_;
  Var* filters_;  // [group, input, output, tap].
  Var* bias_;     // May be null.
};

Var* ConvolveAndInterleave(const TransposedConvolution& op,
                           const Spread& spread, GraphBuilder& builder,
                           VarsView inputs) {
  PhaseBuilder phases(op, spread, builder, inputs);
  Vars parts;
  // A grouped convolution would order its channels by group, not by phase.
  for (const PhaseRun& run : FindRuns(spread, /*may_merge=*/op.groups == 1)) {
    parts.push_back(phases.Build(run));
  }
  Var* stacked =
      parts.size() == 1 ? parts[0] : builder.Apply(Concat{.axis = 1}, parts);

  Interleave interleave;
  for (const SpreadAxis& axis : spread.axes) {
    interleave.strides.push_back(axis.stride);
    interleave.crops.push_back(Growth(axis) * axis.stride - axis.surplus);
  }
  if (ElementCount(interleave.strides) == 1) return stacked;
  return builder.Apply(interleave, {stacked});
}

}  // namespace

bool CanSplitIntoPhases(const Spread& spread) {
  int64_t phases = 1;
  int64_t taps = 1;
  for (const SpreadAxis& axis : spread.axes) {
    phases *= axis.stride;
    taps *= axis.window;
    if (!spread.is_resolved || phases > kMaxPhases || taps > kMaxTaps) {
      return false;
    }
  }
  return true;
}

Var* ConvolvePhases(const TransposedConvolution& op, const Spread& spread,
                    GraphBuilder& builder, VarsView inputs) {
  if (op.groups > 1 || (*inputs[1]->desc.shape)[1] >= kFewChannels) {
    return ConvolveAndInterleave(op, spread, builder, inputs);
  }
  // A pad that is no multiple of the stride splits the runs. Wider runs are
  // worth computing a margin and cutting it off.
  Spread whole = spread;
  Dims margins = {0, 0};
  for (SpreadAxis& axis : whole.axes) {
    margins.push_back(axis.pad_begin % axis.stride);
    axis.pad_begin -= margins.back();
    axis.surplus += margins.back();
  }
  if (FindRuns(whole, /*may_merge=*/true).size() >=
      FindRuns(spread, /*may_merge=*/true).size()) {
    return ConvolveAndInterleave(op, spread, builder, inputs);
  }
  return builder.Apply(
      Slice{},
      {ConvolveAndInterleave(op, whole, builder, inputs), builder.Ints(margins),
       builder.Ints(Dims(margins.size(), INT64_MAX))});
}

}  // namespace tarn
