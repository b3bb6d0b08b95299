#include "ops/quantization/onnx.h"

#include "engine/base/status.h"
#include "ops/composite/if_rank.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/onnx.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/matmul/narrow/unpack.h"
#include "ops/movement/reshape.h"
#include "ops/movement/unsqueeze.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

Var* ZeroPoint(OnnxNode& node, int index, DType dtype) {
  Var* given = node.input(index);
  return given != nullptr ? given : node.builder().Scalar(dtype, 0);
}

// The type that an attribute names, where 0 names none.
absl::StatusOr<DType> TypeAttribute(OnnxNode& node, absl::string_view name,
                                    DType fallback) {
  const int64_t number = node.Int(name, 0);
  return number == 0 ? fallback : DTypeFromOnnx(number);
}

absl::StatusOr<Vars> ImportQuantize(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  node.Has("saturate");  // Only for 8-bit floats.
  TARN_ASSIGN_OR_RETURN(const DType precision,
                        TypeAttribute(node, "precision", DType::kF32));
  if (precision == DType::kF64 || !IsFloat(precision)) {
    return Unsupported("the division is done in f32, not ", Name(precision));
  }
  const Var* given = node.input(2);
  // Integers of 2 or 4 bits are computed as bytes.
  std::optional<PackedIntegers> packed =
      PackedOnnxType(node.Int("output_dtype", 0));
  if (const Unpack* op = given == nullptr ? nullptr : ProducedBy<Unpack>(given))
    packed = {op->bits, op->is_signed};
  DType to = given != nullptr ? given->desc.dtype : DType::kU8;
  if (packed) {
    to = packed->is_signed ? DType::kI8 : DType::kU8;
  } else {
    TARN_ASSIGN_OR_RETURN(to, TypeAttribute(node, "output_dtype", to));
  }
  Var* zero_point = ZeroPoint(node, 2, to);
  TARN_RETURN_IF_ERROR(CheckDType("the zero point", zero_point->desc, {to}));
  Var* x = Formula(builder, node.input(0)).To(DType::kF32);
  Var* scale = Formula(builder, node.input(1)).To(DType::kF32);
  const Formula y(builder, builder.Apply(Quantize{node.Int("axis", 1),
                                                  node.Int("block_size", 0)},
                                         {x, scale, zero_point}));
  if (!packed) return Vars{y};
  const auto steps = static_cast<float>(1 << packed->bits);
  const float low = packed->is_signed ? -steps / 2 : 0;
  return Vars{y.Then(Elemwise{Elemwise::Mode::kClamp, low, low + steps - 1})};
}

absl::StatusOr<Vars> ImportDequantize(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  const Formula scale(builder, node.input(1));
  TARN_ASSIGN_OR_RETURN(const DType to,
                        TypeAttribute(node, "output_dtype", scale.dtype()));
  Var* y = builder.Apply(
      Dequantize{node.Int("axis", 1), node.Int("block_size", 0)},
      {x, scale.To(DType::kF32), ZeroPoint(node, 2, x->desc.dtype)});
  return Vars{Formula(builder, y).To(to)};
}

absl::StatusOr<Vars> ImportDynamicQuantize(OnnxNode& node) {
  return node.builder().ApplyAll(DynamicQuantize{}, node.inputs());
}

absl::StatusOr<Vars> ImportMatMulInteger(OnnxNode& node) {
  Var* a = node.input(0);
  Var* b = node.input(1);
  return node.builder().ApplyAll(IntegerMatMul{},
                                 {a, b, ZeroPoint(node, 2, a->desc.dtype),
                                  ZeroPoint(node, 3, b->desc.dtype)});
}

// The inputs of QLinearMatMul and QLinearConv.
enum QLinearInput : uint8_t {
  kX,
  kXScale,
  kXZeroPoint,
  kW,
  kWScale,
  kWZeroPoint,
  kYScale,
  kYZeroPoint,
  kBias,
};

// Fails unless `x` has one element.
Var* ToScalar(Var* x, GraphBuilder& builder) {
  return builder.Apply(Reshape{}, {x, builder.Ints({})});
}

// What one unit of the exact sum is worth in units of the result.
Var* SumToResult(OnnxNode& node, Var* x_scale) {
  GraphBuilder& builder = node.builder();
  const Formula of_sum = Formula(builder, x_scale) * node.input(kWScale);
  return of_sum / ToScalar(node.input(kYScale), builder);
}

