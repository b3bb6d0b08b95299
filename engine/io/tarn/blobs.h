// The data of a .tarn file: blobs of weights, which are used where they lie.

#ifndef TARN_ENGINE_IO_TARN_BLOBS_H_
#define TARN_ENGINE_IO_TARN_BLOBS_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/buffer.h"
#include "engine/compiler/packed_weights.h"
#include "engine/tensor/tensor.h"
#include "proto/tarn.pb.h"

namespace tarn {

class TarnBlobs {
 public:
  // Checks that `model`'s blobs fill `data`, a part of `file`, in their order.
  // `model` must outlive the result.
  static absl::StatusOr<TarnBlobs> Open(std::shared_ptr<Buffer> file,
                                        absl::string_view data,
                                        const format::Model& model);

  // Checks every blob. If `packed` is not null, those that a plan may never
  // read are listed in it instead, to be checked when they are used.
  absl::Status Verify(PackedWeights* packed) const;

  // A blob as a tensor of just its size.
  absl::StatusOr<Tensor> View(uint32_t index, DType dtype, DimsView dims) const;
  absl::StatusOr<Tensor> Bytes(uint32_t index) const;

 private:
  TarnBlobs(std::shared_ptr<Buffer> file, absl::string_view data,
            const format::Model& model)
      : file_(std::move(file)), data_(data), model_(&model) {}

  std::shared_ptr<Buffer> file_;
  absl::string_view data_;
  const format::Model* model_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TARN_BLOBS_H_
