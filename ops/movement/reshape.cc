#include "ops/movement/reshape.h"

#include <algorithm>
#include <optional>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"

namespace tarn {
namespace {

// The size that gives `others` as many elements as `input`. Equal names on the
// two sides cancel.
absl::StatusOr<int64_t> MissingSize(DimsView input, DimsView others) {
  Dims open;
  int64_t total = 1;
  for (const int64_t dim : input) {
    if (IsOpen(dim)) {
      open.push_back(dim);
    } else {
      total *= dim;
    }
  }
  int64_t divisor = 1;
  for (const int64_t dim : others) {
    if (!IsOpen(dim)) {
      divisor *= dim;
      continue;
    }
    const auto twin = std::find(open.begin(), open.end(), dim);
    if (dim == kOpenDim || twin == open.end()) return kOpenDim;
    open.erase(twin);
  }
  if (divisor == 0) return Invalid("-1 is ambiguous beside a size of 0");
  if (!open.empty()) {
    return open.size() == 1 && total == divisor ? open[0] : kOpenDim;
  }
  if (total % divisor == 0) return total / divisor;
  // A cancelled dimension may yet turn out to be 0.
  if (!IsStatic(input)) return kOpenDim;
  return Invalid(total, " elements are no multiple of ", divisor);
}

absl::StatusOr<Dims> Resolve(const std::optional<Dims>& input, Dims target,
                             bool allow_zero) {
  std::optional<size_t> missing;
  // The input without the axes that a 0 repeats, which cancel even unnamed.
  Dims rest = input.value_or(Dims{kOpenDim});
  Dims others = target;
  for (size_t i = 0; i < target.size(); ++i) {
    if (target[i] == -1) {
      if (missing) return Invalid("only one size may be -1");
      missing = i;
      target[i] = others[i] = 1;
    } else if (target[i] == 0 && !allow_zero) {
      if (input && i >= input->size()) {
        return Invalid("the input has no axis ", i, " for the 0 to repeat");
      }
      target[i] = others[i] = input ? (*input)[i] : kOpenDim;
      if (input) rest[i] = others[i] = 1;
    }
  }
  TARN_RETURN_IF_ERROR(CheckShape(target));
  if (missing) {
    TARN_ASSIGN_OR_RETURN(target[*missing], MissingSize(rest, others));
  } else if (input && IsStatic(*input) && IsStatic(target) &&
             ElementCount(*input) != ElementCount(target)) {
    return Invalid(ElementCount(*input), " elements cannot become ",
                   ElementCount(target));
  }
  return target;
}

}  // namespace

absl::StatusOr<Inferred> Reshape::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_ASSIGN_OR_RETURN(const auto target, KnownInts("the shape", inputs[1]));
  if (!target) return ShapedByTheRest(inputs, std::nullopt);
  const absl::StatusOr<Dims> dims =
      Resolve(inputs[0].shape, *target, allow_zero);
  if (!dims.ok()) {
    return WithContext(dims.status(),
                       absl::StrCat("cannot reshape ", ToString(inputs[0]),
                                    " to ", ToString(*target)));
  }
  Inferred inferred = ShapedByTheRest(inputs, *dims);
  inferred.bound = Inferred::Bound::kInputElements;
  return inferred;
}

absl::Status Reshape::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyInOrder(args);
}

}  // namespace tarn
