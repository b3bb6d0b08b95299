#include <algorithm>

#include "ops/convolution/convolution.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/rewrites/constants.h"
#include "ops/rewrites/linear/rewrites.h"
#include "ops/transposed_convolution/interleave.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;

bool FitsAnEpilogue(const Elemwise& op) {
  return ToActivation(op) || op.mode == Mode::kAdd || op.mode == Mode::kMul ||
         op.mode == Mode::kMulAdd;
}

// The results of the convolutions that `stacked` consists of, if each can take
// on more work.
Vars OpenConvolutions(Var* stacked, int64_t channels) {
  const Concat* concat = ProducedBy<Concat>(stacked);
  Vars parts = concat != nullptr && concat->axis == 1
                   ? stacked->producer->inputs
                   : Vars{stacked};
  const auto is_open = [&](const Var* part) {
    const Convolution* convolution = ProducedBy<Convolution>(part);
    return convolution != nullptr && !convolution->epilogue.activates() &&
           part->has_one_use() && (*part->desc.shape)[1] % channels == 0;
  };
  if (!stacked->has_one_use() || !std::ranges::all_of(parts, is_open)) {
    return {};
  }
  return parts;
}

// A per-channel constant, once for each phase of `part`.
Var* Repeated(Var* constant, const Var* part, GraphBuilder& builder) {
  const Dims& dims = *part->desc.shape;
  const int64_t size = constant->desc.value->size();
  if (size == 1 || size == dims[1]) return constant;
  return builder.Apply(Concat{.axis = 1 - std::ssize(dims)},
                       Vars(dims[1] / size, constant));
}

Vars Hoist(const Node& node, GraphBuilder& builder) {
  const Elemwise* op = node.op.As<Elemwise>();
  if (op == nullptr || !FitsAnEpilogue(*op)) return {};
  const auto found = std::ranges::find_if(
      node.inputs, [](const Var* var) { return !var->is_constant(); });
  if (found == node.inputs.end()) return {};
  const Var* y = *found;
  const Interleave* interleave = ProducedBy<Interleave>(y);
  if (interleave == nullptr || !y->has_one_use()) return {};
  const Dims& dims = *y->desc.shape;
  if (dims != *node.outputs[0]->desc.shape || dims[1] == 0) return {};
  for (const Var* input : node.inputs) {
    if (input != y && !IsPerChannel(input, dims, /*channel_axis=*/1)) return {};
  }
  Vars parts = OpenConvolutions(y->producer->inputs[0], dims[1]);
  if (parts.empty()) return {};

  for (Var*& part : parts) {
    Vars inputs;
    for (Var* input : node.inputs) {
      inputs.push_back(input == y ? part : Repeated(input, part, builder));
    }
    part = builder.Apply(*op, inputs);
  }
  Var* stacked =
      parts.size() == 1 ? parts[0] : builder.Apply(Concat{.axis = 1}, parts);
  return {builder.Apply(*interleave, {stacked})};
}

}  // namespace

constexpr Rewrite kHoistIntoPhases = {"hoist_into_phases", Stage::kFuse, Hoist};

}  // namespace tarn
