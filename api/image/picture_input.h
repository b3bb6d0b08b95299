// Makes a model's input from a picture. The input's shape tells the size, the
// number of channels and where they lie; a Preprocessing tells the rest.

#ifndef TARN_API_IMAGE_PICTURE_INPUT_H_
#define TARN_API_IMAGE_PICTURE_INPUT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "api/image/pixel_source.h"
#include "engine/graph/metadata.h"
#include "engine/tensor/tensor_desc.h"

namespace tarn {

// Where a picture lies once it is fitted to an input.
struct PictureFit {
  // A point of the input is at (x * scale_x + offset_x, y * scale_y + offset_y)
  // in the upright picture. Both count pixels from the top left corner.
  double scale_x() const {
    return static_cast<double>(picture.width) /
           static_cast<double>(resized.width);
  }
  double scale_y() const {
    return static_cast<double>(picture.height) /
           static_cast<double>(resized.height);
  }
  double offset_x() const { return static_cast<double>(-left) * scale_x(); }
  double offset_y() const { return static_cast<double>(-top) * scale_y(); }

  PictureSize picture;
  PictureSize resized;
  // Of the resized picture's corner in the input. Negative if it is cropped.
  int64_t left = 0;
  int64_t top = 0;
};

// How a model takes a picture.
struct PictureInput {
  // `input` must be float, u8, or quantized i8 or i16, and [1,C,H,W],
  // [1,H,W,C], [C,H,W] or [H,W,C] with 1 or 3 channels. Its open sides become
  // those of `open_sides`.
  static absl::StatusOr<PictureInput> Of(
      const TensorDesc& input, PictureSize open_sides,
      std::optional<Quantization> quantization = std::nullopt);

  Dims dims() const;

  PictureFit FitOf(PictureSize picture,
                   const Preprocessing& preprocessing) const;

  DType dtype = DType::kF32;
  bool batched = true;
  bool channels_last = false;
  int channels = 3;
  PictureSize size = {};
  std::optional<Quantization> quantization = std::nullopt;
};

// Writes the whole of `input` to `elements`. Bytes get the normalized values
// through their quantization. Without a mean or a deviation, black to white
// spans their range instead, which is what a converter calibrates them for.
absl::Status FillPictureInput(const PixelSource& picture,
                              const PictureInput& input,
                              const Preprocessing& preprocessing,
                              void* elements);

}  // namespace tarn

#endif  // TARN_API_IMAGE_PICTURE_INPUT_H_
