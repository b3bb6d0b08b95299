// What a .tflite file declares of a tensor, and the elements of its constants.

#ifndef TARN_ENGINE_IO_TFLITE_TENSORS_H_
#define TARN_ENGINE_IO_TFLITE_TENSORS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "engine/io/tflite/file.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// real = (stored - zero_point) * scale, with one of each for the whole tensor
// or for each index along `axis`.
struct TfliteQuantization {
  bool operator==(const TfliteQuantization&) const = default;

  std::vector<float> scales = {};
  std::vector<int64_t> zero_points = {};
  int64_t axis = 0;
};

struct TfliteType {
  bool is_quantized() const { return !quantization.scales.empty(); }

  // Constants of 2 or 4 bits are unpacked to bytes. A complex tensor is two of
  // f32.
  DType dtype = DType::kF32;
  bool is_complex = false;
  bool is_variable = false;  // A recurrent layer's state.
  // If set, Tarn has no such tensors, and `dtype` means nothing: "string".
  std::string foreign = {};
  Dims shape = {};       // What the model was converted with.
  Dims open_shape = {};  // The same, with the dimensions that may change open.
  // Only for 8 and 16 bits. A wider integer is a number, or else a bias, which
  // counts in the units of its product.
  TfliteQuantization quantization = {};
};

absl::StatusOr<TfliteType> ReadTfliteType(const tflite::Tensor& tensor,
                                          TfliteFile& file);

absl::StatusOr<Tensor> TfliteZeros(const TfliteType& type, TfliteFile& file);

// None if the file holds no elements for it. Dense ones of whole bytes are a
// view of the file. A variable tensor is zeros.
absl::StatusOr<std::optional<Tensor>> ReadTfliteConstant(
    const tflite::Tensor& tensor, const TfliteType& type, TfliteFile& file);

// The name of a tensor that the file leaves without one.
inline std::string NameByIndex(int64_t index) {
  return absl::StrCat("tensor_", index);
}

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_TENSORS_H_
