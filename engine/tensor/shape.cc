#include "engine/tensor/shape.h"

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {

bool IsStatic(DimsView dims) {
  return std::none_of(dims.begin(), dims.end(), IsOpen);
}

int64_t ElementCount(DimsView dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (IsOpen(dim)) return kOpenDim;
    count *= dim;
  }
  return count;
}

absl::Status CheckShape(DimsView dims) {
  if (dims.size() > kMaxRank) {
    return Unsupported("a tensor has ", dims.size(), " axes; the limit is ",
                       kMaxRank);
  }
  Checked count = 1;
  for (const int64_t dim : dims) {
    if (IsOpen(dim)) continue;
    if (dim < 0) {
      return Invalid("shape ", ToString(dims), " has a negative size");
    }
    count = count * std::max<int64_t>(dim, 1);
  }
  if (count.value().value_or(INT64_MAX) > kMaxElements) {
    return Invalid("shape ", ToString(dims),
                   " is too large; the limit is 2^56 elements");
  }
  return absl::OkStatus();
}

void AdoptDimNames(DimsView hint, Dims& shape) {
  if (hint.size() != shape.size()) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == kOpenDim && IsOpen(hint[axis])) shape[axis] = hint[axis];
  }
}

absl::StatusOr<Dims> BroadcastShapes(DimsView a, DimsView b) {
  Dims result(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= result.size(); ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    int64_t& dim = result[result.size() - back];
    if (x == y || y == 1) {
      dim = x;
    } else if (x == 1) {
      dim = y;
    } else if (IsOpen(x) && IsOpen(y)) {
      dim = kOpenDim;
    } else if (IsOpen(x) || IsOpen(y)) {
      dim = IsOpen(x) ? y : x;
    } else {
      return Invalid("shapes ", ToString(a), " and ", ToString(b),
                     " do not broadcast: ", x, " meets ", y);
    }
  }
  return result;
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) {
    return Invalid("axis ", axis, " is out of range for ", rank, " axes");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string ToString(DimsView dims, absl::Span<const std::string> dim_names) {
  std::string text = "[";
  for (const int64_t dim : dims) {
    if (text.size() > 1) text += ',';
    if (!IsOpen(dim)) {
      absl::StrAppend(&text, dim);
      continue;
    }
    const auto index = static_cast<size_t>(DimNameIndex(dim));
    text += index < dim_names.size() ? Escape(dim_names[index]) : "?";
  }
  return text + "]";
}

std::string ToStringWithBounds(DimsView largest, DimsView open) {
  std::string text = "[";
  for (size_t axis = 0; axis < largest.size(); ++axis) {
    absl::StrAppend(&text, axis == 0 ? "" : ",", IsOpen(open[axis]) ? "<=" : "",
                    largest[axis]);
  }
  return text + "]";
}

}  // namespace tarn
