#include "tests/support/testing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <type_traits>

#include "ops/simd/dispatch.h"
#include "ops/simd/isa.h"

namespace tarn::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

void Die(const absl::Status& status) {
  ADD_FAILURE() << status;
  std::cout.flush();
  std::abort();
}

AssertionResult Succeeds(const absl::Status& status) {
  return status.ok() ? AssertionSuccess() : AssertionFailure() << status;
}

AssertionResult Fails(const absl::Status& status, absl::string_view text) {
  if (!status.ok() && status.message().find(text) != absl::string_view::npos) {
    return AssertionSuccess();
  }
  return AssertionFailure()
         << "expected an error with \"" << text << "\", got " << status;
}

Tensor MakeTensor(DType dtype, DimsView dims,
                  const std::vector<double>& values) {
  Tensor tensor = Must(Tensor::Allocate(dtype, dims));
  if (tensor.size() != std::ssize(values)) {
    Die(absl::InvalidArgumentError("wrong number of values for " +
                                   ToString(dims)));
  }
  VisitDType(dtype, [&]<class T>(T) {
    using Wide = std::conditional_t<std::is_class_v<T>, float, T>;
    std::transform(
        values.begin(), values.end(), tensor.mutable_data<T>(),
        [](double value) { return static_cast<T>(static_cast<Wide>(value)); });
  });
  return tensor;
}

Tensor I64(DimsView values) {
  return Must(Tensor::Of<int64_t>({std::ssize(values)}, values));
}

Tensor RandomTensor(DType dtype, DimsView dims, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(ElementCount(dims));
  for (double& value : values) {
    value = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
    if (dtype == DType::kBool) {
      value = value < 0 ? 0 : 1;
    } else if (IsInteger(dtype)) {
      value = std::round(100 * (dtype >= DType::kU8 ? std::abs(value) : value));
    }
  }
  return MakeTensor(dtype, dims, values);
}

std::vector<double> Elements(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.DoubleAt(i);
  return values;
}

AssertionResult Close(const Tensor& actual, const Tensor& expected,
                      double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.dims() != expected.dims()) {
    return AssertionFailure()
           << "got " << ToString(actual.dtype(), actual.dims()) << ", expected "
           << ToString(expected.dtype(), expected.dims());
  }
  const std::vector<double> got = Elements(actual);
  const std::vector<double> wanted = Elements(expected);
  double largest = 0;
  for (const double value : wanted) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const double allowed = IsFloat(actual.dtype()) ? tolerance * largest : 0;
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || std::abs(got[i] - wanted[i]) <= allowed ||
        (std::isnan(got[i]) && std::isnan(wanted[i]))) {
      continue;
    }
    return AssertionFailure()
           << "element " << i << " of " << ToString(actual.dims()) << " is "
           << got[i] << ", expected " << wanted[i] << " within " << allowed;
  }
  return AssertionSuccess();
}

void ForEachIsa(absl::FunctionRef<void()> body) {
  const simd::Level best = simd::CurrentLevel();
  for (int level = static_cast<int>(best); level >= 0; --level) {
    simd::SetLevel(static_cast<simd::Level>(level));
    SCOPED_TRACE(simd::CurrentIsa().name);
    body();
  }
  simd::SetLevel(best);
}

}  // namespace tarn::test
