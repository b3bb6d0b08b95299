#include "ops/matmul/narrow/block_matmul.h"

#include "engine/base/status.h"
#include "ops/matmul/matrices.h"

namespace tarn {

void BlockMatMul::Fields(FieldVisitor& visit) {
  format.Fields(visit);
  epilogue.Fields(visit);
  visit("may_round_input", may_round_input);
}

absl::StatusOr<Inferred> BlockMatMul::InferOutputAttrsFallible(
    Descs inputs) const {
  if (!format.has_blocks())
    return Invalid("the block size must be positive, not ", format.block_size);
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, epilogue.input_count() + 2));
  const TensorDesc& a = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the left factor", a, {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the left factor", a, 1, kMaxRank));
  TARN_ASSIGN_OR_RETURN(const Dims matrix,
                        format.Check(inputs[1], inputs.last(2)));
  if (!a.shape) return Inferred::From(inputs, {{a.dtype}});
  TARN_ASSIGN_OR_RETURN(const Dims dims,
                        ProductShape(*a.shape, matrix, /*transpose_b=*/false));
  const TensorDesc output = {a.dtype, dims};
  TARN_RETURN_IF_ERROR(CheckEpilogue(epilogue, inputs, matrix[1], output));
  Inferred inferred = Inferred::From(inputs, {output});
  if (inferred.validated) {
    inferred.flops = 2 * static_cast<double>(ElementCount(dims)) *
                     static_cast<double>(matrix[0]);
  }
  return inferred;
}

absl::Status BlockMatMul::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const StoredMatrix b(format, args.inputs[1], args.inputs.last(2));
  const int64_t count = args.outputs[0].size();
  for (int64_t index = 0; index < count; ++index) {
    const float* a =
        args.inputs[0].as<float>() + index / b.columns() * b.depth();
    const int64_t column = index % b.columns();
    double sum = 0;
    for (int64_t k = 0; k < b.depth(); ++k)
      sum += static_cast<double>(a[k]) * b.At(k, column);
    args.outputs[0].as<float>()[index] =
        FinishElement<float>(epilogue, args.inputs, sum, column, index);
  }
  return absl::OkStatus();
}

}  // namespace tarn
