#include "api/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "api/round_weights.h"
#include "engine/base/arithmetic.h"
#include "engine/base/checksum.h"
#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "engine/graph/eager.h"
#include "engine/graph/variable.h"
#include "ops/convolution/convolution.h"
#include "ops/elementwise/cast.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/unpack.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

constexpr float kLargestF16 = 65504;
constexpr float kSmallestNormalF16 = 0x1p-14F;
constexpr float kLargestCountedF16 = 2048;  // Past it, integers are skipped.

// Biases and the statistics of norms are a small part of a file, and a large
// part of its precision.
bool IsWeight(const Tensor& value) {
  return value.dtype() == DType::kF32 && value.size() > kMaxCarriedElements &&
         std::ranges::count_if(value.dims(),
                               [](int64_t dim) { return dim > 1; }) >= 2;
}

// Whether f16 keeps each element to 2^-11 of the largest, and a table of
// positions exactly.
bool SurvivesNarrowing(const Tensor& aligned) {
  float largest = 0;
  bool all_integers = true;
  for (const float x :
       absl::MakeConstSpan(aligned.data<float>(), aligned.size())) {
    if (!std::isfinite(x)) continue;
    largest = std::max(largest, std::abs(x));
    all_integers = all_integers && x == std::trunc(x);
  }
  if (all_integers) return largest <= kLargestCountedF16;
  return largest >= kSmallestNormalF16 && largest <= kLargestF16;
}

// Nothing if it should stay as it is.
absl::StatusOr<std::optional<Tensor>> Narrow(const Tensor& value) {
  if (!IsWeight(value)) return std::nullopt;
  TARN_ASSIGN_OR_RETURN(const Tensor wide, value.Aligned());
  if (!SurvivesNarrowing(wide)) return std::nullopt;
  TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> narrow,
                        ApplyHook(Cast{DType::kF16}, {wide}));
  return narrow.front();
}

// How the operators that read a tensor of weights would have it rounded.
enum class Role : uint8_t {
  kNone,
  kRows,     // A matrix whose rows are summed over, or looked up.
  kColumns,  // One whose columns are.
  kFilters,
};

// Whether another table of the same shape is read at the same indices, as the
// cosines and sines of a rotary embedding are. Every layer would feel their
// rounding.
bool IsOneOfAPair(const Node& lookup) {
  const Var* table = lookup.inputs[0];
  return std::ranges::any_of(lookup.inputs[1]->uses, [&](const Use& use) {
    const Var* other = use.node->inputs[0];
    return use.node->op == lookup.op && other != table &&
           other->desc.shape == table->desc.shape;
  });
}

Role RoleOf(const Var* weights, int depth = 0) {
  const Dims& dims = *weights->desc.shape;
  std::optional<Role> common;
  for (const auto& [node, operand] : weights->uses) {
    Role role = Role::kNone;
    const auto* product = node->op.As<MatMul>();
    const auto* swap = node->op.As<Transpose>();
    if (node->op.As<Convolution>() != nullptr && operand == 1) {
      role = Role::kFilters;
    } else if (dims.size() != 2) {
      return Role::kNone;
    } else if (product != nullptr && operand == 1) {
      role = product->transpose_b ? Role::kRows : Role::kColumns;
    } else if (node->op == Op(Gather{}) && operand == 0 &&
               !IsOneOfAPair(*node)) {
      role = Role::kRows;
    } else if (swap != nullptr && swap->perm != Dims{0, 1} && depth == 0) {
      role = RoleOf(node->outputs[0], 1);
      if (role != Role::kNone)
        role = role == Role::kRows ? Role::kColumns : Role::kRows;
    }
    if (common.value_or(role) != role) return Role::kNone;
    common = role;
  }
  return weights->is_output() ? Role::kNone : common.value_or(Role::kNone);
}

// The shapes, as rows, of the tall matrices that are both looked up and
// multiplied by, whether or not the file has them twice. Such a vocabulary
// loses more in 4 bits than all of a language model's layers do.
std::set<Dims> VocabulariesOf(const Graph& graph) {
  constexpr int64_t kLeastRowsPerColumn = 8;
  std::set<Dims> tables;
  std::set<Dims> vocabularies;
  for (const Node& node : graph.nodes()) {
    if (node.op == Op(Gather{}) && node.inputs[0]->desc.is_static())
      tables.insert(*node.inputs[0]->desc.shape);
    const auto* product = node.op.As<MatMul>();
    if (product == nullptr) continue;
    Dims dims = node.inputs[1]->desc.shape.value_or(Dims());
    if (!product->transpose_b) std::ranges::reverse(dims);
    if (dims.size() == 2 && tables.contains(dims) &&
        dims[0] / kLeastRowsPerColumn >= dims[1])
      vocabularies.insert(dims);
  }
  return vocabularies;
}

// Makes the vars that stand for weights in fewer bits.
class Narrower {
 public:
  Narrower(GraphBuilder& builder, WeightType type, std::set<Dims> vocabularies)
      : builder_(builder),
        type_(type),
        vocabularies_(std::move(vocabularies)) {}

