// Makes a model's input from a decoded picture, just as the C API does from a
// camera frame, and tells the user how.

#ifndef TARN_TOOLS_FILES_PICTURE_TENSOR_H_
#define TARN_TOOLS_FILES_PICTURE_TENSOR_H_

#include <string>

#include "absl/status/statusor.h"
#include "api/image/picture_input.h"
#include "engine/graph/metadata.h"
#include "engine/tensor/tensor_desc.h"
#include "tools/files/picture.h"

namespace tarn {

struct PictureTensor {
  Tensor tensor;
  // Everything that was done, in a line for the user.
  std::string account;
  PictureFit fit;
};

// `desc` must be float, u8, or quantized i8 or i16, and [1,C,H,W], [1,H,W,C],
// [C,H,W] or [H,W,C] with 1 or 3 channels. Its dimensions may be open.
absl::StatusOr<PictureTensor> PictureToTensor(
    const Picture& picture, const TensorDesc& desc,
    const Preprocessing& preprocessing, const FileLimits& limits = {},
    std::optional<Quantization> quantization = std::nullopt);

// The other way, for a tensor that is [H,W] or [1,H,W], or shaped as an input.
// Floats are clipped to the range of `preprocessing`, and have its order of
// channels. Booleans become black and white, and integers, such as classes,
// must be from 0 to 255.
absl::StatusOr<Picture> TensorToPicture(const Tensor& tensor,
                                        const Preprocessing& preprocessing);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PICTURE_TENSOR_H_
