#include "engine/compiler/common_steps.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

bool HoldsIndices(const Var* var) {
  const DType dtype = var->desc.dtype;
  return dtype == DType::kI64 || dtype == DType::kI32 || dtype == DType::kBool;
}

std::string KeyOf(const Tensor& value) {
  return absl::StrCat(ToString(value.dtype(), value.dims()),
                      absl::string_view(value.data<char>(), value.bytes()));
}

bool IsRandom(const Var* result) {
  const Node* node = result->producer;
  if (node == nullptr) return false;
  const auto inferred = node->op.InferOutputAttrsFallible(node->InputDescs());
  return !inferred.ok() || inferred->is_random;
}

}  // namespace

absl::StatusOr<Vars> CommonSteps::Apply(GraphBuilder& builder, const Op& op,
                                        VarsView inputs) {
  std::string key;
  if (std::ranges::any_of(inputs, HoldsIndices)) {
    for (const Var* x : inputs) {
      const std::optional<Tensor>& value = x->desc.value;
      absl::StrAppend(&key, value && value->size() <= kMaxCarriedElements
                                ? KeyOf(*value)
                                : absl::StrCat("%", x->id, " "));
    }
    // A few, so that a graph of many operators on one input stays linear.
    auto [known, end] = by_inputs_.equal_range(key);
    for (int tries = 8; known != end && tries > 0; ++known, --tries) {
      if (known->second.op == op && !IsRandom(known->second.results[0]))
        return known->second.results;
    }
  }
  TARN_ASSIGN_OR_RETURN(Vars results, builder.ApplyAll(op, inputs));
  // Equal codes are equal sizes, whichever tensor they were read from.
  if (const std::optional<Tensor>& sizes = results[0]->desc.partial_value;
      sizes &&
      std::count(sizes->data<int64_t>(), sizes->data<int64_t>() + sizes->size(),
                 kOpenDim) == 0) {
    results[0] =
        lists_of_sizes_.try_emplace(KeyOf(*sizes), results[0]).first->second;
  }
  // A constant's elements may be dropped once its own readers are done.
  if (!key.empty() && std::ranges::none_of(results, &Var::is_constant))
    by_inputs_.emplace(std::move(key), Known{op, results});
  return results;
}

}  // namespace tarn
