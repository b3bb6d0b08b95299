#include "ops/elementwise/walk.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "absl/container/inlined_vector.h"
#include "engine/tensor/layout.h"
#include "ops/movement/strided.h"
#include "ops/simd/elementwise/map.h"

namespace tarn {
namespace {

// A few microseconds' work: about what it takes to hand it to another thread.
constexpr int64_t kElementsPerTask = 8192;

// The inputs, then the output.
constexpr int kOperands = ElementBlock::kMaxInputs + 1;
constexpr int kOutput = kOperands - 1;

struct Axis {
  int64_t size = 1;
  std::array<int64_t, kOperands> strides = {};
};
using Axes = absl::InlinedVector<Axis, kMaxRank>;

// At least two axes, from the innermost out. Neighbours that every operand
// runs through evenly are one.
Axes MergeAxes(const RunArgs& args) {
  const TensorView& output = args.outputs[0];
  std::array<Dims, ElementBlock::kMaxInputs> strides;
  for (size_t i = 0; i < args.inputs.size(); ++i) {
    const TensorView& input = args.inputs[i];
    strides[i] = BroadcastStrides(input.dims, input.strides, output.rank());
  }
  Axes axes;
  const Dims order = AxisOrder(output.dims, output.strides);
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    Axis axis{.size = output.dims[*index]};
    if (axis.size == 1) continue;
    axis.strides[kOutput] = output.strides[*index];
    for (size_t i = 0; i < args.inputs.size(); ++i) {
      axis.strides[i] = strides[i][*index];
    }
    bool continues = !axes.empty();
    for (int i = 0; continues && i < kOperands; ++i) {
      continues = axis.strides[i] == axes.back().strides[i] * axes.back().size;
    }
    if (continues) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.emplace_back().strides[kOutput] = 1;
  return axes;
}

// The largest block that starts at element `begin` and stays below `end`.
ElementBlock BlockAt(const RunArgs& args, const Axes& axes, int64_t begin,
                     int64_t end) {
  std::array<int64_t, kOperands> offsets = {};
  int64_t rest = begin;
  for (const Axis& axis : axes) {
    const int64_t index = rest % axis.size;
    rest /= axis.size;
    for (int i = 0; i < kOperands; ++i) offsets[i] += index * axis.strides[i];
  }
  const auto place = [&](const TensorView& view, int i) {
    return ElementBlock::Operand{
        .data = view.as<std::byte>() + offsets[i] * SizeOf(view.dtype),
        .step = axes[0].strides[i],
        .pitch = axes[1].strides[i]};
  };

  ElementBlock block;
  const int64_t width = axes[0].size;
  block.columns = std::min(width - begin % width, end - begin);
  block.rows = block.columns < width
                   ? 1
                   : std::min(axes[1].size - begin / width % axes[1].size,
                              (end - begin) / width);
  for (int i = 0; i < std::ssize(args.inputs); ++i) {
    block.inputs[i] = place(args.inputs[i], i);
  }
  block.output = place(args.outputs[0], kOutput);
  return block;
}

}  // namespace

void ForEachBlock(const RunArgs& args,
                  absl::FunctionRef<void(const ElementBlock&)> body) {
  const Axes axes = MergeAxes(args);
  args.threads.ParallelForRanges(
      args.outputs[0].size(), kElementsPerTask,
      [&](int64_t begin, int64_t end, int /*worker*/) {
        while (begin < end) {
          const ElementBlock block = BlockAt(args, axes, begin, end);
          body(block);
          begin += block.rows * block.columns;
        }
      });
}

void ForEachBlockOfRuns(const RunArgs& args,
                        absl::FunctionRef<void(const ElementBlock&)> body) {
  ForEachBlock(args, [&](const ElementBlock& block) {
    if (simd::HasVectorSteps(block)) return body(block);
    for (int64_t row = 0; row < block.rows; ++row) {
      const auto upright = [row](const ElementBlock::Operand& operand,
                                 const TensorView& of) {
        return ElementBlock::Operand{static_cast<std::byte*>(operand.data) +
                                         row * operand.pitch * SizeOf(of.dtype),
                                     1, operand.step};
      };
      ElementBlock column = {.rows = block.columns,
                             .columns = 1,
                             .output = upright(block.output, args.outputs[0])};
      for (size_t i = 0; i < args.inputs.size(); ++i) {
        column.inputs[i] = upright(block.inputs[i], args.inputs[i]);
      }
      body(column);
    }
  });
}

}  // namespace tarn
