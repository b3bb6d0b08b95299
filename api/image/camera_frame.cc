#include "api/image/camera_frame.h"

#include <algorithm>
#include <optional>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

bool HasChroma(PixelFormat format) {
  return format == PixelFormat::kNv21 || format == PixelFormat::kNv12;
}

int BytesPerPixel(PixelFormat format) {
  if (format == PixelFormat::kRgba || format == PixelFormat::kBgra) return 4;
  return format == PixelFormat::kRgb ? 3 : 1;
}

// The last row needs no padding, and Android's often has none.
absl::Status CheckPlane(absl::string_view what, const Plane& plane,
                        int64_t rows, int64_t row_bytes) {
  if (plane.data == nullptr) return Invalid("the ", what, " are NULL");
  if (plane.row_stride < row_bytes) {
    return Invalid("a row of the ", what, " takes ", row_bytes,
                   " bytes, but the stride is ", plane.row_stride);
  }
  const std::optional<int64_t> needed =
      (Checked(rows - 1) * plane.row_stride + row_bytes).value();
  if (needed && *needed <= plane.bytes) return absl::OkStatus();
  return Invalid("the ", what, " have ", plane.bytes, " bytes, too few for ",
                 rows, " rows of ", row_bytes, " at a stride of ",
                 plane.row_stride);
}

// JFIF's full-range BT.601, in units of 2^-16.
void YuvToRgb(int luma, int u, int v, uint16_t* rgb) {
  const auto channel = [&](int offset) {
    return static_cast<uint16_t>(
        std::clamp(luma + ((offset + 32768) >> 16), 0, 255));
  };
  u -= 128;
  v -= 128;
  rgb[0] = channel(91881 * v);
  rgb[1] = channel(-22554 * u - 46802 * v);
  rgb[2] = channel(116130 * u);
}

// A line through the stored pixels.
struct Walk {
  void Step() {
    y += y_step;
    x += x_step;
  }

  int64_t y;
  int64_t x;
  int64_t y_step;
  int64_t x_step;
};

// Where an upright row runs, from its pixel (y, x) on.
Walk WalkOf(int rotation, PictureSize stored, int64_t y, int64_t x) {
  switch (rotation) {
    case 90:
      return {stored.height - 1 - x, y, -1, 0};
    case 180:
      return {stored.height - 1 - y, stored.width - 1 - x, 0, -1};
    case 270:
      return {x, stored.width - 1 - y, 1, 0};
    default:
      return {y, x, 0, 1};
  }
}

}  // namespace

absl::StatusOr<CameraFrame> CameraFrame::Create(PixelFormat format,
                                                PictureSize size, int rotation,
                                                Plane pixels, Plane chroma) {
  if (size.width < 1 || size.height < 1) {
    return Invalid("an image cannot have the size ", ToString(size));
  }
  if (rotation % 90 != 0) {
    return Invalid("the rotation must be 0, 90, 180 or 270, not ", rotation);
  }
  const int64_t row_bytes = size.width * BytesPerPixel(format);
  if (pixels.row_stride == 0) pixels.row_stride = row_bytes;
  TARN_RETURN_IF_ERROR(CheckPlane("pixels", pixels, size.height, row_bytes));

  if (HasChroma(format)) {
    const int64_t pair_bytes = RoundUp(size.width, 2);
    if (chroma.row_stride == 0) {
      chroma.row_stride = std::max(pixels.row_stride, pair_bytes);
    }
    if (chroma.data == nullptr) {
      const int64_t start =
          std::min(pixels.bytes, (Checked(size.height) * pixels.row_stride)
                                     .value()
                                     .value_or(INT64_MAX));
      chroma.data = pixels.data + start;
      chroma.bytes = pixels.bytes - start;
    }
    TARN_RETURN_IF_ERROR(CheckPlane("chroma samples", chroma,
                                    CeilDiv(size.height, 2), pair_bytes));
  }
  return CameraFrame(format, size, (rotation % 360 + 360) % 360, pixels,
                     chroma);
}

PictureSize CameraFrame::size() const {
  if (rotation_ % 180 == 0) return stored_size_;
  return {stored_size_.height, stored_size_.width};
}

void CameraFrame::Read(int64_t y, int64_t x, int64_t count,
                       uint16_t* samples) const {
  const int pixel_bytes = BytesPerPixel(format_);
  const int red = format_ == PixelFormat::kBgra ? 2 : 0;
  const int u = format_ == PixelFormat::kNv21 ? 1 : 0;
  Walk at = WalkOf(rotation_, stored_size_, y, x);
  for (int64_t i = 0; i < count; ++i, at.Step()) {
    const uint8_t* pixel =
        pixels_.data + at.y * pixels_.row_stride + at.x * pixel_bytes;
    if (HasChroma(format_)) {
      const uint8_t* pair =
          chroma_.data + (at.y >> 1) * chroma_.row_stride + (at.x & ~1);
      YuvToRgb(*pixel, pair[u], pair[1 - u], samples + 3 * i);
    } else if (format_ == PixelFormat::kGrey) {
      samples[i] = *pixel;
    } else {
      samples[3 * i] = pixel[red];
      samples[3 * i + 1] = pixel[1];
      samples[3 * i + 2] = pixel[2 - red];
    }
  }
}

}  // namespace tarn
