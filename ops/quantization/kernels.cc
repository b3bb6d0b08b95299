#include "ops/quantization/kernels.h"

#include <algorithm>

#include "engine/compiler/hook_kernel.h"
#include "ops/elementwise/kernels.h"
#include "ops/quantization/byte_functions.h"
#include "ops/quantization/quantize.h"
#include "ops/quantization/with_conversions.h"

namespace tarn {
namespace {

absl::StatusOr<KernelMatch> MatchConvert(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  KernelMatch match = KernelMatch::AllPlain(query);
  match.cost = StreamCost(x.bytes() + query.outputs[0].bytes());
  const Dims strides = StridesInOrder(x.dims, AxisOrder(x.dims, x.strides));
  const auto* dynamic = query.op.As<DynamicQuantize>();
  const bool mixes_items = dynamic != nullptr && dynamic->per_item &&
                           x.dims[0] > 1 && strides[0] * x.dims[0] != x.size();
  if (!mixes_items &&
      std::all_of(query.inputs.begin() + 1, query.inputs.end(),
                  [](const Operand& p) { return p.size() == 1; })) {
    match.inputs[0] = match.outputs[0] = {.strides = strides};
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchElementwiseBytes(const KernelQuery& query) {
  const auto* converts = query.op.As<WithConversions>();
  if (converts != nullptr && converts->line_length > 0) {
    return KernelMatch::AllPlain(query);
  }
  if (query.op.As<Lookup>() == nullptr) {
    return MatchElementwiseLayouts(query, /*in_vectors=*/true);
  }
  KernelQuery without_table = query;
  without_table.inputs.pop_back();
  KernelMatch match =
      MatchElementwiseLayouts(without_table, /*in_vectors=*/true);
  match.inputs.push_back(OperandLayout::Plain(query.inputs.back()));
  return match;
}

}  // namespace

const KernelCandidate kConvertQuantized = {"convert_quantized", MatchConvert,
                                           PrepareHook};
const KernelCandidate kElementwiseBytes = {"elementwise_bytes",
                                           MatchElementwiseBytes, PrepareHook};

}  // namespace tarn
