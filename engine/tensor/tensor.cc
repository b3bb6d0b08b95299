#include "engine/tensor/tensor.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

absl::StatusOr<int64_t> ByteCount(DType dtype, DimsView dims) {
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  if (!IsStatic(dims)) {
    return Invalid("a tensor cannot have the open shape ", ToString(dims));
  }
  return ElementCount(dims) * SizeOf(dtype);
}

template <class T>
T LoadUnaligned(const std::byte* data, int64_t index) {
  // A file may hold any byte where a bool belongs.
  std::conditional_t<std::is_same_v<T, bool>, uint8_t, T> value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return static_cast<T>(value);
}

}  // namespace

TensorView TensorView::Plain(DType dtype, DimsView dims, const void* data) {
  return {dtype, Dims(dims.begin(), dims.end()), PlainStrides(dims),
          const_cast<void*>(data)};
}

bool Overlap(const TensorView& a, const TensorView& b) {
  const auto first = reinterpret_cast<uintptr_t>(a.data);
  const auto second = reinterpret_cast<uintptr_t>(b.data);
  return std::max(first, second) <
         std::min<uintptr_t>(first + a.bytes(), second + b.bytes());
}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor&) = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, DimsView dims) {
  TARN_ASSIGN_OR_RETURN(const int64_t bytes, ByteCount(dtype, dims));
  TARN_ASSIGN_OR_RETURN(auto buffer, Buffer::Allocate(bytes));
  return Within(std::move(buffer), 0, dtype, dims);
}

absl::StatusOr<Tensor> Tensor::Copy(DType dtype, DimsView dims,
                                    const void* data, int64_t bytes) {
  TARN_ASSIGN_OR_RETURN(const int64_t needed, ByteCount(dtype, dims));
  if (bytes != needed) {
    return Invalid(ToString(dtype, dims), " takes ", needed, " bytes, not ",
                   bytes);
  }
  if (data == nullptr && bytes > 0) {
    return Invalid("the data of ", ToString(dtype, dims), " is null");
  }
  TARN_ASSIGN_OR_RETURN(Tensor tensor, Allocate(dtype, dims));
  if (bytes > 0) std::memcpy(tensor.data_, data, bytes);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Within(std::shared_ptr<Buffer> buffer,
                                      int64_t offset, DType dtype,
                                      DimsView dims) {
  TARN_ASSIGN_OR_RETURN(const int64_t bytes, ByteCount(dtype, dims));
  if (buffer == nullptr) {
    return Invalid("the buffer of ", ToString(dtype, dims), " is null");
  }
  if (offset < 0 || offset > buffer->size() - bytes) {
    return Invalid(ToString(dtype, dims), " takes ", bytes, " bytes at offset ",
                   offset, ", but the data ends at ", buffer->size());
  }
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.dims_.assign(dims.begin(), dims.end());
  tensor.data_ = buffer->data() + offset;
  tensor.buffer_ = std::move(buffer);
  return tensor;
}

Tensor Tensor::Borrow(const TensorView& view) {
  Tensor tensor;
  tensor.dtype_ = view.dtype;
  tensor.dims_ = view.dims;
  tensor.data_ = view.data;
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Reshaped(DimsView dims) const {
  TARN_ASSIGN_OR_RETURN(const int64_t needed, ByteCount(dtype_, dims));
  if (needed != bytes()) {
    return Invalid("cannot reshape ", ToString(dims_), " to ", ToString(dims));
  }
  Tensor tensor = *this;
  tensor.dims_.assign(dims.begin(), dims.end());
  return tensor;
}

bool Tensor::is_aligned() const {
  return reinterpret_cast<uintptr_t>(data_) % SizeOf(dtype_) == 0;
}

absl::StatusOr<Tensor> Tensor::Aligned() const {
  if (is_aligned()) return *this;
  // One tensor can be most of a mapped file, which should not be held twice.
  constexpr int64_t kBytesAtOnce = 1 << 20;
  TARN_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, dims_));
  for (int64_t at = 0; at < bytes(); at += kBytesAtOnce) {
    const int64_t count = std::min(kBytesAtOnce, bytes() - at);
    const std::byte* from = static_cast<const std::byte*>(data_) + at;
    std::memcpy(static_cast<std::byte*>(copy.data_) + at, from, count);
    if (buffer_ != nullptr && bytes() > kBytesAtOnce)
      buffer_->ReleasePages(from, count);
  }
  return copy;
}

double Tensor::DoubleAt(int64_t index) const {
  return VisitDType(dtype_, [&]<class T>(T) {
    return static_cast<double>(LoadUnaligned<T>(data(), index));
  });
}

absl::StatusOr<Dims> Tensor::ToInts() const {
  if (IsFloat(dtype_)) {
    return Invalid("expected integers, not ", ToString(dtype_, dims_));
  }
  Dims values(size());
  VisitDType(dtype_, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<int64_t>(LoadUnaligned<T>(data(), i));
      }
    }
  });
  return values;
}

std::string ToString(DType dtype, DimsView dims) {
  return Name(dtype) + ToString(dims);
}

}  // namespace tarn
