// Fits a picture to a model: resize, keeping the proportions, then crop the
// centre.
//
// A model is most accurate on pixels made the way its training pixels were. So
// sizes, offsets, the filter and the rounding are those of torchvision's Resize
// and CenterCrop on a Pillow image.

#ifndef TARN_TOOLS_FILES_RESIZE_H_
#define TARN_TOOLS_FILES_RESIZE_H_

#include "tools/files/picture.h"

namespace tarn {

// The size with the proportions of `size` that just covers `target`.
PictureSize SizeToCover(PictureSize size, PictureSize target);

// The central `crop` of `picture` resized to `resized`, with an antialiased
// bilinear filter. Only the pixels inside the crop are computed. `crop` must
// fit into `resized`.
Picture ResizeAndCrop(const Picture& picture, PictureSize resized,
                      PictureSize crop);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_RESIZE_H_
