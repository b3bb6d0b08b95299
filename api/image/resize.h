// Fits a picture to a model: resize, keeping the proportions, then crop the
// centre.
//
// A model is most accurate on pixels made the way its training pixels were. So
// sizes, offsets, the filter and the rounding are those of torchvision's Resize
// and CenterCrop on a Pillow image.

#ifndef TARN_API_IMAGE_RESIZE_H_
#define TARN_API_IMAGE_RESIZE_H_

#include "absl/status/statusor.h"
#include "api/image/pixel_source.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// The size with the proportions of `size` that just covers `target`.
PictureSize SizeToCover(PictureSize size, PictureSize target);

// And the one that just fits into it, to the nearest pixel.
PictureSize SizeToFit(PictureSize size, PictureSize target);

// How many pixels of a `side` lie before its central `crop`.
int64_t CropOffset(int64_t side, int64_t crop);

// The central `crop` of `source` resized to `resized`, with an antialiased
// bilinear filter, as u16[height, width, channels]. Only the pixels inside the
// crop are computed, and `crop` must fit into `resized`. With one channel, RGB
// becomes the luma of ITU-R BT.601; with three, grey is repeated.
absl::StatusOr<Tensor> ResizeAndCrop(const PixelSource& source, int channels,
                                     PictureSize resized, PictureSize crop);

}  // namespace tarn

#endif  // TARN_API_IMAGE_RESIZE_H_
