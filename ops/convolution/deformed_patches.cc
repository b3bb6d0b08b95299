#include "ops/convolution/deformed_patches.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/window/window.h"

namespace tarn {
namespace {

constexpr int kMaxDeformedAxes = 3;

absl::StatusOr<WindowAxes> AxesOf(const DeformedPatches& op, DimsView x,
                                  const Dims& window) {
  return ResolveWindow({window, op.strides, op.dilations, op.pads},
                       x.subspan(2));
}

// The pixels around a point that lie within the image, and their weights.
class Neighbours {
 public:
  // Adds an axis, inside the earlier ones.
  void Split(float coordinate, int64_t size) {
    const bool is_near =
        coordinate > -1 && coordinate < static_cast<float>(size);
    const auto below =
        is_near ? static_cast<int64_t>(std::floor(coordinate)) : -2;
    const float fraction = coordinate - static_cast<float>(below);
    const auto earlier = pixels_;
    const int earlier_count = std::exchange(count_, 0);
    for (int i = 0; i < earlier_count; ++i) {
      for (const int64_t at : {below, below + 1}) {
        if (at < 0 || at >= size) continue;
        pixels_[count_++] = {
            earlier[i].index * size + at,
            earlier[i].weight * (at == below ? 1 - fraction : fraction)};
      }
    }
  }

  float Interpolate(const float* plane) const {
    float sum = 0;
    for (int i = 0; i < count_; ++i)
      sum += pixels_[i].weight * plane[pixels_[i].index];
    return sum;
  }

 private:
  struct Pixel {
    int64_t index = 0;
    float weight = 1;
  };

  std::array<Pixel, 1 << kMaxDeformedAxes> pixels_;
  int count_ = 1;
};

}  // namespace

void DeformedPatches::Fields(FieldVisitor& visit) {
  visit("strides", strides);
  visit("dilations", dilations);
  visit("pads", pads);
  visit("groups", groups);
}

absl::StatusOr<Inferred> DeformedPatches::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_ASSIGN_OR_RETURN(const std::optional<Dims> listed,
                        KnownInts("the window", inputs[2]));
  if (!listed) return Inferred::Awaiting({2}, {{DType::kF32}});
  const Dims& window = *listed;
  const auto axes = static_cast<int>(window.size());
  if (axes < 1 || axes > kMaxDeformedAxes) {
    return Unsupported("the window must have 1 to ", kMaxDeformedAxes,
                       " axes, not ", axes);
  }
  TARN_RETURN_IF_ERROR(CheckDType("the input", inputs[0], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckDType("the offsets", inputs[1], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the input", inputs[0], axes + 2, axes + 2));
  const Dims x = inputs[0].shape.value_or(Dims(axes + 2, kOpenDim));
  if (groups < 1 || (!IsOpen(x[1]) && x[1] % groups != 0)) {
    return Invalid("the channels of ", ToString(x), " do not make ", groups,
                   " groups");
  }
  if (!IsStatic(window)) {
    return Inferred::Awaiting({2}, {{DType::kF32, Dims(axes + 3, kOpenDim)}});
  }
  TARN_ASSIGN_OR_RETURN(const WindowAxes resolved, AxesOf(*this, x, window));
  Dims all_offsets = window;
  all_offsets.insert(all_offsets.end(), {groups, axes});
  TARN_RETURN_IF_ERROR(CheckShape(all_offsets));
  Dims offsets = {x[0], ElementCount(all_offsets)};
  Dims y = {x[0], x[1], ElementCount(window)};
  for (const WindowAxis& axis : resolved) {
    offsets.push_back(axis.output);
    y.push_back(axis.output);
  }
  TARN_RETURN_IF_ERROR(CheckDims("the offsets", inputs[1], offsets));
  return Inferred::From(inputs, {{DType::kF32, y}});
}

absl::Status DeformedPatches::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  TARN_ASSIGN_OR_RETURN(const WindowAxes axes,
                        AxesOf(*this, x.dims, ReadInts(args.inputs[2])));
  const int64_t pixels = ElementCount(DimsView(x.dims).subspan(2));
  const int64_t positions = ElementCount(DimsView(y.dims).subspan(3));
  const int64_t taps = y.dims[2];
  const int64_t channels = x.dims[1] / groups;
  args.threads.ParallelFor(x.dims[0] * groups * taps, [&](int64_t task, int) {
    const float* offsets =
        args.inputs[1].as<float>() + task * std::ssize(axes) * positions;
    const int64_t tap = task % taps;
    const int64_t first_plane = task / taps * channels;
    for (int64_t position = 0; position < positions; ++position) {
      Neighbours neighbours;
      int64_t inner_taps = taps;
      int64_t inner_positions = positions;
      for (int64_t a = 0; a < std::ssize(axes); ++a) {
        const WindowAxis& axis = axes[a];
        inner_taps /= axis.window;
        inner_positions /= axis.output;
        const int64_t usual =
            position / inner_positions % axis.output * axis.stride -
            axis.pad_begin + tap / inner_taps % axis.window * axis.dilation;
        neighbours.Split(
            static_cast<float>(usual) + offsets[a * positions + position],
            axis.input);
      }
      for (int64_t plane = first_plane; plane < first_plane + channels;
           ++plane) {
        y.as<float>()[(plane * taps + tap) * positions + position] =
            neighbours.Interpolate(x.as<float>() + plane * pixels);
      }
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
