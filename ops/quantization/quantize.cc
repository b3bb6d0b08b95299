#include "ops/quantization/quantize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/status.h"
#include "ops/simd/quantization/convert.h"

namespace tarn {
namespace {

using enum DType;

// Elements that are worth a task.
constexpr int64_t kGrain = 16 << 10;

absl::Status CheckParameter(absl::string_view role, const TensorDesc& parameter,
                            const TensorDesc& x, int64_t axis,
                            int64_t block_size) {
  if (!parameter.is_static() || !x.shape ||
      ElementCount(*parameter.shape) == 1) {
    return absl::OkStatus();
  }
  Dims expected = *x.shape;
  TARN_ASSIGN_OR_RETURN(const int along,
                        NormalizeAxis(axis, std::ssize(expected)));
  int64_t& size = expected[along];
  if (block_size == 0) return CheckDims(role, parameter, {size});
  if (!IsOpen(size)) size = CeilDiv(size, block_size);
  return CheckDims(role, parameter, expected);
}

absl::Status CheckParameters(Descs inputs, int64_t axis, int64_t block_size) {
  if (block_size < 0) return Invalid("the block size cannot be ", block_size);
  TARN_RETURN_IF_ERROR(CheckDType("the scale", inputs[1], {kF32}));
  TARN_RETURN_IF_ERROR(
      CheckParameter("the scale", inputs[1], inputs[0], axis, block_size));
  return CheckParameter("the zero point", inputs[2], inputs[0], axis,
                        block_size);
}

// Which parameters go with which elements of x, seen as [outer, length, inner].
class ParameterMap {
 public:
  struct Run {
    int64_t count;
    int64_t first_parameter;
    bool varies;
  };

  ParameterMap(const RunArgs& args, int64_t axis, int64_t block_size)
      : block_size_(block_size), inner_(args.inputs[0].size()) {
    if (args.inputs[1].size() == 1 && args.inputs[2].size() == 1) {
      block_size_ = 0;
      return;
    }
    const DimsView dims = args.inputs[0].dims;
    if (axis < 0) axis += std::ssize(dims);
    length_ = dims[axis];
    inner_ = ElementCount(dims.subspan(axis + 1));
  }

  // The longest that starts at this element.
  Run RunAt(int64_t element) const {
    const int64_t i = element % inner_;
    const int64_t l = element / inner_ % length_;
    if (block_size_ == 0) {
      return inner_ > 1 ? Run{inner_ - i, l, false} : Run{length_ - l, l, true};
    }
    const int64_t outer = element / inner_ / length_;
    const int64_t block =
        outer * CeilDiv(length_, block_size_) + l / block_size_;
    if (inner_ > 1) return {inner_ - i, block * inner_ + i, true};
    return {std::min(length_ - l, block_size_ - l % block_size_), block, false};
  }

 private:
  int64_t block_size_;
  int64_t length_ = 1;
  int64_t inner_;
};

template <class T>
T* ElementAt(const TensorView& view, int64_t index) {
  return static_cast<T*>(
      static_cast<void*>(view.as<std::byte>() + index * SizeOf(view.dtype)));
}

// Calls `convert(run, first element)` for all of x. With one scale and one zero
// point, x and the result may have any dense layout that they share.
void ForEachRun(
    const RunArgs& args, const ParameterMap& map,
    absl::FunctionRef<void(const simd::QuantizedRun&, int64_t)> convert) {
  const TensorView& scale = args.inputs[1];
  const TensorView& zero_point = args.inputs[2];
  const bool many_scales = scale.size() != 1;
  const bool many_zeros = zero_point.size() != 1;
  args.threads.ParallelForRanges(
      args.inputs[0].size(), kGrain, [&](int64_t at, int64_t end, int) {
        while (at < end) {
          const auto [count, first, varies] = map.RunAt(at);
          const simd::QuantizedRun run = {
              zero_point.dtype,
              std::min(count, end - at),
              ElementAt<float>(scale, many_scales ? first : 0),
              ElementAt<void>(zero_point, many_zeros ? first : 0),
              varies && many_scales,
              varies && many_zeros};
          convert(run, at);
          at += run.count;
        }
      });
}

simd::Interval FindInterval(absl::Span<const float> x,
                            const ThreadPool& threads) {
  if (std::ssize(x) <= kGrain)
    return simd::IntervalWithZero(x.data(), std::ssize(x));
  std::array<simd::Interval, ThreadPool::kMaxThreads> of_worker;
  const auto widen = [](simd::Interval& interval, simd::Interval other) {
    interval = {std::min(interval.low, other.low),
                std::max(interval.high, other.high)};
  };
  threads.ParallelForRanges(
      std::ssize(x), kGrain, [&](int64_t begin, int64_t end, int worker) {
        widen(of_worker[worker],
              simd::IntervalWithZero(x.data() + begin, end - begin));
      });
  for (int i = 1; i < threads.size(); ++i) widen(of_worker[0], of_worker[i]);
  return of_worker[0];
}

}  // namespace

absl::StatusOr<Inferred> Quantize::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckDType("the input", inputs[0], {kF32}));
  TARN_RETURN_IF_ERROR(
      CheckDType("the zero point", inputs[2], {kU8, kI8, kU16, kI16}));
  TARN_RETURN_IF_ERROR(CheckParameters(inputs, axis, block_size));
  return Inferred::From(inputs, {{inputs[2].dtype, inputs[0].shape}});
}

