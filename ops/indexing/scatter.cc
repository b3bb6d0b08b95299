#include "ops/indexing/scatter.h"

#include <cstring>
#include <type_traits>

#include "engine/base/status.h"
#include "ops/indexing/selection.h"
#include "ops/movement/copy.h"

namespace tarn {
namespace {

// Integers wrap around, and a NaN wins every comparison.
template <class T>
T Combine(Scatter::Reduction reduction, T old, T update) {
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto a = static_cast<Wide>(old);
  const auto b = static_cast<Wide>(update);
  if (reduction == Scatter::Reduction::kAdd) return static_cast<T>(a + b);
  if (reduction == Scatter::Reduction::kMul) {
    const Wide product = a * b;
    return static_cast<T>(product);
  }
  const bool is_better =
      reduction == Scatter::Reduction::kMin ? update < old : update > old;
  return is_better || update != update ? update : old;
}

}  // namespace

absl::StatusOr<Inferred> Scatter::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the updates", inputs[2], {x.dtype}));
  if (reduction != Reduction::kNone &&
      (x.dtype == DType::kF16 || x.dtype == DType::kBF16)) {
    return Unsupported("a scatter cannot reduce ", Name(x.dtype));
  }
  TARN_ASSIGN_OR_RETURN(const auto picked,
                        SelectedShape(mode, axis, x, inputs[1]));
  if (picked) {
    TARN_RETURN_IF_ERROR(CheckDims("the updates", inputs[2], *picked));
  }
  return Inferred::From(inputs, {{x.dtype, x.shape}});
}

absl::Status Scatter::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& updates = args.inputs[2];
  const TensorView& y = args.outputs[0];
  TARN_ASSIGN_OR_RETURN(const Selection selection,
                        Selection::Of(mode, axis, y.dims, args.inputs[1]));
  if (args.inputs[0].data != y.data) {
    CopyTensor(args.inputs[0], y, args.threads);
  }
  const int64_t length = selection.run_length();
  VisitDType(y.dtype, [&]<class T>(T) {
    const auto update = [&](int64_t run, DimsView offsets) {
      for (const int64_t offset : offsets) {
        const T* from = updates.as<T>() + length * run++;
        T* to = y.as<T>() + offset;
        if (reduction == Reduction::kNone && length == 1) {
          std::memcpy(to, from, sizeof(T));  // One move, and no call.
        } else if (reduction == Reduction::kNone) {
          std::memcpy(to, from, length * sizeof(T));
        } else if constexpr (std::is_arithmetic_v<T>) {
          for (int64_t i = 0; i < length; ++i) {
            to[i] = Combine(reduction, to[i], from[i]);
          }
        }
      }
    };
    selection.ForEachBatch(0, selection.runs(), update);
  });
  return absl::OkStatus();
}

}  // namespace tarn
