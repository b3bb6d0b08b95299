// Makes a model's input from a picture. The input's shape tells the size, the
// number of channels and where they lie; a Preprocessing tells the rest.

#ifndef TARN_TOOLS_FILES_PICTURE_TENSOR_H_
#define TARN_TOOLS_FILES_PICTURE_TENSOR_H_

#include <string>

#include "absl/status/statusor.h"
#include "engine/graph/metadata.h"
#include "engine/tensor/tensor_desc.h"
#include "tools/files/picture.h"

namespace tarn {

struct PictureTensor {
  Tensor tensor;
  // Everything that was done, in a line for the user.
  std::string account;
};

// `input` must be float or u8, and [1,C,H,W], [1,H,W,C], [C,H,W] or [H,W,C]
// with 1 or 3 channels. Its dimensions may be open.
absl::StatusOr<PictureTensor> PictureToTensor(
    Picture picture, const TensorDesc& input,
    const Preprocessing& preprocessing, const FileLimits& limits = {});

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PICTURE_TENSOR_H_
