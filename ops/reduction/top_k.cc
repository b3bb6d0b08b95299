#include "ops/reduction/top_k.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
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

// Orders floats as the integers compare, with NaN on top and one zero.
uint32_t SortKey(float value) {
  if (std::isnan(value)) return UINT32_MAX;
  const auto bits = std::bit_cast<uint32_t>(value == 0 ? 0.0F : value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

// Each candidate is one integer: its key, and then its index, inverted. Once
// there are twice as many as are wanted, the better half sets a threshold that
// few others pass.
void SelectFloats(const TopK& op, const RunArgs& args, const Lines& from,
                  const Lines& to, int64_t line, int worker) {
  const float* x = args.inputs[0].as<float>() + from.Start(line);
  const uint32_t flip = op.largest ? 0 : UINT32_MAX;
  const int64_t wanted = to.length;
  const int64_t room = std::max<int64_t>(2 * wanted, 64);
  auto* const best = args.WorkerScratch<uint64_t>(worker);
  int64_t count = 0;
  const auto keep_wanted = [&] {
    std::nth_element(best, best + wanted - 1, best + count, std::greater());
    count = wanted;
  };
  // No comparison with NaN holds, so this lets all pass, and a NaN always does.
  float threshold = NAN;
  for (int64_t i = 0; i < from.length; ++i) {
    const float value = x[i * from.inner];
    if (op.largest ? value <= threshold : value >= threshold) continue;
    best[count++] =
        uint64_t{SortKey(value) ^ flip} << 32 | ~static_cast<uint32_t>(i);
    if (count < room) continue;
    keep_wanted();
    threshold = x[~static_cast<uint32_t>(best[wanted - 1]) * from.inner];
  }
  if (count > wanted) keep_wanted();
  std::sort(best, best + wanted, std::greater());
  for (int64_t i = 0, at = to.Start(line); i < wanted; ++i, at += to.inner) {
    const int64_t index = ~static_cast<uint32_t>(best[i]);
    args.outputs[0].as<float>()[at] = x[index * from.inner];
    args.outputs[1].as<int64_t>()[at] = index;
  }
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
  DescList outputs = {{x.dtype, shape}, {DType::kI64, shape}};
  Inferred inferred = k.value ? Inferred::From(inputs, outputs)
                              : Inferred::Awaiting({1}, outputs);
  inferred.bound = Inferred::Bound::kInputSizes;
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
      if (args.inputs[0].dtype == DType::kF32 && from.length <= UINT32_MAX) {
        SelectFloats(*this, args, from, to, line, worker);
        continue;
      }
      VisitWideType(args.inputs[0].dtype, [&]<class Wide>(Wide) {
        SelectInLine<Wide>(*this, args, from, to, line, worker);
      });
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
