// Makes a model's input from a picture. The input's shape tells the size, the
// number of channels and where they lie; a Preprocessing tells the rest.

#ifndef TARN_TOOLS_FILES_PICTURE_TENSOR_H_
#define TARN_TOOLS_FILES_PICTURE_TENSOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/tensor/tensor_desc.h"
#include "tools/files/picture.h"

namespace tarn {

struct Preprocessing {
  // What torchvision's ImageNet classifiers expect: 256 cropped to 224.
  static Preprocessing ImageNet();

  bool operator==(const Preprocessing&) const = default;

  // A float input gets (sample / white - mean) / deviation. Each list is empty,
  // or has one value for all channels or one for each.
  std::vector<float> mean;
  std::vector<float> deviation;
  // How much of the resized picture's shorter side the crop keeps.
  double crop_fraction = 1;
  // The size of a side that the model leaves open; 0 is the picture's own.
  int64_t open_side = 0;
};

struct PictureTensor {
  Tensor tensor;
  // Everything that was done, in a line for the user.
  std::string account;
};

// `input` must be float or u8, and [1,C,H,W], [1,H,W,C], [C,H,W] or [H,W,C]
// with 1 or 3 channels. Its dimensions may be open.
absl::StatusOr<PictureTensor> PictureToTensor(
    Picture picture, const TensorDesc& input,
    const Preprocessing& preprocessing);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PICTURE_TENSOR_H_