absl::Status Quantize::ApplyOnPhysicalTensor(const RunArgs& args) const {
  ForEachRun(args, ParameterMap(args, axis, block_size),
             [&](const simd::QuantizedRun& run, int64_t at) {
               simd::Quantize(run, ElementAt<float>(args.inputs[0], at),
                              ElementAt<void>(args.outputs[0], at));
             });
  return absl::OkStatus();
}

absl::StatusOr<Inferred> Dequantize::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(
      CheckDType("the input", inputs[0], {kU8, kI8, kU16, kI16, kI32}));
  TARN_RETURN_IF_ERROR(
      CheckDType("the zero point", inputs[2], {inputs[0].dtype}));
  TARN_RETURN_IF_ERROR(CheckParameters(inputs, axis, block_size));
  return Inferred::From(inputs, {{kF32, inputs[0].shape}});
}

absl::Status Dequantize::ApplyOnPhysicalTensor(const RunArgs& args) const {
  ForEachRun(args, ParameterMap(args, axis, block_size),
             [&](const simd::QuantizedRun& run, int64_t at) {
               simd::Dequantize(run, ElementAt<void>(args.inputs[0], at),
                                ElementAt<float>(args.outputs[0], at));
             });
  return absl::OkStatus();
}

absl::StatusOr<Inferred> DynamicQuantize::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  TARN_RETURN_IF_ERROR(CheckDType("the input", inputs[0], {kF32}));
  const std::optional<Dims>& shape = inputs[0].shape;
  Dims items;
  if (per_item) {
    TARN_RETURN_IF_ERROR(CheckRank("the input", inputs[0], 1, kMaxRank));
    items = {shape ? shape->front() : kOpenDim};
  }
  return Inferred::From(inputs, {{kU8, shape}, {kF32, items}, {kU8, items}});
}

absl::Status DynamicQuantize::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const int64_t items = args.outputs[1].size();
  const int64_t size = args.inputs[0].size() / items;
  for (int64_t item = 0; item < items; ++item) {
    const float* x = args.inputs[0].as<float>() + item * size;
    uint8_t* y = args.outputs[0].as<uint8_t>() + item * size;
    float& scale = args.outputs[1].as<float>()[item];
    uint8_t& zero_point = args.outputs[2].as<uint8_t>()[item];
    const auto [low, high] =
        FindInterval(absl::MakeSpan(x, size), args.threads);
    scale = symmetric ? std::max(-low, high) / 127 : (high - low) / 255;
    // Any scale serves a tensor of zeros; ONNX Runtime gives 1.
    if (high == low) scale = 1;
    // Unlike a clamp, these two take the NaN of an infinite range to 0.
    const float steps = std::fmin(std::fmax(-low / scale, 0.0F), 255.0F);
    zero_point = static_cast<uint8_t>(symmetric ? 128 : std::nearbyint(steps));
    args.threads.ParallelForRanges(
        size, kGrain, [&](int64_t begin, int64_t end, int) {
          simd::Quantize({kU8, end - begin, &scale, &zero_point}, x + begin,
                         y + begin);
        });
  }
  return absl::OkStatus();
}

}  // namespace tarn
