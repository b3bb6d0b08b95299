// The elements of ONNX's tensors, wherever a file keeps them.
//
// A large tensor is a view of the model's file or of an external one, at
// whatever alignment it has there, and reading it touches none of its pages. A
// small one is an aligned copy, so that inference may look into it.

#ifndef TARN_ENGINE_IO_ONNX_TENSORS_H_
#define TARN_ENGINE_IO_ONNX_TENSORS_H_

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "engine/base/buffer.h"
#include "engine/base/limits.h"
#include "engine/tensor/tensor.h"
#include "proto/onnx.pb.h"

namespace tarn {

class OnnxTensorReader {
 public:
  // For the messages that ParseOnnx made of `file`, which lies in `folder`.
  OnnxTensorReader(std::shared_ptr<Buffer> file, std::string folder,
                   const Limits& limits = {})
      : file_(std::move(file)),
        folder_(std::move(folder)),
        dense_budget_(limits.max_folded_bytes) {}

  absl::StatusOr<Tensor> Read(const onnx::Tensor& proto);

  // The bytes of a tensor whose integers have 2 or 4 `bits`.
  absl::StatusOr<Tensor> ReadPacked(const onnx::Tensor& proto, int64_t bits);
  // Gives the dense form.
  absl::StatusOr<Tensor> Read(const onnx::SparseTensor& proto);

 private:
  absl::StatusOr<Tensor> ReadAs(const onnx::Tensor& proto, DType dtype,
                                DimsView dims);
  absl::StatusOr<Tensor> ReadExternal(const onnx::Tensor& proto, DType dtype,
                                      DimsView dims);
  absl::StatusOr<std::shared_ptr<Buffer>> MapExternal(
      const std::string& location);

  std::shared_ptr<Buffer> file_;
  std::string folder_;
  // A few bytes of a file can describe a sparse tensor of any size.
  int64_t dense_budget_;
  std::map<std::string, std::shared_ptr<Buffer>> external_files_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_TENSORS_H_