absl::StatusOr<Vars> RoundToResult(OnnxNode& node, Var* scaled) {
  GraphBuilder& builder = node.builder();
  return builder.ApplyAll(Quantize{},
                          {scaled, builder.Scalar(DType::kF32, 1),
                           ToScalar(node.input(kYZeroPoint), builder)});
}

absl::StatusOr<Vars> ImportQLinearMatMul(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* sums = builder.Apply(
      IntegerMatMul{}, {node.input(kX), node.input(kW), node.input(kXZeroPoint),
                        node.input(kWZeroPoint)});
  // A vector has one scale for each row.
  Var* given = node.input(kXScale);
  Var* x_scale = IfRank(builder, given, 1, given, [&](Var* scales) {
    if (scales->desc.shape == Dims{1}) return scales;
    return builder.Apply(Unsqueeze{}, {scales, builder.Ints({1})});
  });
  const Formula floats = Formula(builder, sums).To(DType::kF32);
  return RoundToResult(node, floats * SumToResult(node, x_scale));
}

absl::StatusOr<Var*> ConvolveIntegers(OnnxNode& node, Var* x, Var* x_zero_point,
                                      Var* w, Var* w_zero_point) {
  TARN_ASSIGN_OR_RETURN(const Convolution window, ReadConvolution(node, w));
  return node.builder().Apply(IntegerConvolution{window},
                              {x, w, x_zero_point, w_zero_point});
}

absl::StatusOr<Vars> ImportConvInteger(OnnxNode& node) {
  Var* x = node.input(0);
  Var* w = node.input(1);
  TARN_ASSIGN_OR_RETURN(
      Var * sums, ConvolveIntegers(node, x, ZeroPoint(node, 2, x->desc.dtype),
                                   w, ZeroPoint(node, 3, w->desc.dtype)));
  return Vars{sums};
}

absl::StatusOr<Vars> ImportQLinearConv(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(
      Var * sums,
      ConvolveIntegers(node, node.input(kX), node.input(kXZeroPoint),
                       node.input(kW), node.input(kWZeroPoint)));
  // Adding the bias is taking off a zero point of the opposite sign.
  Var* zero_point = builder.Apply(Elemwise{Elemwise::Mode::kNeg},
                                  {ZeroPoint(node, kBias, DType::kI32)});
  Var* scale = SumToResult(node, ToScalar(node.input(kXScale), builder));
  return RoundToResult(
      node, builder.Apply(Dequantize{.axis = 1}, {sums, scale, zero_point}));
}

// What the importer makes of an initializer of 2 or 4 bits: (bytes, shape).
absl::StatusOr<Vars> ImportUnpack(OnnxNode& node) {
  const PackedIntegers packed = *PackedOnnxType(node.Int("type", 0));
  TARN_ASSIGN_OR_RETURN(const Dims dims, node.input(1)->desc.value->ToInts());
  return node.builder().ApplyAll(Unpack{packed.bits, packed.is_signed, dims},
                                 {node.input(0)});
}

constexpr OnnxMapping kQuantizationMappings[] = {
    {"Unpack", 2, 2, ImportUnpack, kTarnOnnxDomain},
    {.op_type = "QuantizeLinear",
     .min_inputs = 2,
     .max_inputs = 3,
     .import = ImportQuantize,
     .limits = "to integers of 2 to 16 bits"},
    {.op_type = "DequantizeLinear",
     .min_inputs = 2,
     .max_inputs = 3,
     .import = ImportDequantize,
     .takes_half = true,
     .limits = "from integers; those of 2 or 4 bits must be initializers or "
               "quantized within the model"},
    {"DynamicQuantizeLinear", 1, 1, ImportDynamicQuantize},
    {"MatMulInteger", 2, 4, ImportMatMulInteger},
    {.op_type = "QLinearMatMul",
     .min_inputs = 8,
     .max_inputs = 8,
     .import = ImportQLinearMatMul,
     .limits = "one scale and zero point for the result"},
    {"ConvInteger", 2, 4, ImportConvInteger},
    {"QLinearConv", 8, 9, ImportQLinearConv},
};

}  // namespace

absl::Span<const OnnxMapping> QuantizationOnnxMappings() {
  return kQuantizationMappings;
}

}  // namespace tarn
