#include "engine/graph/eager.h"

#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<std::vector<Tensor>> ApplyEagerly(
    const Op& op, absl::Span<const Tensor> inputs) {
  std::vector<TensorDesc> descs;
  std::vector<TensorView> input_views;
  for (const Tensor& input : inputs) {
    TARN_ASSIGN_OR_RETURN(const Tensor aligned, input.Aligned());
    descs.push_back(TensorDesc::Of(aligned));
    input_views.push_back(aligned.view());
  }
  TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                        op.InferOutputAttrsFallible(descs));
  if (!inferred.validated) {
    return absl::InternalError(
        absl::StrCat(op.name(), " left known inputs unvalidated"));
  }

  std::vector<Tensor> outputs;
  std::vector<TensorView> output_views;
  bool has_work = false;
  for (const TensorDesc& desc : inferred.outputs) {
    TARN_ASSIGN_OR_RETURN(const Tensor output,
                          Tensor::Allocate(desc.dtype, *desc.shape));
    outputs.push_back(output);
    output_views.push_back(output.view());
    has_work |= output.size() > 0;
  }
  if (!has_work) return outputs;

  TARN_ASSIGN_OR_RETURN(const auto scratch,
                        Buffer::Allocate(inferred.scratch_size.Total(1)));
  const ThreadPool this_thread;
  TARN_RETURN_IF_ERROR(
      op.ApplyOnPhysicalTensor({.inputs = input_views,
                                .outputs = output_views,
                                .threads = this_thread,
                                .scratch = scratch->data(),
                                .scratch_size = inferred.scratch_size}));
  return outputs;
}

}  // namespace tarn
