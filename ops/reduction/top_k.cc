#include "ops/reduction/top_k.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/status.h"
#include "ops/elementwise/widen.h"
#include "ops/reduction/lines.h"

namespace tarn {
namespace {

// A worker's scratch holds a line's indices, its values, and the chosen values.
constexpr int64_t kScratchBytesPerElement = 3 * sizeof(int64_t);

template <class Wide>
void SelectInLine(const TopK& op, const RunArgs& args, const Lines& from,
                  const Lines& to, int64_t line, int worker) {
  auto* order = args.WorkerScratch<int64_t>(worker);
  Wide* values = args.WorkerScratch<Wide>(worker) + from.length;
  Wide* chosen = values + from.length;
  const TensorView& x = args.inputs[0];
  Widen({x.dtype, x.data, from.Start(line), from.inner, from.length}, values);

  const auto above = [&](int64_t a, int64_t b) {
    return values[a] > values[b] ||
           (std::isnan(values[a]) && !std::isnan(values[b]));
  };
  std::iota(order, order + from.length, 0);
  std::partial_sort(order, order + to.length, order + from.length,
                    [&](int64_t a, int64_t b) {
                      if (above(b, a)) return !op.largest;
                      return above(a, b) ? op.largest : a < b;
                    });

  int64_t* indices = args.outputs[1].as<int64_t>() + to.Start(line);
  for (int64_t i = 0; i < to.length; ++i) {
    indices[i * to.inner] = order[i];
    chosen[i] = values[order[i]];
  }
  Narrow(chosen,
         {x.dtype, args.outputs[0].data, to.Start(line), to.inner, to.length});
}

}  // namespace

absl::StatusOr<Inferred> TopK::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  const TensorDesc& x = inputs[0];
  const TensorDesc& k = inputs[1];
  TARN_RETURN_IF_ERROR(CheckDType("k", k, {DType::kI64}));
  if (k.is_static() && ElementCount(*k.shape) != 1) {
    return Invalid("k must be one number, not ", ToString(k));
  }
  std::optional<Dims> shape = x.shape;
  int64_t length = 0;
  if (shape) {
    TARN_ASSIGN_OR_RETURN(const int index, NormalizeAxis(axis, shape->size()));
    length = (*shape)[index];
    (*shape)[index] = kOpenDim;
    if (k.value) {
      TARN_ASSIGN_OR_RETURN(const Dims count, k.value->ToInts());
      if (count[0] < 0 || (!IsOpen(length) && count[0] > length)) {
        return Invalid("k must be from 0 to the size of axis ", axis, " of ",
                       ToString(x), ", not ", count[0]);
      }
      (*shape)[index] = count[0];
    }
  }
  std::vector<TensorDesc> outputs = {{x.dtype, shape}, {DType::kI64, shape}};
  if (!k.value) return Inferred::Awaiting({1}, outputs);
  Inferred inferred = Inferred::From(inputs, outputs);
  if (inferred.validated) {
    inferred.scratch_size.per_worker = length * kScratchBytesPerElement;
  }
  return inferred;
}

absl::Status TopK::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const Lines from = Lines::Along(args.inputs[0], axis);
  const Lines to = {from.outer, args.outputs[0].size() / from.count(),
                    from.inner};
  from.ForEachRun(args.threads, [&](int64_t first, int64_t count, int worker) {
    for (int64_t line = first; line < first + count; ++line) {
      VisitWideType(args.inputs[0].dtype, [&]<class Wide>(Wide) {
        SelectInLine<Wide>(*this, args, from, to, line, worker);
      });
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
