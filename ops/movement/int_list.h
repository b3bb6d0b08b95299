// Operands that are lists of integers: shapes, axes, bounds, pads. Inference
// may know such a list wholly, in part, by its length alone, or not at all.

#ifndef TARN_OPS_MOVEMENT_INT_LIST_H_
#define TARN_OPS_MOVEMENT_INT_LIST_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/tensor/tensor_desc.h"

namespace tarn {

// What is known of an i32 or i64 vector (a scalar counts as one entry): nothing
// while its length is open, and an open dimension for each unknown entry.
absl::StatusOr<std::optional<Dims>> KnownInts(absl::string_view role,
                                              const TensorDesc& desc,
                                              int64_t max_length = kMaxRank);

// The same of a single number, which is an open dimension while it is unknown.
absl::StatusOr<int64_t> KnownInt(absl::string_view role,
                                 const TensorDesc& desc);

inline bool IsKnown(const std::optional<Dims>& list) {
  return list && IsStatic(*list);
}

// Brings each axis into [0, rank), and refuses one that is listed twice.
absl::StatusOr<Dims> NormalizeAxes(DimsView axes, int64_t rank);

// 0, 1, ..., count - 1.
Dims FirstAxes(int64_t count);

// An axis that inference has accepted, counted from the front.
constexpr int FromFront(int64_t axis, int64_t rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Element `index` of a plain i32 or i64 tensor.
inline int64_t IntAt(const TensorView& list, int64_t index) {
  return list.dtype == DType::kI64 ? list.as<int64_t>()[index]
                                   : list.as<int32_t>()[index];
}

// All elements, as KnownInts gives them. Allocates only past kMaxRank.
Dims ReadInts(const TensorView& list);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_INT_LIST_H_
