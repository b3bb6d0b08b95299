#include "tests/support/testing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <iterator>
#include <limits>
#include <random>
#include <string>
#include <type_traits>

#include "absl/strings/str_format.h"
#include "engine/base/target.h"

namespace tarn::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

namespace {

template <class T>
T RandomElement(std::mt19937_64& random) {
  if constexpr (std::is_same_v<T, bool>) {
    return random() >> 63 != 0;
  } else if constexpr (std::is_integral_v<T>) {
    const uint64_t bits = random();
    switch (random() % 8) {
      case 0:
        return static_cast<T>(std::numeric_limits<T>::min() + bits % 3 / 2);
      case 1:
        return static_cast<T>(std::numeric_limits<T>::max() - bits % 3 / 2);
      case 2:
        return static_cast<T>(bits % 7 - 3);
      case 3:  // Every magnitude is as likely as another.
        return static_cast<T>(static_cast<T>(bits) >>
                              random() % (8 * sizeof(T)));
      default:
        return static_cast<T>(bits);
    }
  } else {
    using Wide = std::conditional_t<std::is_class_v<T>, float, T>;
    return static_cast<T>(
        static_cast<Wide>(static_cast<double>(random() >> 11) * 0x1p-52 - 1));
  }
}

// With every digit, which a double lacks for a large integer.
std::string ElementText(const Tensor& tensor, int64_t index) {
  return VisitDType(tensor.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      T value;
      std::memcpy(&value, tensor.data() + index * sizeof(T), sizeof(T));
      return std::to_string(value);
    } else {
      return absl::StrFormat("%.*g", sizeof(T) == 8 ? 17 : 9,
                             tensor.DoubleAt(index));
    }
  });
}

// One type and shape, and elements that agree or are both NaN.
AssertionResult Compare(const Tensor& actual, const Tensor& expected,
                        absl::FunctionRef<bool(int64_t)> agree_at) {
  if (actual.dtype() != expected.dtype() || actual.dims() != expected.dims()) {
    return AssertionFailure()
           << "got " << ToString(actual.dtype(), actual.dims()) << ", expected "
           << ToString(expected.dtype(), expected.dims());
  }
  const int64_t size = expected.size();
  for (int64_t i = 0; i < size; ++i) {
    if (agree_at(i) ||
        (std::isnan(actual.DoubleAt(i)) && std::isnan(expected.DoubleAt(i)))) {
      continue;
    }
    return AssertionFailure()
           << "element " << i << " of " << ToString(actual.dims()) << " is "
           << ElementText(actual, i) << ", expected "
           << ElementText(expected, i);
  }
  return AssertionSuccess();
}

}  // namespace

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
  Tensor tensor = Must(Tensor::Allocate(dtype, dims));
  VisitDType(dtype, [&]<class T>(T) {
    std::generate_n(tensor.mutable_data<T>(), tensor.size(),
                    [&] { return RandomElement<T>(random); });
  });
  return tensor;
}

std::vector<double> Elements(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.DoubleAt(i);
  return values;
}

AssertionResult Close(const Tensor& actual, const Tensor& expected,
                      double tolerance) {
  if (!IsFloat(expected.dtype())) return Identical(actual, expected);
  double largest = 0;
  for (const double value : Elements(expected)) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const double allowed = tolerance * largest;
  AssertionResult result = Compare(actual, expected, [&](int64_t i) {
    const double got = actual.DoubleAt(i);
    const double wanted = expected.DoubleAt(i);
    return got == wanted || std::abs(got - wanted) <= allowed;
  });
  return result ? result : result << " within " << allowed;
}

AssertionResult Identical(const Tensor& actual, const Tensor& expected) {
  const int64_t size = SizeOf(expected.dtype());
  return Compare(actual, expected, [&](int64_t i) {
    return std::memcmp(actual.data() + i * size, expected.data() + i * size,
                       size) == 0;
  });
}

void ForEachIsa(absl::FunctionRef<void()> body) {
  const Isa best = HostIsa();
  for (const Isa isa : kIsas) {
    if (isa > best || (isa == Isa::kNeon) != (best == Isa::kNeon)) continue;
    SetHostIsa(isa);
    SCOPED_TRACE(Name(isa));
    body();
  }
  SetHostIsa(best);
}

void ForEachIsaAndDotProduct(absl::FunctionRef<void()> body) {
  ForEachIsa([&] {
    std::vector<DotProduct> available;
    std::ranges::copy_if(kDotProducts, std::back_inserter(available),
                         [](DotProduct dot) { return HostHas(dot); });
    for (const DotProduct dot : available) {
      SetBestDotProduct(dot);
      SCOPED_TRACE(Name(dot));
      body();
    }
    SetBestDotProduct(DotProduct::kSmmla);
  });
}

}  // namespace tarn::test
