#include "ops/pooling/storage.h"

#include "engine/tensor/layout.h"

namespace tarn::pooling {
namespace {

bool IsPlanar(const Problem& problem, const Operand& operand) {
  return SameLayout(operand.dims, operand.strides,
                    problem.roles.PlanarStrides(operand.dims));
}

std::optional<int64_t> PixelPitch(const Problem& problem,
                                  const Operand& operand) {
  return RowPitch(operand.dims, operand.strides, problem.roles.channel_axis());
}

bool PrefersPixels(const Problem& problem, const Operand& x) {
  return !IsPlanar(problem, x) && PixelPitch(problem, x);
}

}  // namespace

KernelMatch MatchStorage(const Problem& problem, const KernelQuery& query,
                         double slowness) {
  const Operand& x = query.inputs[0];
  const auto layout_of = [&](const Operand& operand) -> OperandLayout {
    if (PrefersPixels(problem, x)) {
      return OperandLayout::Rows(operand, problem.roles.channel_axis());
    }
    return {.strides = problem.roles.PlanarStrides(operand.dims)};
  };
  KernelMatch match = {
      .inputs = {layout_of(x)},
      .cost = slowness * StreamCost(x.bytes() + query.outputs[0].bytes())};
  // An adaptive pool's size has gone into the output's shape.
  if (query.inputs.size() == 2) {
    match.inputs.push_back(OperandLayout::Any(query.inputs[1]));
  }
  for (const Operand& output : query.outputs) {
    match.outputs.push_back(layout_of(output));
  }
  return match;
}

Storage StorageOf(const Problem& problem, const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const Operand& y = query.outputs[0];
  if (IsPlanar(problem, x) && IsPlanar(problem, y)) {
    return {.groups = problem.planes()};
  }
  return {.groups = problem.batch,
          .channels = problem.channels,
          .input_pitch = PixelPitch(problem, x).value_or(problem.channels),
          .output_pitch = PixelPitch(problem, y).value_or(problem.channels)};
}

Storage ExpectedStorage(const Problem& problem, const KernelQuery& query) {
  if (!PrefersPixels(problem, query.inputs[0])) {
    return {.groups = problem.planes()};
  }
  return {problem.batch, problem.channels, problem.channels, problem.channels};
}

}  // namespace tarn::pooling
