#include "ops/signal/fourier.h"

#include "engine/base/status.h"
#include "ops/movement/int_list.h"
#include "ops/signal/fft.h"

namespace tarn {
namespace {

constexpr int64_t kMaxLength = 1 << 24;

// Samples that are worth a task.
constexpr int64_t kGrain = 4096;

int64_t DefaultLength(const Fourier& op, int64_t size) {
  if (!op.inverse || !op.one_sided) return size;
  return IsOpen(size) ? kOpenDim : 2 * (size - 1);
}

// One sequence of a tensor: elements `stride` numbers apart, of `parts` each.
template <class T>
struct Sequence {
  Sequence(const TensorView& view, int axis, int64_t inner, int64_t index)
      : size(view.dims[axis]),
        parts(view.dims.back()),
        stride(inner * parts),
        data(view.as<T>() + index / inner * size * stride +
             index % inner * parts) {}

  Complex Get(int64_t i) const {
    if (i >= size) return 0;
    return Complex(data[i * stride], parts == 2 ? data[i * stride + 1] : 0);
  }
  void Set(int64_t i, Complex value) const {
    data[i * stride] = static_cast<T>(value.real());
    if (parts == 2) data[i * stride + 1] = static_cast<T>(value.imag());
  }

  int64_t size;
  int64_t parts;
  int64_t stride;
  T* data;
};

template <class T>
void TransformAll(const Fourier& op, const RunArgs& args) {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  const int axis = FromFront(IntAt(args.inputs[1], 0), x.rank());
  const int64_t length = args.inputs.size() > 2
                             ? IntAt(args.inputs[2], 0)
                             : DefaultLength(op, x.dims[axis]);
  const int64_t inner =
      ElementCount(DimsView(y.dims).subspan(axis + 1)) / y.dims.back();
  const int64_t count = y.size() / y.dims.back() / y.dims[axis];
  const double scale = op.inverse ? 1 / static_cast<double>(length) : 1;
  const bool mirrored = op.inverse && op.one_sided;

  auto* roots = args.SharedScratch<Complex>();
  FillRoots(length, op.inverse, roots);
  args.threads.ParallelForRanges(
      count, CeilDiv(kGrain, length),
      [&](int64_t begin, int64_t end, int worker) {
        auto* data = args.WorkerScratch<Complex>(worker);
        for (int64_t index = begin; index < end; ++index) {
          const Sequence<T> from(x, axis, inner, index);
          const Sequence<T> to(y, axis, inner, index);
          for (int64_t i = 0; i < length; ++i) {
            data[i] = mirrored && 2 * i > length ? std::conj(data[length - i])
                                                 : from.Get(i);
          }
          const Complex* result = Transform(length, roots, data, data + length);
          for (int64_t i = 0; i < to.size; ++i) to.Set(i, result[i] * scale);
        }
      });
}

}  // namespace

absl::StatusOr<Inferred> Fourier::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2, 3));
  const TensorDesc& x = inputs[0];
  TARN_RETURN_IF_ERROR(CheckDType("the input", x, {DType::kF32, DType::kF64}));
  TARN_RETURN_IF_ERROR(CheckRank("the input", x, 2, kMaxRank));
  TARN_ASSIGN_OR_RETURN(const int64_t given_axis,
                        KnownInt("the axis", inputs[1]));
  if (!x.shape || IsOpen(given_axis)) {
    return Inferred::Awaiting({1, 2}, {{x.dtype}});
  }

  Dims shape = *x.shape;
  const int64_t parts = shape.back();
  if (!MayEqual(parts, 1) && (parts != 2 || (one_sided && !inverse))) {
    return Invalid("the last axis of ", ToString(x),
                   " must hold 1 part, or 2 unless the result is one-sided");
  }
  TARN_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis(given_axis, std::ssize(shape)));
  if (axis + 1 == std::ssize(shape)) {
    return Invalid("the last axis holds the parts of a number, not a signal");
  }
  int64_t length = DefaultLength(*this, shape[axis]);
  if (inputs.size() > 2) {
    TARN_ASSIGN_OR_RETURN(length, KnownInt("the length", inputs[2]));
  }
  if (!IsOpen(length) && length < 1) {
    return Invalid("the length must be positive, not ", length);
  }
  if (length > kMaxLength) {
    return Unsupported("the length is ", length, ", past the limit of ",
                       kMaxLength);
  }
  const int64_t half = IsOpen(length) ? kOpenDim : length / 2 + 1;
  shape[axis] = one_sided && !inverse ? half : length;
  shape.back() = one_sided && inverse ? 1 : 2;
  TARN_RETURN_IF_ERROR(CheckShape(shape));

  Inferred inferred = Inferred::From(inputs, {{x.dtype, shape}});
  inferred.wanted_values = {2};
  if (inferred.validated) {
    const int64_t bytes = length * int64_t{sizeof(Complex)};
    inferred.scratch_size = {.shared = bytes, .per_worker = 2 * bytes};
    inferred.flops = 8 * static_cast<double>(ElementCount(shape)) *
                     static_cast<double>(SumOfPrimeFactors(length));
  }
  return inferred;
}

absl::Status Fourier::ApplyOnPhysicalTensor(const RunArgs& args) const {
  if (args.inputs[0].dtype == DType::kF32) {
    TransformAll<float>(*this, args);
  } else {
    TransformAll<double>(*this, args);
  }
  return absl::OkStatus();
}

}  // namespace tarn
