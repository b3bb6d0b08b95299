#include <algorithm>
#include <optional>
#include <vector>

#include "ops/convolution/convolution.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/rewrites/constants.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"
#include "ops/transposed_convolution/interleave.h"

namespace tarn {
namespace {

// The results of the convolutions that `stacked` consists of, if nothing else
// reads them.
Vars PhasesOf(Var* stacked, int64_t channels) {
  const Concat* concat = ProducedBy<Concat>(stacked);
  Vars parts = concat != nullptr && concat->axis == 1
                   ? stacked->producer->inputs
                   : Vars{stacked};
  const auto is_phase = [&](const Var* part) {
    return ProducedBy<Convolution>(part) != nullptr && part->has_one_use() &&
           (*part->desc.shape)[1] % channels == 0;
  };
  if (!stacked->has_one_use() || !std::ranges::all_of(parts, is_phase)) {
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

Vars HoistIntoPhases(const Node& node, Rewriter& builder) {
  const Elemwise* op = node.op.As<Elemwise>();
  if (op == nullptr) return {};
  const auto found = std::ranges::find_if(
      node.inputs, [](const Var* var) { return !var->is_constant(); });
  if (found == node.inputs.end()) return {};
  const Var* y = *found;
  const Interleave* interleave = ProducedBy<Interleave>(y);
  if (interleave == nullptr || !y->has_one_use()) return {};
  const Dims& dims = *y->desc.shape;
  if (dims != *node.outputs[0]->desc.shape || dims[1] <= 0) return {};
  for (const Var* input : node.inputs) {
    if (input != y && !IsPerChannel(input, dims, /*channel_axis=*/1)) return {};
  }
  Vars parts = PhasesOf(y->producer->inputs[0], dims[1]);
  if (parts.empty()) return {};

  const auto side = static_cast<int>(found - node.inputs.begin());
  std::vector<Product> products;
  for (Var* part : parts) {
    Vars operands;
    for (Var* input : node.inputs) {
      operands.push_back(input == y ? part : Repeated(input, part, builder));
    }
    std::optional<Product> product = Product::Making(part);
    if (!product ||
        !(product->TakeActivation(*op) ||
          product->TakeSlopes(*op, operands, builder) ||
          product->TakeChannelAffine(*op, operands, side, builder))) {
      return {};
    }
    products.push_back(*product);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = products[i].Build(builder);
  }
  Var* stacked =
      parts.size() == 1 ? parts[0] : builder.Apply(Concat{.axis = 1}, parts);
  return {builder.Apply(*interleave, {stacked})};
}

}  // namespace

constexpr Rewrite kHoistIntoPhases = {"hoist_into_phases", Stage::kFuse,
                                      HoistIntoPhases,
                                      /*takes_open_sizes=*/true};

}  // namespace tarn
