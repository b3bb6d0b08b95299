#include <algorithm>
#include <cstdint>
#include <iterator>

#include "api/c/boundary.h"
#include "api/c/tensor_info.h"
#include "api/image/camera_frame.h"
#include "api/image/picture_input.h"

namespace tarn::c {
namespace {

absl::StatusOr<CameraFrame> ReadImage(const tarn_image* given) {
  TARN_RETURN_IF_ERROR(CheckNotNull(given, "the image"));
  TARN_ASSIGN_OR_RETURN(const tarn_image c, ReadStruct(given, "tarn_image"));
  static_assert(TARN_PIXELS_NV12 == static_cast<int>(PixelFormat::kNv12));
  if (static_cast<uint32_t>(c.format) > TARN_PIXELS_NV12) {
    return Invalid(static_cast<int>(c.format), " is no tarn_pixel_format");
  }
  const auto plane = [](const void* data, size_t bytes, size_t stride) {
    return Plane{static_cast<const uint8_t*>(data),
                 static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX)),
                 static_cast<int64_t>(std::min<size_t>(stride, INT64_MAX))};
  };
  return CameraFrame::Create(
      static_cast<PixelFormat>(c.format), {c.width, c.height}, c.rotation,
      plane(c.pixels, c.bytes, c.row_stride),
      plane(c.chroma, c.chroma_bytes, c.chroma_row_stride));
}

absl::StatusOr<Preprocessing> ReadPreprocessing(const tarn_preprocessing* given,
                                                const PictureInput& input) {
  TARN_ASSIGN_OR_RETURN(const tarn_preprocessing c,
                        ReadStruct(given, "tarn_preprocessing"));
  Preprocessing read{.fit = static_cast<Fit>(c.fit), .bgr = c.bgr != 0};
  if (c.white != 0) read.white = static_cast<float>(c.white);
  if (c.crop_fraction != 0) read.crop_fraction = c.crop_fraction;
  bool normalizes = false;
  for (int i = 0; i < input.channels; ++i) {
    read.mean.push_back(c.mean[i]);
    read.deviation.push_back(c.deviation[i] == 0 ? 1 : c.deviation[i]);
    normalizes |= read.mean.back() != 0 || read.deviation.back() != 1;
    normalizes |= input.dtype == DType::kI8 && c.deviation[i] != 0;
  }
  if (!normalizes) read.mean = read.deviation = {};
  TARN_RETURN_IF_ERROR(read.Check());
  return read;
}

struct Fitting {
  CameraFrame frame;
  PictureInput target;
  Preprocessing preprocessing;
};

absl::StatusOr<Fitting> ReadFitting(const tarn_image* image,
                                    const tarn_preprocessing* given,
                                    const tarn_tensor_info* input) {
  TARN_ASSIGN_OR_RETURN(const CameraFrame frame, ReadImage(image));
  TARN_RETURN_IF_ERROR(CheckNotNull(input, "the input"));
  TensorDesc desc;
  TARN_ASSIGN_OR_RETURN(desc.dtype, ReadDType(input->dtype));
  const absl::StatusOr<Dims> shape = ReadShape(input->shape, input->rank);
  if (!shape.ok()) {
    return WithContext(shape.status(), "the input must be a plan's");
  }
  desc.shape = *shape;
  // A program from before these fields may pass a shorter copy of the struct,
  // so they are read only where the input would be refused without them.
  const auto stated = [&]() -> std::optional<Quantization> {
    if (!(input->scale > 0)) return std::nullopt;
    return Quantization{input->scale, input->zero_point};
  };
  TARN_ASSIGN_OR_RETURN(
      PictureInput target,
      PictureInput::Of(desc, frame.size(),
                       desc.dtype == DType::kI8 || desc.dtype == DType::kI16
                           ? stated()
                           : std::nullopt));
  TARN_ASSIGN_OR_RETURN(const Preprocessing preprocessing,
                        ReadPreprocessing(given, target));
  if (desc.dtype == DType::kU8 && preprocessing.normalizes())
    target.quantization = stated();
  return Fitting{frame, target, preprocessing};
}

absl::Status GetMapping(const absl::StatusOr<Fitting>& fitting,
                        tarn_image_mapping* mapping) {
  TARN_RETURN_IF_ERROR(fitting.status());
  TARN_RETURN_IF_ERROR(CheckNotNull(mapping, "the mapping"));
  const PictureFit fit =
      fitting->target.FitOf(fitting->frame.size(), fitting->preprocessing);
  *mapping = {fit.scale_x(), fit.scale_y(), fit.offset_x(), fit.offset_y()};
  return absl::OkStatus();
}

absl::Status ImageToTensor(const absl::StatusOr<Fitting>& fitting, void* data,
                           size_t bytes) {
  TARN_RETURN_IF_ERROR(fitting.status());
  const auto& [frame, target, preprocessing] = *fitting;
  const TensorDesc desc = {target.dtype, target.dims()};
  const auto needed =
      static_cast<size_t>(ElementCount(*desc.shape) * SizeOf(desc.dtype));
  if (bytes < needed) {
    return Invalid(ToString(desc), " takes ", needed,
                   " bytes, but the buffer has ", bytes);
  }
  if (data == nullptr ||
      reinterpret_cast<uintptr_t>(data) % SizeOf(desc.dtype) != 0) {
    return Invalid("the buffer is NULL, or not aligned to ", SizeOf(desc.dtype),
                   " bytes");
  }
  return FillPictureInput(frame, target, preprocessing, data);
}

}  // namespace
}  // namespace tarn::c

tarn_status tarn_image_to_tensor(const tarn_image* image,
                                 const tarn_preprocessing* preprocessing,
                                 const tarn_tensor_info* input, void* data,
                                 size_t bytes) {
  return tarn::c::Report(tarn::c::ImageToTensor(
      tarn::c::ReadFitting(image, preprocessing, input), data, bytes));
}

tarn_status tarn_image_get_mapping(const tarn_image* image,
                                   const tarn_preprocessing* preprocessing,
                                   const tarn_tensor_info* input,
                                   tarn_image_mapping* mapping) {
  return tarn::c::Report(tarn::c::GetMapping(
      tarn::c::ReadFitting(image, preprocessing, input), mapping));
}
