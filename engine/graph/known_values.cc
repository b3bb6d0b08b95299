#include "engine/graph/known_values.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/eager.h"

namespace tarn {
namespace {

// Folding may widen its inputs (int8 weights to f32), and may make masks and
// tables up to this size from nothing. Anything larger is left to the run.
constexpr double kMaxWidening = 4;
constexpr double kMaxMadeBytes = 16 << 20;

constexpr double kFreeWork = 4096;

bool IsSmall(const TensorDesc& desc) {
  return desc.is_static() && ElementCount(*desc.shape) <= kMaxCarriedElements;
}

double TotalBytes(Descs descs) {
  double bytes = 0;
  for (const TensorDesc& desc : descs) {
    bytes +=
        static_cast<double>(ElementCount(*desc.shape) * SizeOf(desc.dtype));
  }
  return bytes;
}

// Whether to fold, in which case the budget pays for it.
bool Afford(Descs inputs, const Inferred& inferred, FoldingBudget& budget) {
  const double read = TotalBytes(inputs);
  const double made = TotalBytes(inferred.outputs);
  const auto scratch = static_cast<double>(inferred.scratch_size.Total(1));
  // Shapes depend on such crumbs, so they are computed whatever is left.
  if (read + made + scratch + inferred.flops <= kFreeWork) return true;
  // An operator that states no work still reads its inputs.
  const double flops =
      std::max(inferred.flops, (read + scratch) / sizeof(float));
  if (made > kMaxWidening * read + kMaxMadeBytes ||
      made + scratch > budget.bytes || flops > budget.flops) {
    return false;
  }
  budget.bytes -= made;
  budget.flops -= flops;
  return true;
}

absl::Status ComputeValues(const Op& op, Descs inputs, Inferred& inferred) {
  std::vector<Tensor> values;
  for (const TensorDesc& input : inputs) values.push_back(*input.value);
  TARN_ASSIGN_OR_RETURN(std::vector<Tensor> results, ApplyHook(op, values));
  for (size_t i = 0; i < results.size(); ++i) {
    inferred.outputs[i].value = std::move(results[i]);
  }
  for (const Tensor& value : values) value.ReleasePages();
  return absl::OkStatus();
}

// Runs an operator that only copies elements on lists with unknown entries,
// which it cannot tell from numbers.
absl::Status ComputePartialValue(const Op& op, Descs inputs,
                                 Inferred& inferred) {
  TensorDesc& output = inferred.outputs.front();
  if (inferred.outputs.size() != 1 || output.dtype != DType::kI64) {
    return absl::OkStatus();
  }
  std::vector<Tensor> values;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const TensorDesc& input = inputs[i];
    if (input.value) {
      values.push_back(*input.value);
    } else if (i >= inferred.copied_inputs || input.dtype != DType::kI64 ||
               !IsSmall(input)) {
      return absl::OkStatus();
    } else if (input.partial_value) {
      values.push_back(*input.partial_value);
    } else {
      const Dims unknown(ElementCount(*input.shape), kOpenDim);
      TARN_ASSIGN_OR_RETURN(values.emplace_back(),
                            Tensor::Of<int64_t>(*input.shape, unknown));
    }
  }
  TARN_ASSIGN_OR_RETURN(std::vector<Tensor> results, ApplyHook(op, values));
  TARN_ASSIGN_OR_RETURN(const Dims elements, results.front().ToInts());
  (IsStatic(elements) ? output.value : output.partial_value) = results.front();
  return absl::OkStatus();
}

// Runs an operator that only lists sizes on a shape, which may be open.
absl::Status ComputeSizes(const Op& op, const Dims& shape, TensorDesc& output) {
  TARN_ASSIGN_OR_RETURN(Tensor sizes,
                        Tensor::Allocate(DType::kI64, *output.shape));
  const ThreadPool this_thread;
  TARN_RETURN_IF_ERROR(op.ApplyOnPhysicalTensor({.inputs = {{.dims = shape}},
                                                 .outputs = {sizes.view()},
                                                 .threads = this_thread}));
  (IsStatic(*sizes.ToInts()) ? output.value : output.partial_value) = sizes;
  return absl::OkStatus();
}

}  // namespace

absl::Status ComputeKnownValues(const Op& op, Descs inputs, bool large_too,
                                FoldingBudget& budget, Inferred& inferred) {
  const auto has_value = [](const TensorDesc& desc) { return !!desc.value; };
  const Descs outputs = inferred.outputs;
  if (inferred.lists_sizes && inputs[0].shape) {
    return ComputeSizes(op, *inputs[0].shape, inferred.outputs[0]);
  }
  if (!inferred.validated || inferred.is_random ||
      std::all_of(outputs.begin(), outputs.end(), has_value)) {
    return absl::OkStatus();
  }
  const bool small = std::all_of(outputs.begin(), outputs.end(), IsSmall);
  if (std::all_of(inputs.begin(), inputs.end(), has_value)) {
    if ((small || large_too) && Afford(inputs, inferred, budget)) {
      return ComputeValues(op, inputs, inferred);
    }
  } else if (small && inferred.copied_inputs > 0) {
    return ComputePartialValue(op, inputs, inferred);
  }
  return absl::OkStatus();
}

}  // namespace tarn
