// Sparse constants. Their format is a tree with one level for each axis,
// counted in blocks, and then one for each axis of a block. A level is dense,
// or lists the indices that it holds as the rows of a CSR matrix do.

#ifndef TARN_ENGINE_IO_TFLITE_SPARSE_H_
#define TARN_ENGINE_IO_TFLITE_SPARSE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/io/tflite/file.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Writes `values` to their places in `dense`, which holds zeros.
absl::Status Densify(const tflite::SparsityParameters& format,
                     absl::string_view values, TfliteFile& file, Tensor& dense);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_SPARSE_H_
