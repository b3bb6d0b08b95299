#include "tools/files/conversion.h"

#include <cmath>
#include <cstdint>
#include <utility>

#include "engine/base/status.h"

namespace tarn {
namespace {

template <class T>
constexpr bool kIsInteger = IsInteger(kDTypeOf<T>);

// Stores `value` in `out`, and says whether it survived.
template <class From, class To>
bool Store(From value, To& out) {
  if constexpr (kIsInteger<To>) {
    out = static_cast<To>(value);
    return std::in_range<To>(value);
  } else {
    // Only f64 is wider than f32, and it is never converted to itself.
    out = static_cast<To>(static_cast<float>(value));
    return std::isfinite(static_cast<float>(out)) || !std::isfinite(+value);
  }
}

template <class From, class To>
absl::Status ConvertElements(const Tensor& from, Tensor& to) {
  if constexpr (IsConvertible(kDTypeOf<From>, kDTypeOf<To>)) {
    for (int64_t i = 0, count = from.size(); i < count; ++i) {
      const From value = from.data<From>()[i];
      if (!Store(value, to.mutable_data<To>()[i])) {
        return Invalid("element ", i, " is ", +value, ", which ",
                       Name(to.dtype()), " cannot hold");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> Convert(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (!IsConvertible(tensor.dtype(), dtype)) {
    return Invalid(Name(tensor.dtype()), " is not converted to ", Name(dtype));
  }
  TARN_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.dims()));
  TARN_RETURN_IF_ERROR(VisitDType(tensor.dtype(), [&]<class From>(From) {
    return VisitDType(dtype, [&]<class To>(To) {
      return ConvertElements<From, To>(tensor, result);
    });
  }));
  return result;
}

}  // namespace tarn
