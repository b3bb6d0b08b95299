#include "ops/rewrites/quantized/dequantized_factor.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/eager.h"
#include "ops/indexing/gather.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/quantization/byte_functions.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/quantized/conversions.h"

namespace tarn {
namespace {

// Bounds the work of following a parameter through rearrangements.
constexpr int64_t kMaxRearrangedElements = int64_t{1} << 26;
constexpr size_t kMaxRearrangements = 8;

bool IsDequantizedBytes(const Var* var) {
  return ProducedBy<Dequantize>(var) != nullptr &&
         IsByte(var->producer->inputs[0]->desc.dtype);
}

bool IsKnownRearrangement(const Node* node) {
  constexpr absl::string_view kNames[] = {Gather::kName, Reshape::kName,
                                          Squeeze::kName, Transpose::kName,
                                          Unsqueeze::kName};
  return node != nullptr && node->validated &&
         std::ranges::count(kNames, node->op.name()) > 0 &&
         ElementCount(*node->inputs[0]->desc.shape) <= kMaxRearrangedElements &&
         ElementCount(*node->outputs[0]->desc.shape) <=
             kMaxRearrangedElements &&
         std::all_of(node->inputs.begin() + 1, node->inputs.end(),
                     [](const Var* input) { return !!input->desc.value; });
}

// A vector along `axis` of a tensor of shape `dims`, once for each element, and
// after the tensor's rearrangements.
absl::StatusOr<Tensor> FollowElements(const Tensor& parameter, DimsView dims,
                                      int axis,
                                      absl::Span<const Node* const> moves) {
  Dims spread(dims.size(), 1);
  spread[axis] = dims[axis];
  TARN_ASSIGN_OR_RETURN(const Tensor column, parameter.Reshaped(spread));
  TARN_ASSIGN_OR_RETURN(const Tensor shape,
                        Tensor::Of<int64_t>({std::ssize(dims)}, dims));
  TARN_ASSIGN_OR_RETURN(std::vector<Tensor> values,
                        ApplyHook(Expand{}, {column, shape}));
  for (const Node* move : moves) {
    for (size_t i = 1; i < move->inputs.size(); ++i) {
      values.push_back(*move->inputs[i]->desc.value);
    }
    TARN_ASSIGN_OR_RETURN(values, ApplyHook(move->op, values));
  }
  return values.front();
}

// The vector along `axis`, if `each` varies along no other.
std::optional<Tensor> OnlyAlong(const Tensor& each, int axis) {
  const int64_t size = SizeOf(each.dtype());
  const int64_t channels = each.dims()[axis];
  const int64_t run =
      ElementCount(DimsView(each.dims()).subspan(axis + 1)) * size;
  if (each.size() == 0) return std::nullopt;
  std::vector<std::byte> firsts(channels * size);
  for (int64_t i = 0; i * run < each.bytes(); ++i) {
    const std::byte* at = each.data() + i * run;
    std::byte* first = firsts.data() + i % channels * size;
    if (i < channels) std::memcpy(first, at, size);
    if (std::memcmp(first, at, size) != 0 ||
        std::memcmp(at, at + size, run - size) != 0) {
      return std::nullopt;
    }
  }
  absl::StatusOr<Tensor> vector =
      Tensor::Copy(each.dtype(), {channels}, firsts.data(), channels * size);
  return vector.ok() ? std::optional(*vector) : std::nullopt;
}

// Null unless the parameter of `source` varies only along `channel_axis`.
Var* PerChannel(const Node& source, Var* parameter,
                absl::Span<const Node* const> moves, int channel_axis,
                GraphBuilder& builder) {
  if (HasOneElement(parameter)) return Flattened(parameter, builder);
  const Dequantize& op = *source.op.As<Dequantize>();
  if (op.block_size != 0 || !source.validated) return nullptr;
  const Dims& dims = *source.inputs[0]->desc.shape;
  const int axis = FromFront(op.axis, std::ssize(dims));
  if (moves.empty()) return axis == channel_axis ? parameter : nullptr;
  if (!parameter->desc.value) return nullptr;
  const absl::StatusOr<Tensor> each =
      FollowElements(*parameter->desc.value, dims, axis, moves);
  const std::optional<Tensor> vector =
      each.ok() ? OnlyAlong(*each, channel_axis) : std::nullopt;
  return vector ? builder.Constant(*vector) : nullptr;
}

}  // namespace

std::optional<DequantizedFactor> DequantizedFactor::OfActivations(
    Var* var, GraphBuilder& builder) {
  if (!IsDequantizedBytes(var)) return std::nullopt;
  const Vars& inputs = var->producer->inputs;
  if (!HasOneElement(inputs[1]) || !HasOneElement(inputs[2]))
    return std::nullopt;
  return DequantizedFactor{inputs[0], Flattened(inputs[1], builder),
                           Flattened(inputs[2], builder)};
}

std::optional<DequantizedFactor> DequantizedFactor::OfRows(const Var* var) {
  if (!IsDequantizedBytes(var) || !var->producer->validated ||
      *ProducedBy<Dequantize>(var) != Dequantize{.axis = 0} ||
      var->desc.shape->size() != 2) {
    return std::nullopt;
  }
  const Vars& inputs = var->producer->inputs;
  return DequantizedFactor{inputs[0], inputs[1], inputs[2]};
}

std::optional<DequantizedFactor> DequantizedFactor::OfWeights(
    Var* var, int channel_axis, GraphBuilder& builder) {
  std::vector<const Node*> moves;
  while (moves.size() < kMaxRearrangements &&
         IsKnownRearrangement(var->producer)) {
    moves.insert(moves.begin(), var->producer);
    var = var->producer->inputs[0];
  }
  if (!IsDequantizedBytes(var)) return std::nullopt;
  const Node& source = *var->producer;
  DequantizedFactor factor = {
      source.inputs[0],
      PerChannel(source, source.inputs[1], moves, channel_axis, builder),
      PerChannel(source, source.inputs[2], moves, channel_axis, builder)};
  if (factor.scale == nullptr || factor.zero_point == nullptr)
    return std::nullopt;
  for (const Node* move : moves) {
    Vars inputs = move->inputs;
    inputs[0] = factor.bytes;
    factor.bytes = builder.Apply(move->op, inputs);
  }
  return factor;
}

}  // namespace tarn
