// A frame or a bitmap as a phone hands it over, read in place as if it were
// upright RGB.

#ifndef TARN_API_IMAGE_CAMERA_FRAME_H_
#define TARN_API_IMAGE_CAMERA_FRAME_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "api/image/pixel_source.h"

namespace tarn {

enum class PixelFormat : uint8_t { kRgba, kBgra, kRgb, kGrey, kNv21, kNv12 };

struct Plane {
  const uint8_t* data = nullptr;
  int64_t bytes = 0;
  int64_t row_stride = 0;  // 0 for rows without padding.
};

class CameraFrame final : public PixelSource {
 public:
  // `size` is as the pixels lie, and `rotation` the degrees clockwise that make
  // them upright. Without data, the `chroma` of NV21 and NV12 follows `pixels`.
  // Checks that every row lies within its plane.
  static absl::StatusOr<CameraFrame> Create(PixelFormat format,
                                            PictureSize size, int rotation,
                                            Plane pixels, Plane chroma);

  PictureSize size() const override;
  int channels() const override {
    return format_ == PixelFormat::kGrey ? 1 : 3;
  }
  int white() const override { return 255; }
  void Read(int64_t y, int64_t x, int64_t count,
            uint16_t* samples) const override;

 private:
  CameraFrame(PixelFormat format, PictureSize size, int rotation, Plane pixels,
              Plane chroma)
      : format_(format),
        stored_size_(size),
        rotation_(rotation),
        pixels_(pixels),
        chroma_(chroma) {}

  PixelFormat format_;
  PictureSize stored_size_;
  int rotation_;
  Plane pixels_;
  Plane chroma_;
};

}  // namespace tarn

#endif  // TARN_API_IMAGE_CAMERA_FRAME_H_
