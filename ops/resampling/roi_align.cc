#include "ops/resampling/roi_align.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/resampling/pixel_sum.h"

namespace tarn {
namespace {

constexpr int64_t kMaxSamples = 1024;

// One side of a box, in pixels.
struct Side {
  Side(const RoiAlign& op, float from, float to, int64_t bins) {
    const float shift = op.half_pixel ? 0.5f : 0;
    start = from * op.scale - shift;
    float length = to * op.scale - shift - start;
    if (!op.half_pixel) length = std::max(length, 1.0f);
    bin = length / static_cast<float>(bins);
    samples = op.samples > 0 ? static_cast<float>(op.samples)
                             : std::max(std::ceil(bin), 0.0f);
  }

  bool is_valid() const {
    return std::isfinite(start + bin) && samples <= kMaxSamples;
  }

  float Position(int64_t index, int sample) const {
    return start + static_cast<float>(index) * bin +
           (static_cast<float>(sample) + 0.5f) * bin / samples;
  }

  // The samples of a bin that are worth a visit, as [first, end). All that lie
  // outside the image are alike, so one on each side stands for the rest.
  std::pair<int, int> Samples(int64_t index, int64_t size) const {
    const int count = static_cast<int>(samples);
    if (count <= 2 || bin <= 0) return {0, count};
    const auto count_until = [&](float limit) {
      int low = 0;
      for (int high = count; low < high;) {
        const int middle = (low + high) / 2;
        if (Position(index, middle) <= limit) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      return low;
    };
    return {std::max(count_until(-2) - 1, 0),
            std::min(count_until(static_cast<float>(size)) + 1, count)};
  }

  float start;
  float bin;
  float samples;  // In each bin.
};

// The two pixels around a position. Well outside the image, they weigh nothing.
struct Neighbours {
  Neighbours(float position, int64_t size, int64_t stride) {
    if (!(position >= -1 && position <= static_cast<float>(size))) return;
    const double x =
        std::clamp<double>(position, 0, static_cast<double>(size - 1));
    const auto low = static_cast<int64_t>(x);
    offset[0] = low * stride;
    offset[1] = std::min(low + 1, size - 1) * stride;
    weight[1] = static_cast<float>(x - static_cast<double>(low));
    weight[0] = 1 - weight[1];
  }

  int64_t offset[2] = {};
  float weight[2] = {};
};

// Calls `visit(pixel, weight)` for the four neighbours of each sample of a bin.
template <class Visitor>
void ForEachTap(const TensorView& x, const float* image, const Side& down,
                int64_t row, const Side& across, int64_t column,
                Visitor visit) {
  const auto [top, bottom] = down.Samples(row, x.dims[2]);
  const auto [left, right] = across.Samples(column, x.dims[3]);
  for (int i = top; i < bottom; ++i) {
    const Neighbours v(down.Position(row, i), x.dims[2], x.strides[2]);
    for (int j = left; j < right; ++j) {
      const Neighbours h(across.Position(column, j), x.dims[3], x.strides[3]);
      for (int k = 0; k < 4; ++k) {
        visit(image + v.offset[k / 2] + h.offset[k % 2],
              v.weight[k / 2] * h.weight[k % 2]);
      }
    }
  }
}

void PoolBin(const RoiAlign& op, const RunArgs& args, int64_t box, int64_t row,
             int64_t column) {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  const float* corners = args.inputs[1].as<float>() + 4 * box;
  const Side across(op, corners[0], corners[2], op.width);
  const Side down(op, corners[1], corners[3], op.height);
  const float* image =
      x.as<float>() + IntAt(args.inputs[2], box) * x.strides[0];
  float* to = y.as<float>() + box * y.strides[0] + row * y.strides[2] +
              column * y.strides[3];
  const float samples = down.samples * across.samples;
  if (op.mode == RoiAlign::Mode::kAverage || samples == 0) {
    PixelSum sum(x, y, to);
    ForEachTap(x, image, down, row, across, column,
               [&](const float* pixel, float weight) {
                 if (weight != 0) sum.Add(pixel, weight / samples);
               });
    return sum.Flush();
  }
  bool is_first = true;
  ForEachTap(x, image, down, row, across, column,
             [&](const float* pixel, float weight) {
               for (int64_t c = 0; c < y.dims[1]; ++c) {
                 const float value = weight * pixel[c * x.strides[1]];
                 float& largest = to[c * y.strides[1]];
                 if (is_first || value > largest || std::isnan(value)) {
                   largest = value;
                 }
               }
               is_first = false;
             });
}

}  // namespace

absl::StatusOr<Inferred> RoiAlign::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckDType("the image", inputs[0], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the image", inputs[0], 4, 4));
  TARN_RETURN_IF_ERROR(CheckDType("the boxes", inputs[1], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckDims("the boxes", inputs[1], {kOpenDim, 4}));
  const int64_t boxes = inputs[1].shape ? inputs[1].shape->front() : kOpenDim;
  TARN_RETURN_IF_ERROR(
      CheckDType("the batch indices", inputs[2], {DType::kI64, DType::kI32}));
  TARN_RETURN_IF_ERROR(CheckDims("the batch indices", inputs[2], {boxes}));
  if (height < 1 || width < 1) {
    return Invalid("there must be at least one bin, not ", height, "x", width);
  }
  const Dims image = inputs[0].shape.value_or(Dims(4, kOpenDim));
  if (image[2] == 0 || image[3] == 0) {
    return Invalid("the image ", ToString(image), " has no pixel to sample");
  }
  Inferred inferred = Inferred::From(
      inputs, {{DType::kF32, Dims{boxes, image[1], height, width}}});
  if (inferred.validated) {
    // Samples along one side of a box that covers the image.
    const auto along = [&](int64_t bins, int64_t size) {
      const int64_t each = samples > 0 ? samples : CeilDiv(size, bins);
      return static_cast<double>(bins) *
             static_cast<double>(std::min(each, kMaxSamples));
    };
    inferred.flops = 8 * static_cast<double>(boxes) *
                     static_cast<double>(image[1]) * along(height, image[2]) *
                     along(width, image[3]);
  }
  return inferred;
}

// The image and the result may have any strides.
absl::Status RoiAlign::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const int64_t batch = args.inputs[0].dims[0];
  const int64_t boxes = args.outputs[0].dims[0];
  for (int64_t box = 0; box < boxes; ++box) {
    const int64_t item = IntAt(args.inputs[2], box);
    if (item < 0 || item >= batch) {
      return Invalid("box ", box, " is on image ", item, " of a batch of ",
                     batch);
    }
    const float* corners = args.inputs[1].as<float>() + 4 * box;
    if (!Side(*this, corners[0], corners[2], width).is_valid() ||
        !Side(*this, corners[1], corners[3], height).is_valid()) {
      return Invalid("box ", box, " must be finite, and need at most ",
                     kMaxSamples, " samples along a bin");
    }
  }
  args.threads.ParallelFor(boxes * height, [&](int64_t task, int /*worker*/) {
    for (int64_t column = 0; column < width; ++column) {
      PoolBin(*this, args, task / height, task % height, column);
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
