#include "ops/quantization/onnx_microsoft_blocks.h"

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/unpack.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshaped.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

// The unsigned integers of `bytes`, whose rows are padded to whole `granule`s.
Var* UnpackRows(GraphBuilder& builder, Var* bytes, int64_t bits,
                const Dims& dims, int64_t granule) {
  return builder.Apply(
      Unpack{.bits = bits,
             .dims = dims,
             .row_padding = RoundUp(dims.back(), granule) - dims.back()},
      {bytes});
}

absl::Status CheckBlocks(int64_t bits, int64_t block_size) {
  if ((bits == 2 || bits == 4 || bits == 8) && block_size > 0 &&
      block_size <= INT32_MAX)
    return absl::OkStatus();
  return Invalid("it cannot have blocks of ", block_size, " integers of ", bits,
                 " bits");
}

Var* MiddleCode(GraphBuilder& builder, int64_t bits) {
  return builder.Scalar(DType::kU8, 1 << (bits - 1));
}

}  // namespace

absl::StatusOr<Vars> ImportMatMulNBits(OnnxNode& node) {
  if (node.input(4) != nullptr || node.Int("weight_prepacked", 0) != 0)
    return Unsupported("g_idx and weight_prepacked are not supported");
  GraphBuilder& builder = node.builder();
  const int64_t bits = node.Int("bits", 4);
  const int64_t block_size = node.Int("block_size", 0);
  const Dims dims = {node.Int("N", -1), node.Int("K", -1)};
  TARN_RETURN_IF_ERROR(CheckBlocks(bits, block_size));
  if (!IsStatic(dims) || !CheckShape(dims).ok())
    return Invalid("N and K cannot be ", ToString(dims));
  const Dims blocks = {dims[0], CeilDiv(dims[1], block_size)};
  const auto dequantize = [&](Var* codes, Var* scales, Var* zero_points) {
    return Formula(builder, builder.Apply(Dequantize{1, block_size},
                                          {codes, scales, zero_points}));
  };
  Var* codes = UnpackRows(builder, node.input(1), bits, dims, block_size);
  Var* scales = Reshaped(builder, node.input(2), blocks);
  Var* zeros = node.input(3);
  Var* weights = nullptr;
  if (zeros == nullptr || zeros->desc.dtype == DType::kU8) {
    weights = dequantize(
        codes, scales,
        zeros == nullptr ? MiddleCode(builder, bits)
                         : UnpackRows(builder, zeros, bits, blocks, 8 / bits));
  } else {
    // Dequantized ones spread a block's parameter over its elements.
    Var* ones = builder.Apply(
        Expand{}, {builder.Scalar(DType::kU8, 1), builder.Ints(dims)});
    Var* none = builder.Scalar(DType::kU8, 0);
    weights = (Formula(builder, codes).To(DType::kF32) -
               static_cast<Var*>(
                   dequantize(ones, Reshaped(builder, zeros, blocks), none))) *
              static_cast<Var*>(dequantize(ones, scales, none));
  }
  constexpr int64_t kInt8Accuracy = 4;
  const MatMul op = {
      .transpose_b = true,
      .may_round_input = node.Int("accuracy_level", 0) == kInt8Accuracy};
  const Formula product(builder, builder.Apply(op, {node.input(0), weights}));
  return Vars{node.input(5) == nullptr ? product : product + node.input(5)};
}

absl::StatusOr<Vars> ImportGatherBlockQuantized(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const int64_t bits = node.Int("bits", 4);
  const int64_t block_size = node.Int("block_size", 128);
  TARN_RETURN_IF_ERROR(CheckBlocks(bits, block_size));
  Var* codes = node.input(0);
  Var* zeros = node.input(3);
  Var* scales = node.input(2);
  if (!codes->desc.is_static() || !scales->desc.is_static())
    return Unsupported("the table's shape must be known on loading");
  TARN_RETURN_IF_ERROR(CheckRank("the table", codes->desc, 1, kMaxRank));
  TARN_RETURN_IF_ERROR(CheckRank("the scales", scales->desc, 1, kMaxRank));
  // ONNX's own 4-bit types have been unpacked already.
  if (ProducedBy<Unpack>(codes) != nullptr) {
    if (zeros == nullptr) zeros = builder.Scalar(codes->desc.dtype, 0);
  } else {
    Dims dims = *codes->desc.shape;
    dims.back() *= 8 / bits;
    codes = UnpackRows(builder, codes, bits, dims, 1);
    zeros = zeros == nullptr ? MiddleCode(builder, bits)
                             : UnpackRows(builder, zeros, bits,
                                          *scales->desc.shape, 8 / bits);
  }
  Var* table =
      builder.Apply(Dequantize{node.Int("quantize_axis", 1), block_size},
                    {codes, scales, zeros});
  return builder.ApplyAll(Gather{node.Int("gather_axis", 0)},
                          {table, node.input(1)});
}

}  // namespace tarn
