#include "ops/rewrites/weights/stored_weights.h"

#include "engine/base/arithmetic.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

constexpr int kMostStepsFromStorage = 6;

// The constant whose elements `var` has, in their order, or null. A Cast may
// have widened them.
Var* ConstantInOrder(Var* var) {
  for (int steps = 0; steps < kMostStepsFromStorage && !var->is_constant();
       ++steps) {
    if (ProducedBy<Reshape>(var) == nullptr &&
        (ProducedBy<Cast>(var) == nullptr || var->desc.dtype != DType::kF32 ||
         !IsHalf(var->producer->inputs[0]->desc.dtype))) {
      break;
    }
    var = var->producer->inputs[0];
  }
  return var->is_constant() ? var : nullptr;
}

// The constant bytes of `var`, or null, and in `how` the way to unpack them.
Var* PackedIntegersOf(Var* var, Unpack& how) {
  if (const auto* op = ProducedBy<Unpack>(var)) {
    how = *op;
    return ConstantInOrder(var->producer->inputs[0]);
  }
  const DType dtype = var->desc.dtype;
  if ((dtype != DType::kU8 && dtype != DType::kI8) || !var->desc.is_static())
    return nullptr;
  how = {.bits = 8, .is_signed = dtype == DType::kI8, .dims = *var->desc.shape};
  return ConstantInOrder(var);
}

// A lone zero point in a whole byte serves codes of any width that can hold it.
bool NarrowLoneZeroPoint(const Var* stored, MatrixFormat& format) {
  Unpack& zeros = format.zero_points;
  if (zeros.bits == format.codes.bits) return true;
  if (zeros.bits != 8 || ElementCount(zeros.dims) != 1 ||
      zeros.row_padding != 0)
    return false;
  const int byte = *stored->desc.value->data<uint8_t>();
  zeros.bits = format.codes.bits;
  const int value = zeros.is_signed ? static_cast<int8_t>(byte) : byte;
  return value + zeros.offset() >= 0 &&
         value + zeros.offset() < 1 << zeros.bits;
}

std::optional<StoredWeights> Blocks(const Node& node, bool transposed) {
  const Dequantize& op = *node.op.As<Dequantize>();
  MatrixFormat format = {.transposed = transposed};
  Var* codes = PackedIntegersOf(node.inputs[0], format.codes);
  Var* scales = ConstantInOrder(node.inputs[1]);
  Var* zeros = PackedIntegersOf(node.inputs[2], format.zero_points);
  if (codes == nullptr || scales == nullptr || zeros == nullptr ||
      !node.validated || !NarrowLoneZeroPoint(zeros, format)) {
    return std::nullopt;
  }
  const int depth_axis = transposed ? 1 : 0;
  const Dims& dims = format.codes.dims;
  const bool has_one_zero = ElementCount(format.zero_points.dims) == 1;
  const bool is_per_tensor = has_one_zero && scales->desc.value->size() == 1;
  format.block_size = is_per_tensor ? 0 : op.block_size;
  if (!is_per_tensor &&
      (FromFront(op.axis, 2) == depth_axis) != (op.block_size > 0))
    return std::nullopt;
  if (format.block_size == 0) {
    // Whole channels of bytes have kernels of their own.
    if (format.codes.bits == 8 && op.block_size == 0) return std::nullopt;
    format.block_size = dims[depth_axis];
    if (!has_one_zero)
      format.zero_points.dims.insert(
          format.zero_points.dims.begin() + depth_axis, 1);
  }
  const bool is_packable =
      format.block_size % 8 == 0 || format.block_size >= dims[depth_axis];
  if (!is_packable || format.block_size == 0 ||
      !format.Check(codes->desc, {scales->desc, zeros->desc}).ok()) {
    return std::nullopt;
  }
  return StoredWeights{format, codes, {scales, zeros}};
}

}  // namespace

Var* HalvesOf(const Var* var) {
  if (ProducedBy<Cast>(var) == nullptr || var->desc.dtype != DType::kF32)
    return nullptr;
  Var* source = var->producer->inputs[0];
  return source->is_constant() && IsHalf(source->desc.dtype) ? source : nullptr;
}

std::optional<StoredWeights> StoredWeights::Of(Var* var, bool transposed) {
  if (var->desc.dtype != DType::kF32) return std::nullopt;
  for (int steps = 0; steps < kMostStepsFromStorage; ++steps) {
    if (!var->desc.is_static() || var->desc.shape->size() != 2 ||
        (var->desc.dtype != DType::kF32 && !IsHalf(var->desc.dtype))) {
      break;
    }
    if (var->is_constant())
      return StoredWeights{{.transposed = transposed}, var};
    if (ProducedBy<Dequantize>(var) != nullptr)
      return Blocks(*var->producer, transposed);
    if (const auto* swap = ProducedBy<Transpose>(var)) {
      transposed ^= swap->perm.empty() || FromFront(swap->perm[0], 2) == 1;
    } else if (ProducedBy<Cast>(var) == nullptr ||
               // Halves are computed in f32, but a Cast of other floats rounds.
               (IsHalf(var->desc.dtype) &&
                ProducedBy<Dequantize>(var->producer->inputs[0]) == nullptr)) {
      break;
    }
    var = var->producer->inputs[0];
  }
  return std::nullopt;
}

}  // namespace tarn
