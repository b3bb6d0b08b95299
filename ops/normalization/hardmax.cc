#include "ops/normalization/hardmax.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/normalization/softmax.h"
#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/lines.h"

namespace tarn {

absl::StatusOr<Inferred> Hardmax::InferOutputAttrsFallible(Descs inputs) const {
  TARN_ASSIGN_OR_RETURN(Inferred inferred,
                        Softmax{axis}.InferOutputAttrsFallible(inputs));
  if (inferred.validated) {
    const Dims& dims = *inputs[0].shape;
    const int64_t length = dims[*NormalizeAxis(axis, dims.size())];
    inferred.scratch_size.shared =
        ElementCount(dims) / std::max<int64_t>(length, 1) * SizeOf(DType::kI64);
  }
  return inferred;
}

absl::Status Hardmax::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const Lines lines = Lines::Along(args.inputs[0], axis);
  auto* winners = args.SharedScratch<int64_t>();
  const TensorView indices =
      TensorView::Plain(DType::kI64, {lines.count()}, winners);
  TARN_RETURN_IF_ERROR(ArgReduce{.axis = axis}.ApplyOnPhysicalTensor(
      {args.inputs, {&indices, 1}, args.threads}));
  auto* y = args.outputs[0].as<float>();
  std::fill_n(y, args.outputs[0].size(), 0.0F);
  for (int64_t line = 0; line < lines.count(); ++line) {
    y[lines.Start(line) + winners[line] * lines.inner] = 1;
  }
  return absl::OkStatus();
}

}  // namespace tarn
