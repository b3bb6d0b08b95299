#include "ops/resampling/resizer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "engine/base/arithmetic.h"
#include "engine/tensor/layout.h"
#include "ops/elementwise/widen.h"
#include "ops/movement/copy.h"
#include "ops/movement/strided.h"
#include "ops/simd/quantization/convert.h"
#include "ops/simd/resampling/blend.h"

namespace tarn {
namespace {

// Fewer outputs than this are made sooner than another thread starts on them.
constexpr int64_t kElementsPerTask = 8 << 10;

// The widest element that passes between passes.
constexpr int64_t kMaxElementBytes = 8;

// Hands out aligned arrays from scratch or, given none, only counts their
// bytes.
class Carver {
 public:
  explicit Carver(std::byte* scratch = nullptr) : scratch_(scratch) {}

  template <class T>
  T* Take(int64_t count) {
    std::byte* start = scratch_ == nullptr ? nullptr : scratch_ + used_;
    used_ += RoundUp(count * int64_t{sizeof(T)}, kAlignment);
    return reinterpret_cast<T*>(start);
  }

  int64_t used() const { return used_; }

 private:
  std::byte* scratch_;
  int64_t used_ = 0;
};

simd::Taps MakeTaps(const Resize& op, const ResizeAxis& axis, Carver& carver) {
  const int64_t count = axis.TapCount(op);
  auto* index = carver.Take<int32_t>(count * axis.output);
  auto* weight = carver.Take<float>(count * axis.output);
  if (index != nullptr) axis.FillTaps(op, index, weight);
  return {count, axis.input, axis.output, index, weight};
}

// One worker's resampled rows. The taps of an output are consecutive rows, so
// row r can live in slot r % size.
struct Ring {
  Ring(int64_t size, int64_t row_length, Carver& carver)
      : pitch(RoundUp(row_length, kAlignment / int64_t{sizeof(float)})),
        slots(carver.Take<float>(size > 1 ? size * pitch : 0)),
        held(carver.Take<int64_t>(size)),
        terms(carver.Take<const float*>(size)),
        weights(carver.Take<float>(size)) {}

