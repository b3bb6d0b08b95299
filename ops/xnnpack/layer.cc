#include "ops/xnnpack/layer.h"

#include <xnnpack.h>

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn::xnnpack {
namespace {

static_assert(kOverreadBytes >= XNN_EXTRA_BYTES);

// Output channels are packed in blocks of about this many.
constexpr int64_t kChannelBlock = 8;

// The table lies outside the arena, and is filled while planning.
constexpr int64_t kMaxTableBytes = 256 << 20;

absl::Status ToStatus(xnn_status status) {
  if (status == xnn_status_success) return absl::OkStatus();
  if (status == xnn_status_out_of_memory) {
    return absl::ResourceExhaustedError("XNNPACK is out of memory");
  }
  return absl::InternalError(
      absl::StrCat("XNNPACK cannot run the layer: its status is ", status));
}

bool IsPointwise(const LayerShape& shape) {
  return shape.y.is_pointwise() && shape.x.is_pointwise();
}

bool IsFullyConnected(const LayerShape& shape) {
  return IsPointwise(shape) && shape.groups == 1 &&
         shape.y.input * shape.x.input == 1;
}

bool HasDepthwiseKernel(const LayerShape& shape) {
  const int64_t taps = shape.taps();
  return shape.group_inputs == 1 && shape.group_outputs == 1 &&
         (taps == 4 || taps == 9 || taps == 25);
}

// An address for each tap of each output pixel. Depthwise kernels share those
// of overlapping windows, and leave gaps between distant ones.
double TableBytes(const LayerShape& shape) {
  if (IsPointwise(shape)) return 0;
  const WindowAxis& x = shape.x;
  const int64_t step =
      HasDepthwiseKernel(shape) && x.dilation == 1 ? x.stride : x.window;
  const double columns =
      static_cast<double>(x.output - 1) * static_cast<double>(step) +
      static_cast<double>(x.window);
  return columns * static_cast<double>(shape.y.window) *
         static_cast<double>(shape.y.output) * sizeof(float*);
}

}  // namespace

absl::Status LayerShape::Check() const {
  // It takes these in 32 bits, and adds them up there.
  constexpr int64_t kLargest = 1 << 28;
  for (const WindowAxis& axis : {y, x}) {
    if (std::max({groups, axis.span(), axis.stride, axis.dilation,
                  axis.pad_begin, axis.pad_end}) > kLargest) {
      return Unsupported("its groups or its window go beyond ", kLargest);
    }
  }
  if (TableBytes(*this) > kMaxTableBytes) {
    return Unsupported("its table of pixels would take more than ",
                       kMaxTableBytes, " bytes");
  }
  return absl::OkStatus();
}

bool LayerShape::IsEfficient() const {
  return groups == 1 || group_outputs >= kChannelBlock ||
         HasDepthwiseKernel(*this);
}

double LayerShape::HeldBytes() const {
  const int64_t channels = HasDepthwiseKernel(*this)
                               ? RoundUp(groups, kChannelBlock)
                               : groups * RoundUp(group_outputs, kChannelBlock);
  const auto floats_per_channel =
      static_cast<double>(taps() * group_inputs + 1);
  return static_cast<double>(channels) * floats_per_channel * sizeof(float) +
         TableBytes(*this);
}

absl::StatusOr<std::unique_ptr<Layer>> Layer::Create(
    const LayerShape& shape, const LayerOptions& options) {
  TARN_RETURN_IF_ERROR(ToStatus(xnn_initialize(/*allocator=*/nullptr)));
  std::unique_ptr<Layer> layer(new Layer(shape));
  const WindowAxis& y = shape.y;
  const WindowAxis& x = shape.x;
  TARN_RETURN_IF_ERROR(ToStatus(
      IsFullyConnected(shape)
          ? xnn_create_fully_connected_nc_f32(
                shape.group_inputs, shape.group_outputs, options.input_pitch,
                options.output_pitch, options.weights, options.bias,
                options.low, options.high, /*flags=*/0, &layer->operator_)
          : xnn_create_convolution2d_nhwc_f32(
                y.pad_begin, x.pad_end, y.pad_end, x.pad_begin, y.window,
                x.window, y.stride, x.stride, y.dilation, x.dilation,
                shape.groups, shape.group_inputs, shape.group_outputs,
                options.input_pitch, options.output_pitch, options.weights,
                options.bias, options.low, options.high, /*flags=*/0,
                &layer->operator_)));

  // The first setup allocates the table, and later ones only note how far the
  // input has moved. XNNPACK knows padding by its address, which no pixel can
  // have if the input starts above user space. Nothing is read or written here.
  auto* const nowhere = reinterpret_cast<float*>(uintptr_t{1} << 55);
  TARN_RETURN_IF_ERROR(layer->PointAt(nowhere, nowhere, /*threads=*/nullptr));
  return layer;
}

Layer::~Layer() {
  if (operator_ != nullptr) xnn_delete_operator(operator_);
}

absl::Status Layer::PointAt(const float* input, float* output,
                            pthreadpool* threads) {
  return ToStatus(IsFullyConnected(shape_)
                      ? xnn_setup_fully_connected_nc_f32(
                            operator_, shape_.batch, input, output, threads)
                      : xnn_setup_convolution2d_nhwc_f32(
                            operator_, shape_.batch, shape_.y.input,
                            shape_.x.input, input, output, threads));
}

absl::Status Layer::Run(const float* input, float* output,
                        pthreadpool* threads) {
  const std::scoped_lock lock(turn_);
  TARN_RETURN_IF_ERROR(PointAt(input, output, threads));
  return ToStatus(xnn_run_operator(operator_, threads));
}

}  // namespace tarn::xnnpack
