#include "engine/graph/eager.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"

namespace tarn {
namespace {

std::vector<TensorView> ViewsOf(absl::Span<const Tensor> tensors) {
  std::vector<TensorView> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) views.push_back(tensor.view());
  return views;
}

}  // namespace

absl::StatusOr<EagerCall> EagerCall::Create(const Op& op,
                                            absl::Span<const Tensor> inputs) {
  EagerCall call;
  std::vector<TensorDesc> descs;
  for (const Tensor& input : inputs) {
    TARN_ASSIGN_OR_RETURN(call.inputs.emplace_back(), input.Aligned());
    descs.push_back(TensorDesc::Of(call.inputs.back()));
  }
  TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                        op.InferOutputAttrsFallible(descs));
  if (!inferred.validated) {
    return absl::InternalError(
        absl::StrCat(op.name(), " left known inputs unvalidated"));
  }
  for (const TensorDesc& desc : inferred.outputs) {
    TARN_ASSIGN_OR_RETURN(call.outputs.emplace_back(),
                          Tensor::Allocate(desc.dtype, *desc.shape));
  }
  call.hook_scratch_size = inferred.scratch_size;
  return call;
}

bool EagerCall::has_work() const {
  return std::ranges::any_of(outputs,
                             [](const Tensor& y) { return y.size() > 0; });
}

absl::Status EagerCall::Run(
    ScratchSize scratch_size,
    absl::FunctionRef<absl::Status(const RunArgs&)> code) const {
  if (!has_work()) return absl::OkStatus();
  TARN_ASSIGN_OR_RETURN(const auto scratch,
                        Buffer::Allocate(scratch_size.Total(1)));
  return code({.inputs = ViewsOf(inputs),
               .outputs = ViewsOf(outputs),
               .threads = ThreadPool(),
               .scratch = scratch->data(),
               .scratch_size = scratch_size});
}

absl::StatusOr<std::vector<Tensor>> ApplyHook(const Op& op,
                                              absl::Span<const Tensor> inputs) {
  TARN_ASSIGN_OR_RETURN(EagerCall call, EagerCall::Create(op, inputs));
  TARN_RETURN_IF_ERROR(call.Run(
      call.hook_scratch_size,
      [&](const RunArgs& args) { return op.ApplyOnPhysicalTensor(args); }));
  return std::move(call.outputs);
}

}  // namespace tarn
