// NumPy's .npy format: a magic string, a Python dictionary that gives the type,
// the order and the shape, then the elements.

#ifndef TARN_TOOLS_FILES_NPY_H_
#define TARN_TOOLS_FILES_NPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/tensor/tensor.h"

namespace tarn {

bool IsNpy(absl::string_view bytes);

// Reads format versions 1 to 3, in either byte order, C or Fortran order.
// A long double is rounded to f64.
absl::StatusOr<Tensor> DecodeNpy(absl::string_view bytes);

// NumPy has no bf16, so that type is written as f32, which holds it exactly.
std::string EncodeNpy(const Tensor& tensor);

// The same, without a copy of the elements where that can be.
struct NpyPieces {
  std::string head;
  absl::string_view tail;  // Of the tensor.
};
NpyPieces EncodeNpyInPieces(const Tensor& tensor);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_NPY_H_