  int64_t pitch;
  float* slots;
  int64_t* held;  // The input row in each slot.
  const float** terms;
  float* weights;
};

// Nearest, for any type. A pixel of a few bytes is not worth a call to memcpy.
template <int kBytes = 1>
void PickPixels(const simd::Taps taps, int64_t bytes, const std::byte* from,
                int64_t from_pitch, std::byte* to, int64_t to_pitch) {
  constexpr int kMostInlined = 4;
  if constexpr (kBytes <= kMostInlined) {
    if (bytes != kBytes)
      return PickPixels<kBytes + 1>(taps, bytes, from, from_pitch, to,
                                    to_pitch);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < taps.outputs; ++i) {
    std::memcpy(to + i * to_pitch, from + taps.index[i] * from_pitch,
                kBytes <= kMostInlined ? kBytes : bytes);
  }
}

enum class Direction : uint8_t { kToFloats, kToBytes };

// Between pixels of bytes that lie `pitch` apart, and dense ones of floats.
void ConvertRow(Direction direction, DType dtype, uint8_t zero_point,
                std::byte* bytes, int64_t pitch, float* floats, int64_t pixels,
                int64_t channels) {
  constexpr float kScale = 1;
  if (pitch == channels) channels *= std::exchange(pixels, 1);
  const simd::QuantizedRun run = {dtype, channels, &kScale, &zero_point};
  for (int64_t i = 0; i < pixels; ++i, bytes += pitch, floats += channels) {
    if (direction == Direction::kToFloats) {
      simd::Dequantize(run, bytes, floats);
    } else {
      simd::Quantize(run, floats, bytes);
    }
  }
}

}  // namespace

Resizer::Resizer(const Resize& op, DType dtype, const ResizeAxes& axes,
                 DimsView order)
    : op_(op),
      axes_(axes),
      blends_bytes_(SizeOf(dtype) == 1 &&
                    op.interpolation != Interpolation::kNearest) {
  // Paired from the inside, and run from the outside.
  const auto resized = [&](int64_t i) { return axes[order[i]].is_resized(); };
  int64_t channels = 1;
  for (int64_t i = std::ssize(order) - 1; i >= 0; --i) {
    if (resized(i)) {
      Pass pass{.columns = axes[order[i]], .channels = channels};
      takes_slices_ = passes_.empty() && i == std::ssize(order) - 2;
      if (i > 0 && resized(i - 1)) pass.rows = axes[order[--i]];
      for (int64_t j = 0; j < i; ++j) pass.planes *= axes[order[j]].output;
      passes_.insert(passes_.begin(), pass);
      channels *= pass.rows.input * pass.columns.input;
    } else {
      channels *= axes[order[i]].input;
    }
  }
  if (!order.empty()) innermost_ = static_cast<int>(order.back());

  for (const Pass& pass : passes_) {
    const int64_t row_length = pass.columns.output * pass.channels;
    Carver shared;
    Carver own;
    MakeTaps(op, pass.columns, shared);
    const Ring ring(MakeTaps(op, pass.rows, shared).count, row_length, own);
    if (blends_bytes_) {
      own.Take<float>(pass.columns.input * pass.channels);
      own.Take<float>(row_length);
    }
    scratch_size_.shared = std::max(scratch_size_.shared, shared.used());
    scratch_size_.per_worker = std::max(scratch_size_.per_worker, own.used());
    if (&pass == &passes_.back()) break;
    const int64_t element =
        op.interpolation == Interpolation::kNearest ? kMaxElementBytes : 4;
    between_bytes_ =
        std::max(between_bytes_,
                 RoundUp(pass.planes * pass.rows.output * row_length * element,
                         kAlignment));
  }
  scratch_size_.shared += (passes_.size() > 2 ? 2 : 1) * between_bytes_;
}

void Resizer::Run(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  if (passes_.empty()) return CopyTensor(x, y, args.threads);
  const auto image = [&](const TensorView& view, const Pass& pass) {
    return Image{view.dtype, view.as<std::byte>(),
                 takes_slices_ ? *RowPitch(view.dims, view.strides, innermost_)
                               : pass.channels};
  };
  Image from = image(x, passes_.front());
  const DType dtype = blends_bytes_ ? DType::kF32 : x.dtype;
  // Results between passes take turns at the end of the shared scratch.
  std::byte* end = args.SharedScratch<std::byte>() + scratch_size_.shared;
  for (int64_t i = 0; i + 1 < std::ssize(passes_); ++i) {
    std::byte* between = end - (i % 2 + 1) * between_bytes_;
    RunPass(passes_[i], from, {dtype, between, passes_[i].channels}, args);
    from = {dtype, between, passes_[i + 1].channels};
  }
  RunPass(passes_.back(), from, image(y, passes_.back()), args);
  if (op_.coordinates == Resize::Coordinates::kCrop) FillOutside(args);
}

void Resizer::RunPass(const Pass& pass, Image from, Image to,
                      const RunArgs& args) const {
  Carver shared(args.SharedScratch<std::byte>());
  const simd::Taps across = MakeTaps(op_, pass.columns, shared);
  const simd::Taps down = MakeTaps(op_, pass.rows, shared);
  const int64_t element =
      blends_bytes_ ? SizeOf(DType::kF32) : SizeOf(to.dtype);
  const int64_t channels = pass.channels;
  const int64_t row_length = across.outputs * channels;
  const bool streams = streams_ && &pass == &passes_.back();

  const auto zero_point = static_cast<uint8_t>(op_.zero_point);
  const bool widens = SizeOf(from.dtype) < element;
  const bool narrows = SizeOf(to.dtype) < element;

  // `widened` has room for the floats of an input row.
  const auto sample = [&](int64_t row, void* target, int64_t pitch,
                          float* widened) {
    std::byte* source =
        from.data + row * across.inputs * from.pitch * SizeOf(from.dtype);
    if (widens) {
      ConvertRow(Direction::kToFloats, from.dtype, zero_point, source,
                 from.pitch, widened, across.inputs, channels);
      return simd::SampleRow(across, channels, widened, channels,
                             static_cast<float*>(target), pitch);
    }
    if (element == sizeof(float)) {
      return simd::SampleRow(across, channels,
                             reinterpret_cast<const float*>(source), from.pitch,
                             static_cast<float*>(target), pitch);
    }
    PickPixels(across, channels * element, source, from.pitch * element,
               static_cast<std::byte*>(target), pitch * element);
  };
  const auto make_rows = [&](int64_t begin, int64_t end, int worker) {
    Carver own(args.WorkerScratch<std::byte>(worker));
    const Ring ring(down.count, row_length, own);
    std::fill_n(ring.held, down.count, -1);
    float* widened =
        blends_bytes_ ? own.Take<float>(across.inputs * channels) : nullptr;
    float* unrounded = blends_bytes_ ? own.Take<float>(row_length) : nullptr;
    const auto make_row = [&](int64_t plane, int64_t i, void* target,
                              int64_t pitch) {
      if (down.count == 1) {
        return sample(plane * down.inputs + down.index[i], target, pitch,
                      widened);
      }
      for (int64_t t = 0; t < down.count; ++t) {
        const int32_t index = down.index[t * down.outputs + i];
        const int64_t source = plane * down.inputs + index;
        const int64_t slot = down.count == 2 ? index & 1 : index % down.count;
        float* resampled = ring.slots + slot * ring.pitch;
        if (ring.held[slot] != source)
          sample(source, resampled, channels, widened);
        ring.held[slot] = source;
        ring.terms[t] = resampled;
        ring.weights[t] = down.weight[t * down.outputs + i];
      }
      auto* blended = static_cast<float*>(target);
      if (streams) {
        simd::StreamBlendedRows(ring.terms, ring.weights, down.count,
                                row_length, blended);
      } else {
        simd::BlendRows(ring.terms, ring.weights, down.count, across.outputs,
                        channels, blended, pitch);
      }
    };
    int64_t plane = begin / down.outputs;
    for (int64_t row = begin, i = begin % down.outputs; row < end; ++row, ++i) {
      if (i == down.outputs) {
        i = 0;
        ++plane;
      }
      std::byte* target =
          to.data + row * across.outputs * to.pitch * SizeOf(to.dtype);
      const int64_t row_bytes = row_length * SizeOf(to.dtype);
      if (SizeOf(to.dtype) == 1 && down.count == 1 && to.pitch == channels &&
          row > begin && i > 0 && down.index[i] == down.index[i - 1]) {
        std::memcpy(target, target - row_bytes, row_bytes);
      } else if (narrows) {
        make_row(plane, i, unrounded, channels);
        ConvertRow(Direction::kToBytes, to.dtype, zero_point, target, to.pitch,
                   unrounded, across.outputs, channels);
      } else {
        make_row(plane, i, target, to.pitch);
      }
    }
    if (streams) simd::FinishStreaming();
  };
  args.threads.ParallelForRanges(pass.planes * down.outputs,
                                 CeilDiv(kElementsPerTask, row_length),
                                 make_rows);
}

void Resizer::FillOutside(const RunArgs& args) const {
  const DType dtype = args.outputs[0].dtype;
  const double outside =
      IsFloat(dtype) ? op_.outside_value : std::nearbyint(op_.outside_value);
  alignas(kMaxElementBytes) std::byte element[kMaxElementBytes];
  Narrow(&outside,
         {.dtype = dtype, .data = element, .first = 0, .step = 1, .count = 1});
  for (int i = 0; i < std::ssize(axes_); ++i) {
    const ResizeAxis& axis = axes_[i];
    for (int64_t j = 0; axis.is_resized() && j < axis.output; ++j) {
      const double x = axis.Coordinate(op_, j);
      if (x >= 0 && x <= static_cast<double>(axis.input - 1)) continue;
      FillTensor(element, Narrowed(args.outputs[0], i, j, 1), args.threads);
    }
  }
}

}  // namespace tarn
