#include "ops/matmul/determinant.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"

namespace tarn {
namespace {

// Destroys `matrix`.
double Eliminate(double* matrix, int64_t side) {
  double product = 1;
  for (int64_t step = 0; step < side; ++step) {
    double* top = matrix + step * side;
    double* best = top;
    for (double* row = top + side; row != matrix + side * side; row += side) {
      if (std::abs(row[step]) > std::abs(best[step]) || std::isnan(row[step]))
        best = row;
    }
    if (best != top) std::swap_ranges(top, top + side, best);
    product *= best == top ? top[step] : -top[step];
    if (top[step] == 0) continue;
    for (double* row = top + side; row != matrix + side * side; row += side) {
      const double factor = row[step] / top[step];
      for (int64_t i = step + 1; i < side; ++i) row[i] -= factor * top[i];
    }
  }
  return product;
}

template <class T>
void Determinants(const RunArgs& args) {
  const int64_t side = args.inputs[0].dims.back();
  args.threads.ParallelFor(args.outputs[0].size(), [&](int64_t i, int worker) {
    auto* matrix = args.WorkerScratch<double>(worker);
    std::copy_n(args.inputs[0].as<T>() + i * side * side, side * side, matrix);
    args.outputs[0].as<T>()[i] = static_cast<T>(Eliminate(matrix, side));
  });
}

}  // namespace

absl::StatusOr<Inferred> Determinant::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kF32, DType::kF64}));
  TARN_RETURN_IF_ERROR(CheckRank("the input", x, 2, kMaxRank));
  if (!x.shape) return Inferred::From(inputs, {{x.dtype}});
  const int64_t side = x.shape->back();
  if (!MayEqual(x.shape->end()[-2], side))
    return Invalid("the matrices of ", ToString(x), " are not square");
  Inferred inferred = Inferred::From(
      inputs, {{x.dtype, Dims(x.shape->begin(), x.shape->end() - 2)}});
  if (inferred.validated && ElementCount(*x.shape) > 0) {
    inferred.scratch_size.per_worker = side * side * int64_t{sizeof(double)};
    inferred.flops = static_cast<double>(ElementCount(*x.shape)) *
                     static_cast<double>(side) * 2 / 3;
  }
  return inferred;
}

absl::Status Determinant::ApplyOnPhysicalTensor(const RunArgs& args) const {
  (args.inputs[0].dtype == DType::kF32 ? Determinants<float>
                                       : Determinants<double>)(args);
  return absl::OkStatus();
}

}  // namespace tarn
