// The basics of every test: statuses, seeded tensors, comparisons.

#ifndef TARN_TESTS_SUPPORT_TESTING_H_
#define TARN_TESTS_SUPPORT_TESTING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "engine/tensor/tensor.h"

namespace tarn::test {

// Prints the error and ends the test program.
[[noreturn]] void Die(const absl::Status& status);

// The value, where an error would leave nothing to test.
template <class T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Die(result.status());
  return *std::move(result);
}

// EXPECT_TRUE(Succeeds(status)), and EXPECT_TRUE(Fails(result, "part of the
// message")).
testing::AssertionResult Succeeds(const absl::Status& status);
testing::AssertionResult Fails(const absl::Status& status,
                               absl::string_view text);
template <class T>
testing::AssertionResult Fails(const absl::StatusOr<T>& result,
                               absl::string_view text) {
  return Fails(result.status(), text);
}

Tensor MakeTensor(DType dtype, DimsView dims,
                  const std::vector<double>& values);
inline Tensor F32(DimsView dims, const std::vector<double>& values) {
  return MakeTensor(DType::kF32, dims, values);
}
Tensor I64(DimsView values);  // A vector.

// Floats are uniform in [-1, 1). Integers cover the whole range of their type,
// and are often at its ends or near zero, where signs and saturation go wrong.
Tensor RandomTensor(DType dtype, DimsView dims, uint64_t seed);

std::vector<double> Elements(const Tensor& tensor);

// The same type and shape, and equal integers. Floats have NaN and infinities
// in the same places, and the rest within `tolerance` times the largest finite
// magnitude that is expected.
testing::AssertionResult Close(const Tensor& actual, const Tensor& expected,
                               double tolerance = 1e-5);

// The same type, shape and bits, except that any NaN is as good as another.
testing::AssertionResult Identical(const Tensor& actual,
                                   const Tensor& expected);

// Calls `body` once on each instruction set that this machine has.
void ForEachIsa(absl::FunctionRef<void()> body);

// The same, with each of their dot products and with none.
void ForEachIsaAndDotProduct(absl::FunctionRef<void()> body);

}  // namespace tarn::test

#endif  // TARN_TESTS_SUPPORT_TESTING_H_
