// A tensor under the name that a file or a model gives it.

#ifndef TARN_TOOLS_FILES_NAMED_TENSOR_H_
#define TARN_TOOLS_FILES_NAMED_TENSOR_H_

#include <string>

#include "engine/tensor/tensor.h"

namespace tarn {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_NAMED_TENSOR_H_
