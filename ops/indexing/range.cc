#include "ops/indexing/range.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "engine/base/status.h"

namespace tarn {
namespace {

absl::StatusOr<int64_t> CountIntegers(int64_t start, int64_t limit,
                                      int64_t step) {
  if (step == 0) return Invalid("the step is 0");
  if (step > 0 ? limit <= start : limit >= start) return 0;
  // The distance may not fit a signed integer.
  const auto gap = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) -
           static_cast<uint64_t>(std::min(a, b));
  };
  return static_cast<int64_t>(std::min<uint64_t>(
      (gap(start, limit) - 1) / gap(0, step) + 1, INT64_MAX));
}

absl::StatusOr<int64_t> CountFloats(double start, double limit, double step) {
  const double count = std::ceil((limit - start) / step);
  if (step == 0 || !(count <= static_cast<double>(kMaxElements))) {
    return Invalid("there is no end to the range from ", start, " to ", limit,
                   " in steps of ", step);
  }
  return static_cast<int64_t>(std::max(count, 0.0));
}

absl::StatusOr<int64_t> Count(Descs inputs) {
  if (IsFloat(inputs[0].dtype)) {
    return CountFloats(inputs[0].value->DoubleAt(0),
                       inputs[1].value->DoubleAt(0),
                       inputs[2].value->DoubleAt(0));
  }
  Dims numbers;
  for (const TensorDesc& input : inputs) {
    TARN_ASSIGN_OR_RETURN(const Dims number, input.value->ToInts());
    numbers.push_back(number[0]);
  }
  return CountIntegers(numbers[0], numbers[1], numbers[2]);
}

// Range(0, n, 1) has n elements, so the name of n survives.
int64_t OpenCount(Descs inputs) {
  const auto is = [&](int input, double number) {
    return inputs[input].value && inputs[input].value->DoubleAt(0) == number;
  };
  if (!is(0, 0) || !is(2, 1) || !inputs[1].partial_value) return kOpenDim;
  const int64_t limit = *inputs[1].partial_value->data<int64_t>();
  return IsOpen(limit) ? limit : kOpenDim;
}

}  // namespace

absl::StatusOr<Inferred> Range::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  const DType dtype = inputs[0].dtype;
  TARN_RETURN_IF_ERROR(CheckDType(
      "the start", inputs[0],
      {DType::kF32, DType::kF64, DType::kI16, DType::kI32, DType::kI64}));
  bool known = true;
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("the limit and the step", input, {dtype}));
    if (input.is_static() && ElementCount(*input.shape) != 1) {
      return Invalid("the start, limit and step must be single numbers, not ",
                     ToString(input));
    }
    known &= input.value.has_value();
  }
  if (!known) {
    return Inferred::Awaiting({0, 1, 2}, {{dtype, Dims{OpenCount(inputs)}}});
  }
  TARN_ASSIGN_OR_RETURN(const int64_t count, Count(inputs));
  return Inferred::From(inputs, {{dtype, Dims{count}}});
}

absl::Status Range::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  VisitDType(y.dtype, [&]<class T>(T) {
    if constexpr (std::is_signed_v<T>) {
      using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
      const auto start = static_cast<Wide>(*args.inputs[0].as<T>());
      const auto step = static_cast<Wide>(*args.inputs[2].as<T>());
      for (int64_t i = 0; i < y.dims[0]; ++i) {
        y.as<T>()[i] = static_cast<T>(start + static_cast<Wide>(i) * step);
      }
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
