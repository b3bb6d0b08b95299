#include "ops/indexing/find.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/movement/int_list.h"
#include "ops/movement/slice.h"

namespace tarn {
namespace {

template <class T>
auto AsNumber(T element) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(element);
  } else {
    return element;
  }
}

// Stores every index, and keeps it only if its element counts: a branch would
// be mispredicted.
template <class T>
int64_t ListNonZero(const void* data, int64_t size, int64_t step,
                    int64_t* indices) {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i) {
    indices[count * step] = i;
    count += AsNumber(static_cast<const Stored*>(data)[i]) != 0 ? 1 : 0;
  }
  return count;
}

// Negative, zero or positive, as slices a and b along `axis` compare.
template <class T>
int CompareSlices(const TensorView& x, int axis, int64_t a, int64_t b) {
  const int64_t inner = ElementCount(DimsView(x.dims).subspan(axis + 1));
  const T* const end = x.as<T>() + x.size();
  for (const T* block = x.as<T>(); block < end; block += x.dims[axis] * inner) {
    for (int64_t i = 0; i < inner; ++i) {
      const auto left = AsNumber(block[a * inner + i]);
      const auto right = AsNumber(block[b * inner + i]);
      if (left < right || (std::isnan(right) && !std::isnan(left))) return -1;
      if (right < left || (std::isnan(left) && !std::isnan(right))) return 1;
    }
  }
  return 0;
}

}  // namespace

absl::StatusOr<Inferred> FindNonZero::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const std::optional<Dims>& x = inputs[0].shape;
  const Dims dims =
      x ? Dims{ElementCount(*x), std::ssize(*x)} : Dims(2, kOpenDim);
  return Inferred::From(inputs, {{DType::kI64, dims}, {DType::kI64, Dims{1}}});
}

absl::Status FindNonZero::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const int rank = x.rank();
  int64_t unused = 0;
  int64_t* positions = rank == 0 ? &unused : args.outputs[0].as<int64_t>();
  const auto list =
      VisitDType(x.dtype, []<class T>(T) { return &ListNonZero<T>; });
  const int64_t count = list(x.data, x.size(), rank, positions);
  for (int64_t i = 0; rank > 1 && i < count; ++i) {
    int64_t* position = positions + i * rank;
    for (int axis = rank - 1; axis > 0; --axis) {
      position[axis] = position[0] % x.dims[axis];
      position[0] /= x.dims[axis];
    }
  }
  *args.outputs[1].as<int64_t>() = count;
  return absl::OkStatus();
}

absl::StatusOr<Inferred> FindUnique::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  int64_t rows = kOpenDim;
  if (const std::optional<Dims>& x = inputs[0].shape) {
    TARN_ASSIGN_OR_RETURN(const int along, NormalizeAxis(axis, std::ssize(*x)));
    rows = (*x)[along];
  }
  const TensorDesc list = {DType::kI64, Dims{rows}};
  Inferred inferred =
      Inferred::From(inputs, {list, list, list, {DType::kI64, Dims{1}}});
  if (inferred.validated)
    inferred.scratch_size.shared = rows * int64_t{sizeof(int64_t)};
  return inferred;
}

absl::Status FindUnique::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const int along = FromFront(axis, x.rank());
  const int64_t rows = x.dims[along];
  const auto compare =
      VisitDType(x.dtype, []<class T>(T) { return &CompareSlices<T>; });
  auto* const order = args.SharedScratch<int64_t>();
  std::iota(order, order + rows, 0);
  std::sort(order, order + rows, [&](int64_t a, int64_t b) {
    const int comparison = compare(x, along, a, b);
    return comparison != 0 ? comparison < 0 : a < b;
  });

  // Each row points at the first of its kind, until the kinds have numbers.
  auto* const firsts = args.outputs[0].as<int64_t>();
  auto* const counts = args.outputs[1].as<int64_t>();
  auto* const kinds = args.outputs[2].as<int64_t>();
  int64_t count = 0;
  for (int64_t i = 0; i < rows; ++i) {
    if (i == 0 || compare(x, along, order[i - 1], order[i]) != 0)
      firsts[count++] = order[i];
    kinds[order[i]] = firsts[count - 1];
  }
  if (!sorted) std::sort(firsts, firsts + count);
  for (int64_t kind = 0; kind < count; ++kind) {
    order[firsts[kind]] = kind;
    counts[kind] = 0;
  }
  for (int64_t row = 0; row < rows; ++row)
    ++counts[kinds[row] = order[kinds[row]]];
  *args.outputs[3].as<int64_t>() = count;
  return absl::OkStatus();
}

Var* FoundPart(GraphBuilder& builder, Var* all, Var* count) {
  return builder.Apply(Slice{}, {all, builder.Ints({0}), count});
}

Var* NonZeroPositions(GraphBuilder& builder, Var* x) {
  const absl::StatusOr<Vars> found = builder.ApplyAll(FindNonZero{}, {x});
  return found.ok() ? FoundPart(builder, (*found)[0], (*found)[1]) : x;
}

}  // namespace tarn
