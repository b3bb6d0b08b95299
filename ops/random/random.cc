#include "ops/random/random.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"

namespace tarn {
namespace {

constexpr int64_t kPairsPerTask = 1024;

// SplitMix64, by Steele, Lea and Flood: number `index` of the series `key`.
uint64_t RandomBits(uint64_t key, uint64_t index) {
  uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

template <class T>
void Draw(bool normal, uint64_t key, const RunArgs& args) {
  const auto uniform = [key](int64_t index) {
    constexpr int kDigits = std::numeric_limits<T>::digits;
    return static_cast<T>(RandomBits(key, index) >> (64 - kDigits)) /
           static_cast<T>(uint64_t{1} << kDigits);
  };
  const int64_t count = args.outputs[0].size();
  T* const y = args.outputs[0].as<T>();
  args.threads.ParallelForRanges(
      CeilDiv(count, 2), kPairsPerTask, [&](int64_t begin, int64_t end, int) {
        for (int64_t i = 2 * begin; i < 2 * end; i += 2) {
          T first = uniform(i);
          T second = uniform(i + 1);
          if (normal) {  // The Box-Muller transform.
            const T radius = std::sqrt(-2 * std::log(1 - first));
            const T angle = 2 * std::numbers::pi_v<T> * second;
            first = radius * std::cos(angle);
            second = radius * std::sin(angle);
          }
          y[i] = first;
          if (i + 1 < count) y[i + 1] = second;
        }
      });
}

}  // namespace

absl::StatusOr<Inferred> Random::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  TARN_RETURN_IF_ERROR(
      CheckDType("the result", {dtype}, {DType::kF32, DType::kF64}));
  TARN_ASSIGN_OR_RETURN(const std::optional<Dims> shape,
                        KnownInts("the shape", inputs[0]));
  Inferred inferred = inputs[0].value
                          ? Inferred::From(inputs, {{dtype, shape}})
                          : Inferred::Awaiting({0}, {{dtype, shape}});
  inferred.is_random = true;
  return inferred;
}

absl::Status Random::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const uint64_t key =
      RandomBits(RandomBits(args.random_key, 0), std::bit_cast<uint32_t>(seed));
  (dtype == DType::kF32 ? Draw<float> : Draw<double>)(normal, key, args);
  return absl::OkStatus();
}

}  // namespace tarn
