#include "ops/quantization/integer_matmul.h"

#include <algorithm>
#include <string>

#include "engine/base/status.h"
#include "ops/matmul/matrices.h"

namespace tarn {
namespace {

// Whether padding its columns and widening them might overflow a size.
bool IsTooLarge(DimsView dims) {
  int64_t room = kMaxElements >> 10;
  for (const int64_t dim : dims) room /= std::max<int64_t>(dim, 1);
  return room == 0;
}

// `summed` counts the axes from the end, from 1.
absl::Status CheckOperand(absl::string_view name, const TensorDesc& operand,
                          const TensorDesc& zero_point, int summed) {
  constexpr absl::string_view role = "a zero point";
  TARN_RETURN_IF_ERROR(CheckBytes(name, operand));
  TARN_RETURN_IF_ERROR(CheckRank(name, operand, 1, kMaxRank));
  TARN_RETURN_IF_ERROR(CheckDType(role, zero_point, {operand.dtype}));
  if (operand.shape && IsTooLarge(*operand.shape)) {
    return Unsupported(name, " is too large: ", ToString(operand));
  }
  if (!operand.shape || !zero_point.is_static() ||
      ElementCount(*zero_point.shape) == 1) {
    return absl::OkStatus();
  }
  Dims expected = *operand.shape;
  if (expected.size() == 1) return CheckDims(role, zero_point, {1});
  if (zero_point.shape->size() == 1) {
    return CheckDims(role, zero_point, {*(expected.end() - (3 - summed))});
  }
  *(expected.end() - summed) = 1;
  return CheckDims(role, zero_point, expected);
}

}  // namespace

void IntegerMatMul::Fields(FieldVisitor& visit) {
  visit("transpose_b", transpose_b);
  epilogue.Fields(visit);
}

absl::StatusOr<Inferred> IntegerMatMul::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, epilogue.input_count()));
  const TensorDesc& a = inputs[kLeft];
  const TensorDesc& b = inputs[kRight];
  TARN_RETURN_IF_ERROR(CheckOperand("a", a, inputs[kLeftZero], 1));
  TARN_RETURN_IF_ERROR(
      CheckOperand("b", b, inputs[kRightZero], transpose_b ? 1 : 2));
  TensorDesc output;
  int64_t columns = kOpenDim;
  if (a.shape && b.shape) {
    TARN_ASSIGN_OR_RETURN(output.shape,
                          ProductShape(*a.shape, *b.shape, transpose_b));
    columns = b.shape->size() > 1 ? output.shape->back() : 1;
  }
  TARN_ASSIGN_OR_RETURN(output.dtype,
                        epilogue.Check(inputs, output.shape, columns));
  Inferred inferred = Inferred::From(inputs, {output});
  if (inferred.validated) {
    inferred.flops = 2 * static_cast<double>(ElementCount(*output.shape)) *
                     static_cast<double>(a.shape->back());
  }
  return inferred;
}

absl::Status IntegerMatMul::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& a = args.inputs[kLeft];
  const TensorView& b = args.inputs[kRight];
  const Matrices m({.transpose_b = transpose_b}, a, b, args.outputs[0]);
  // Zero points repeat where they are fewer than the rows or columns.
  const auto zero_point = [&](IntegerOperand which, int64_t line) {
    return ByteAt(args.inputs[which], line % args.inputs[which].size());
  };
  const int64_t depth = std::max<int64_t>(m.depth, 1);
  args.threads.ParallelFor(ElementCount(m.batch) * m.rows, [&](int64_t line,
                                                               int) {
    const int64_t row =
        m.Offset(m.a, line / m.rows) + line % m.rows * m.a.row_stride;
    const int64_t matrix = m.Offset(m.b, line / m.rows);
    const int32_t a_zero = zero_point(kLeftZero, row / depth);
    for (int64_t column = 0; column < m.columns; ++column) {
      const int32_t b_zero = zero_point(kRightZero, matrix / depth + column);
      const int64_t top = matrix + column * m.b.column_stride;
      uint32_t sum = 0;
      for (int64_t k = 0; k < m.depth; ++k) {
        sum += (ByteAt(a, row + k) - a_zero) *
               (ByteAt(b, top + k * m.b.row_stride) - b_zero);
      }
      epilogue.FinishElement(args, sum, column, line * m.columns + column);
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
