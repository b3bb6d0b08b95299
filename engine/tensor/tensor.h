// Tensors. A Tensor is plain (dense, row-major) and keeps its memory alive;
// copies share the elements. A TensorView owns nothing and may have any
// strides: it is what kernels see.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_TENSOR_TENSOR_H_
#define TARN_ENGINE_TENSOR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/base/buffer.h"
#include "engine/tensor/dtype.h"
#include "engine/tensor/shape.h"

namespace tarn {

struct TensorView {
  // A view of plain memory.
  static TensorView Plain(DType dtype, DimsView dims, const void* data);

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return ElementCount(dims); }
  int64_t bytes() const { return size() * SizeOf(dtype); }

  DType dtype = DType::kF32;
  Dims dims;
  Dims strides;          // In elements; see layout.h.
  void* data = nullptr;  // The element whose indices are all 0.
};

// Whether two dense views share a byte.
bool Overlap(const TensorView& a, const TensorView& b);

class Tensor {
 public:
  // An f32 tensor of shape [0].
  Tensor();
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&);
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  // Uninitialized.
  static absl::StatusOr<Tensor> Allocate(DType dtype, DimsView dims);

  // A copy of `bytes` bytes, which must be just what the shape holds.
  static absl::StatusOr<Tensor> Copy(DType dtype, DimsView dims,
                                     const void* data, int64_t bytes);
  template <class T>
  static absl::StatusOr<Tensor> Of(DimsView dims, absl::Span<const T> values) {
    return Copy(kDTypeOf<T>, dims, values.data(), values.size() * sizeof(T));
  }

  // The part of `buffer` that starts at `offset`, without a copy. A model file
  // may put it at any address: see Aligned().
  static absl::StatusOr<Tensor> Within(std::shared_ptr<Buffer> buffer,
                                       int64_t offset, DType dtype,
                                       DimsView dims);

  // The elements of a plain view, which must outlive it. Allocates nothing.
  static Tensor Borrow(const TensorView& view);

  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t size() const { return ElementCount(dims_); }
  int64_t bytes() const { return size() * SizeOf(dtype_); }
  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }

  template <class T = std::byte>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  // For filling a tensor from Allocate, before it is shared.
  template <class T = std::byte>
  T* mutable_data() {
    return static_cast<T*>(data_);
  }

  TensorView view() const { return TensorView::Plain(dtype_, dims_, data_); }

  // The same elements under another shape of equal size.
  absl::StatusOr<Tensor> Reshaped(DimsView dims) const;

  // This tensor if its elements are at their natural alignment, else a copy.
  absl::StatusOr<Tensor> Aligned() const;
  bool is_aligned() const;

  // Gives back the pages of a mapped file; they return when next read.
  void ReleasePages() const {
    if (buffer_ != nullptr) buffer_->ReleasePages(data_, bytes());
  }

  // One element of any type and alignment. Slow: for parameters and tests.
  double DoubleAt(int64_t index) const;

  // The elements of an integer or bool tensor; an error for a float tensor.
  absl::StatusOr<Dims> ToInts() const;

 private:
  DType dtype_ = DType::kF32;
  Dims dims_ = {0};
  void* data_ = nullptr;
  std::shared_ptr<Buffer> buffer_;
};

// "f32[1,3,224,224]".
std::string ToString(DType dtype, DimsView dims);

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_TENSOR_H_
