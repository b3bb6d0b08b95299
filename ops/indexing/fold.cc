#include "ops/indexing/fold.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/window/window.h"

namespace tarn {
namespace {

absl::StatusOr<WindowAxes> Resolve(const Fold& op, DimsView image,
                                   DimsView window) {
  return ResolveWindow({window, op.strides, op.dilations, op.pads}, image);
}

// Adds the values of one tap, at all positions of the window, to the image.
// Returns the next tap's values.
const float* AddTap(const WindowAxes& axes, const int64_t (&tap)[3],
                    const float* from, float* image) {
  for (int64_t d = 0; d < axes[0].output; ++d) {
    for (int64_t h = 0; h < axes[1].output; ++h, from += axes[2].output) {
      const int64_t z = axes[0].Start(d) + tap[0] * axes[0].dilation;
      const int64_t y = axes[1].Start(h) + tap[1] * axes[1].dilation;
      if (z < 0 || z >= axes[0].input || y < 0 || y >= axes[1].input) continue;
      float* row = image + (z * axes[1].input + y) * axes[2].input;
      for (int64_t w = 0; w < axes[2].output; ++w) {
        const int64_t x = axes[2].Start(w) + tap[2] * axes[2].dilation;
        if (x >= 0 && x < axes[2].input) row[x] += from[w];
      }
    }
  }
  return from;
}

}  // namespace

absl::StatusOr<Inferred> Fold::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckDType("the columns", inputs[0], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the columns", inputs[0], 3, 3));
  TARN_ASSIGN_OR_RETURN(const auto image,
                        KnownInts("the image shape", inputs[1], 3));
  TARN_ASSIGN_OR_RETURN(const auto window,
                        KnownInts("the window", inputs[2], 3));
  if (!image) return Inferred::Awaiting({1, 2}, {{DType::kF32}});
  const Dims columns = inputs[0].shape.value_or(Dims(3, kOpenDim));
  Dims dims = {columns[0], kOpenDim};
  dims.insert(dims.end(), image->begin(), image->end());
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  if (!IsKnown(image) || !IsKnown(window)) {
    return Inferred::Awaiting({1, 2}, {{DType::kF32, dims}});
  }

  TARN_ASSIGN_OR_RETURN(const WindowAxes axes, Resolve(*this, *image, *window));
  Dims sizes;
  Dims positions;
  for (const WindowAxis& axis : axes) {
    sizes.push_back(axis.window);
    positions.push_back(axis.output);
  }
  TARN_RETURN_IF_ERROR(CheckWindowFits(axes, *image, positions));
  TARN_RETURN_IF_ERROR(CheckShape(sizes));
  TARN_RETURN_IF_ERROR(CheckShape(positions));
  const int64_t taps = ElementCount(sizes);
  if (!IsOpen(columns[1])) dims[1] = columns[1] / taps;
  TARN_RETURN_IF_ERROR(
      CheckDims("the columns", inputs[0],
                {dims[0], IsOpen(dims[1]) ? kOpenDim : dims[1] * taps,
                 ElementCount(positions)}));
  return Inferred::From(inputs, {{DType::kF32, dims}});
}

absl::Status Fold::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  TARN_ASSIGN_OR_RETURN(
      WindowAxes axes,
      Resolve(*this, DimsView(y.dims).subspan(2), ReadInts(args.inputs[2])));
  axes.insert(axes.begin(), 3 - axes.size(), WindowAxis{});
  const int64_t planes = y.dims[0] * y.dims[1];
  const int64_t pixels = y.size() / planes;
  const int64_t values = args.inputs[0].size() / planes;
  args.threads.ParallelFor(planes, [&](int64_t plane, int /*worker*/) {
    const float* from = args.inputs[0].as<float>() + plane * values;
    float* image = y.as<float>() + plane * pixels;
    std::fill_n(image, pixels, 0.0f);
    for (int64_t d = 0; d < axes[0].window; ++d) {
      for (int64_t h = 0; h < axes[1].window; ++h) {
        for (int64_t w = 0; w < axes[2].window; ++w) {
          from = AddTap(axes, {d, h, w}, from, image);
        }
      }
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
