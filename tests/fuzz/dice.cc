#include "tests/fuzz/dice.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace tarn::test {
namespace {

constexpr int64_t kMaxConstantBytes = 32 << 10;

void Store(DType dtype, int64_t integer, float real, char* to) {
  VisitDType(dtype, [&]<class T>(T) {
    T element = {};
    if constexpr (std::is_integral_v<T>) {
      element = static_cast<T>(integer);
    } else {
      element = static_cast<T>(real);
    }
    std::memcpy(to, &element, sizeof(element));
  });
}

}  // namespace

int64_t Dice::Extreme() {
  if (OneIn(6)) {
    return OneOf({INT64_MAX, INT64_MIN, INT64_MAX - 1, INT64_MIN + 1, kOpenDim,
                  NamedDim(0)});
  }
  // Those near 2^60 pass a check for overflow, and then are multiplied.
  const int bits =
      OneIn(3) ? 7 + Below(56) : OneOf({16, 20, 30, 31, 32, 55, 59, 60, 61});
  const int64_t value = (int64_t{1} << bits) + Below(3) - 1;
  return OneIn(6) ? -value : value;
}

int64_t Dice::IntegerFor(int64_t old) {
  if (OneIn(3)) return Extreme();
  if (OneIn(6)) return OneOf({7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 100});
  if (OneIn(3)) return static_cast<int64_t>(old + OneOf({1ULL, -1ULL}));
  return OneOf({-2, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5});
}

int64_t Dice::SizeFor(int64_t old) {
  const int64_t size = IntegerFor(old);
  return size < 0 ? ~size : size;
}

float Dice::RealFor(float old) {
  using Limits = std::numeric_limits<float>;
  if (OneIn(3)) return old * OneOf({-1.0F, 0.5F, 2.0F, 1.001F});
  if (OneIn(2)) return static_cast<float>(Below(17) - 4) / 4;
  const float size =
      OneIn(2) ? std::ldexp(1.0F, Below(140) - 70)
               : OneOf({Limits::quiet_NaN(), Limits::infinity(), Limits::max(),
                        Limits::min(), Limits::denorm_min(), 0.0F});
  return OneIn(3) ? -size : size;
}

DType Dice::Type() {
  return static_cast<DType>(Below(std::ssize(kDTypeNames)));
}

std::string Dice::Elements(DType dtype, int64_t count) {
  // A short run that repeats is as good, and quicker.
  constexpr int64_t kPeriod = 67;
  std::string bytes(count * SizeOf(dtype), '\0');
  const bool wild = OneIn(3);
  const int least = OneOf({-2, 0, 0, 1});
  const int choices = OneOf({1, 2, 4});
  for (int64_t i = 0; i < std::min(count, kPeriod); ++i) {
    const int small = least + Below(choices);
    const float real = 0.75F * static_cast<float>(small);
    Store(dtype, wild ? IntegerFor(small) : small, wild ? RealFor(real) : real,
          &bytes[i * SizeOf(dtype)]);
  }
  for (size_t done = kPeriod * SizeOf(dtype); done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(),
                std::min(done, bytes.size() - done));
  }
  return bytes;
}

void Dice::ChangeOneElement(DType dtype, std::string& bytes) {
  const int64_t count = std::ssize(bytes) / SizeOf(dtype);
  if (count == 0) return;
  Store(dtype, IntegerFor(1), RealFor(1), &bytes[Below(count) * SizeOf(dtype)]);
}

ShapeChange::ShapeChange(Dice& dice, DimsView example) : rank_(example.size()) {
  if (!example.empty()) {
    kind_ = dice.OneOf({Kind::kSize, Kind::kSize, Kind::kAxis, Kind::kAxis,
                        Kind::kHollow, Kind::kInsert, Kind::kErase});
    axis_ = dice.Below(std::ssize(example));
    empty_axis_ = dice.Below(std::ssize(example));
    old_size_ = example[axis_];
  }
  new_size_ = kind_ == Kind::kHollow ? int64_t{1} << (24 + dice.Below(30))
                                     : dice.SizeFor(old_size_);
}

Dims ShapeChange::Changed(Dims dims) const {
  if (kind_ == Kind::kSize) {
    std::replace(dims.begin(), dims.end(), old_size_, new_size_);
  } else if (dims.size() != rank_) {
    return dims;
  } else if (kind_ == Kind::kInsert) {
    dims.insert(dims.begin() + axis_, new_size_);
  } else if (kind_ == Kind::kErase) {
    dims.erase(dims.begin() + axis_);
  } else {
    dims[axis_] = new_size_;
    // Takes no memory, so no limit stops a loop along the other axis.
    if (kind_ == Kind::kHollow) dims[empty_axis_] = 0;
  }
  return dims;
}

void FitElements(DType dtype, DimsView dims, std::string& bytes) {
  if (!IsStatic(dims) || !CheckShape(dims).ok()) return;
  const int64_t size = ElementCount(dims) * SizeOf(dtype);
  if (size > kMaxConstantBytes) return;
  while (!bytes.empty() && std::ssize(bytes) < size) bytes += bytes;
  bytes.resize(size);
}

}  // namespace tarn::test