  // Null if `weights` should stay as they are.
  absl::StatusOr<Var*> Replace(const Var* weights) {
    if (type_ != WeightType::kF16) return ReplaceByIntegers(weights);
    if (!weights->is_constant()) return nullptr;
    TARN_ASSIGN_OR_RETURN(const auto narrow, Narrow(*weights->desc.value));
    return narrow
               ? builder_.Apply(Cast{DType::kF32}, {builder_.Constant(*narrow)})
               : nullptr;
  }

 private:
  absl::StatusOr<Var*> ReplaceByIntegers(const Var* weights) {
    constexpr int64_t kFewestWeights = 4096;
    const Var* stored = ProducedBy<Cast>(weights) != nullptr
                            ? weights->producer->inputs[0]
                            : weights;
    if (weights->desc.dtype != DType::kF32 || !stored->is_constant() ||
        !IsFloat(stored->desc.dtype) ||
        stored->desc.value->size() < kFewestWeights) {
      return nullptr;
    }
    const Role role = RoleOf(weights);
    if (role == Role::kNone) return nullptr;
    std::vector<Tensor> values = {*stored->desc.value};
    TARN_ASSIGN_OR_RETURN(values, ApplyHook(Cast{DType::kF32}, values));
    stored->desc.value->ReleasePages();
    if (role == Role::kColumns) {
      TARN_ASSIGN_OR_RETURN(values, ApplyHook(Transpose{}, values));
    }
    const auto elements =
        absl::MakeConstSpan(values[0].data<float>(), values[0].size());
    // A table of integers, such as positions, must stay exact. A huge number,
    // as in a mask, would leave nothing of the others in its block.
    if (!std::ranges::all_of(
            elements, [](float x) { return std::abs(x) <= kLargestF16; }) ||
        std::ranges::all_of(elements,
                            [](float x) { return x == std::trunc(x); })) {
      return nullptr;
    }
    if (role == Role::kFilters) return Filters(values[0]);
    TARN_ASSIGN_OR_RETURN(Var * rows, Rows(values[0]));
    return role == Role::kRows ? rows : builder_.Apply(Transpose{}, {rows});
  }

  absl::StatusOr<Var*> Filters(const Tensor& filters) {
    TARN_ASSIGN_OR_RETURN(const RoundedChannels rounded,
                          RoundChannels(filters));
    return builder_.Apply(
        Dequantize{.axis = 0},
        {builder_.Constant(rounded.codes), builder_.Constant(rounded.scales),
         builder_.Scalar(DType::kI8, 0)});
  }

  // An exporter may have written tied weights twice, once of them transposed.
  absl::StatusOr<Var*> Rows(const Tensor& rows) {
    Var*& known =
        by_elements_[{rows.dims(), Checksum(rows.data(), rows.bytes())}];
    if (known != nullptr) return known;
    const int bits =
        type_ == WeightType::kInt4 && !vocabularies_.contains(rows.dims()) ? 4
                                                                           : 8;
    const int64_t block_size = bits == 4 ? 32 : 64;
    TARN_ASSIGN_OR_RETURN(const RoundedBlocks rounded,
                          RoundBlocks(rows, bits, block_size));
    const auto unpack = [&](const Tensor& packed, const Dims& dims) {
      return builder_.Apply(
          Unpack{.bits = bits,
                 .dims = dims,
                 .row_padding = packed.dims()[1] * 8 / bits - dims[1]},
          {builder_.Constant(packed)});
    };
    return known = builder_.Apply(
               Dequantize{1, block_size},
               {unpack(rounded.codes, rows.dims()),
                builder_.Constant(rounded.scales),
                unpack(rounded.zero_points, rounded.scales.dims())});
  }

  GraphBuilder& builder_;
  WeightType type_;
  std::set<Dims> vocabularies_;
  std::map<std::pair<Dims, uint64_t>, Var*> by_elements_;
};

}  // namespace

absl::Status NarrowWeights(Graph& graph, WeightType type) {
  GraphBuilder builder(graph);
  Narrower narrower(builder, type, VocabulariesOf(graph));
  std::vector<bool> seen(graph.var_count());
  for (const Node& node : graph.nodes()) {
    // A variable's initial value must stay a constant.
    if (node.op.As<Variable>() != nullptr) seen[node.inputs[0]->id] = true;
  }
  for (const Node& node : graph.nodes()) {
    for (Var* weight : node.inputs) {
      if (weight->id >= std::ssize(seen) || weight->is_output() ||
          seen[weight->id])
        continue;
      seen[weight->id] = true;
      builder.InsertBefore(node);
      builder.SetOrigin({weight->name, std::string(type == WeightType::kF16
                                                       ? Cast::kName
                                                       : Dequantize::kName)});
      TARN_ASSIGN_OR_RETURN(Var * widened, narrower.Replace(weight));
      TARN_RETURN_IF_ERROR(builder.status());
      if (widened != nullptr) graph.ReplaceUses(weight, widened);
    }
  }
  graph.RemoveDeadCode();
  return absl::OkStatus();
}

absl::Status NarrowWeights(OptionalInputs& optional, WeightType type) {
  for (const Var* input : optional.graph.inputs()) {
    const auto stored = optional.defaults.find(input->name);
    if (type != WeightType::kF16 || stored == optional.defaults.end() ||
        input->is_output())
      continue;
    TARN_ASSIGN_OR_RETURN(const auto narrow, Narrow(stored->second));
    if (narrow) stored->second = *narrow;
  }
  return NarrowWeights(optional.graph, type);
}

}  // namespace tarn
