#include "api/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "engine/graph/eager.h"
#include "ops/elementwise/cast.h"

namespace tarn {
namespace {

constexpr float kLargestF16 = 65504;
constexpr float kSmallestNormalF16 = 0x1p-14F;
constexpr float kLargestCountedF16 = 2048;  // Past it, integers are skipped.

// Biases and the statistics of norms are a small part of a file, and a large
// part of its precision.
bool IsWeight(const Var& var) {
  if (!var.is_constant() || var.is_output() || var.desc.dtype != DType::kF32) {
    return false;
  }
  const Tensor& value = *var.desc.value;
  return value.size() > kMaxCarriedElements &&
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

}  // namespace

absl::Status NarrowWeights(Graph& graph) {
  GraphBuilder builder(graph);
  std::vector<bool> seen(graph.var_count());
  for (const Node& node : graph.nodes()) {
    for (Var* weight : node.inputs) {
      if (!IsWeight(*weight) || seen[weight->id]) continue;
      seen[weight->id] = true;
      TARN_ASSIGN_OR_RETURN(const Tensor wide, weight->desc.value->Aligned());
      if (!SurvivesNarrowing(wide)) continue;
      TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> narrow,
                            ApplyEagerly(Cast{DType::kF16}, {wide}));
      builder.InsertBefore(node);
      builder.SetOrigin({weight->name, std::string(Cast::kName)});
      Var* widened =
          builder.Apply(Cast{DType::kF32}, {builder.Constant(narrow.front())});
      TARN_RETURN_IF_ERROR(builder.status());
      graph.ReplaceUses(weight, widened);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
