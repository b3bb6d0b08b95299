#include "ops/quantization/product/output_stage.h"

#include <algorithm>
#include <cstring>

#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/simd/elementwise/map.h"
#include "ops/simd/matmul/gemm.h"
#include "ops/simd/quantization/byte_maps.h"

namespace tarn {
namespace {

constexpr int64_t kWidestPanel = simd::kMaxTileVectors * Lanes(Isa::kAvx512);

// The constants of a file may lie at any address, so these read bytes.
void CopyPerChannel(const TensorView& from, simd::IndexRange channels,
                    float* to) {
  if (from.size() == 1) {
    float value = 0;
    std::memcpy(&value, from.data, sizeof(value));
    std::fill(to + channels.begin, to + channels.end, value);
  } else {
    std::memcpy(to + channels.begin,
                from.as<std::byte>() + channels.begin * sizeof(float),
                channels.size() * sizeof(float));
  }
}

// Gives the zero points of weights that are packed as signed bytes.
void CopyZeroPoints(const TensorView& from, int64_t first,
                    simd::IndexRange channels, int32_t* to) {
  const uint8_t flip = from.dtype == DType::kU8 ? kSignShift : 0;
  const uint8_t* bytes = from.as<uint8_t>() + first % from.size();
  const int64_t step = from.size() == 1 ? 0 : 1;
  for (int64_t c = channels.begin; c < channels.end; ++c) {
    to[c] = static_cast<int8_t>(bytes[c * step] ^ flip);
  }
}

}  // namespace

const IntegerEpilogue& IntegerEpilogueOf(const Op& op) {
  const auto* matmul = op.As<IntegerMatMul>();
  return matmul != nullptr ? matmul->epilogue
                           : op.As<IntegerConvolution>()->epilogue;
}

bool HasSymmetricWeights(const KernelQuery& query) {
  const Tensor* zeros = query.inputs[kRightZero].constant;
  if (zeros == nullptr) return false;
  const uint8_t middle = zeros->dtype() == DType::kU8 ? kSignShift : 0;
  return std::count(zeros->data<uint8_t>(),
                    zeros->data<uint8_t>() + zeros->size(),
                    middle) == zeros->size();
}

void AddIntegerLayouts(const KernelQuery& query, int axis, KernelMatch& match) {
  const IntegerEpilogue& epilogue = IntegerEpilogueOf(query.op);
  for (int i = kLeftZero; i < epilogue.input_count(); ++i) {
    const bool is_residual =
        epilogue.residual && i == epilogue.residual_index();
    match.inputs.push_back(is_residual
                               ? OperandLayout::Rows(query.inputs[i], axis)
                               : OperandLayout::Plain(query.inputs[i]));
  }
}

OutputStage::OutputStage(const KernelQuery& query, const Factors& factors,
                         const int32_t* column_sums)
    : epilogue_(IntegerEpilogueOf(query.op)),
      factors_(factors),
      flip_((query.inputs[kLeft].dtype == DType::kI8) !=
                    (factors.left == DType::kI8)
                ? kSignShift
                : 0) {
  if (column_sums == nullptr) return;
  std::vector<TensorView> constants(epilogue_.residual_index());
  for (int i = kLeftZero; i < std::ssize(constants); ++i) {
    if (query.inputs[i].constant == nullptr) return;
    constants[i] = query.inputs[i].constant->view();
  }
  constant_terms_.resize(terms_bytes());
  Compute(constants, /*matrix=*/0, column_sums, {0, factors.channels},
          TermsIn(constant_terms_.data()));
}

int64_t OutputStage::terms_bytes() const {
  return 5 * RoundUp(factors_.channels + kWidestPanel, kWidestPanel) *
         int64_t{sizeof(int32_t)};
}

int64_t OutputStage::scratch_bytes() const {
  return constant_terms_.empty() ? terms_bytes() : 0;
}

OutputStage::Terms OutputStage::TermsIn(std::byte* memory) const {
  const int64_t each = terms_bytes() / 5;
  return {reinterpret_cast<int32_t*>(memory),
          reinterpret_cast<int32_t*>(memory + each),
          reinterpret_cast<int32_t*>(memory + 2 * each),
          reinterpret_cast<float*>(memory + 3 * each),
          reinterpret_cast<float*>(memory + 4 * each)};
}

int32_t OutputStage::LeftZero(absl::Span<const TensorView> operands,
                              int64_t row) const {
  const TensorView& zeros = operands[kLeftZero];
  const uint8_t bits = zeros.as<uint8_t>()[row % zeros.size()] ^ flip_;
  return factors_.left == DType::kI8 ? static_cast<int8_t>(bits) : bits;
}

void OutputStage::Compute(absl::Span<const TensorView> operands, int64_t matrix,
                          const int32_t* column_sums, simd::IndexRange channels,
                          const Terms& terms) const {
  const auto [begin, end] = channels;
  auto* offsets = reinterpret_cast<uint32_t*>(terms.offsets);
  if (epilogue_.bias) {
    std::memcpy(offsets + begin,
                operands[IntegerEpilogue::kBiasIndex].as<std::byte>() +
                    begin * sizeof(int32_t),
                channels.size() * sizeof(int32_t));
  } else {
    std::fill(offsets + begin, offsets + end, 0);
  }
  auto* centred = reinterpret_cast<uint32_t*>(terms.centred_sums);
  std::copy(column_sums + begin, column_sums + end, centred + begin);
  if (!factors_.is_symmetric) {
    CopyZeroPoints(operands[kRightZero], matrix * factors_.channels, channels,
                   terms.zero_points);
    const auto depth = static_cast<uint32_t>(factors_.depth);
    for (int64_t c = begin; c < end; ++c)
      centred[c] -= depth * terms.zero_points[c];
  }
  if (operands[kLeftZero].size() == 1) {
    const uint32_t left_zero = LeftZero(operands, 0);
    for (int64_t c = begin; c < end; ++c) offsets[c] -= left_zero * centred[c];
  }
  if (epilogue_.scale) {
    CopyPerChannel(operands[epilogue_.scale_index()], channels, terms.scales);
  } else {
    std::fill(terms.scales + begin, terms.scales + end, 1);
  }
  if (epilogue_.shift) {
    CopyPerChannel(operands[epilogue_.shift_index()], channels, terms.shifts);
  }
}

OutputStage::Block OutputStage::Begin(absl::Span<const TensorView> operands,
                                      int64_t matrix,
                                      const int32_t* column_sums,
                                      simd::IndexRange channels, RowsAt output,
                                      std::byte* scratch) const {
  const bool is_known = !constant_terms_.empty();
  const Terms terms = TermsIn(
      is_known ? const_cast<std::byte*>(constant_terms_.data()) : scratch);
  if (!is_known) Compute(operands, matrix, column_sums, channels, terms);
  return {.offsets = terms.offsets,
          .zero_points = factors_.is_symmetric ? nullptr : terms.zero_points,
          .centred_sums = terms.centred_sums,
          .output = {.dtype = epilogue_.first_type(),
                     .range = epilogue_.range,
                     .scales = terms.scales,
                     .shifts = epilogue_.shift ? terms.shifts : nullptr,
                     .data = output.data,
                     .stride = output.stride}};
}

void OutputStage::Finish(absl::Span<const TensorView> operands, int64_t rows,
                         simd::IndexRange channels, RowsAt output,
                         RowsAt residual) const {
  const DType dtype = epilogue_.first_type();
  const auto part = [&](RowsAt of) {
    return ElementBlock::Operand{of.data + channels.begin * SizeOf(dtype), 1,
                                 of.stride};
  };
  ElementBlock block{.rows = rows,
                     .columns = channels.size(),
                     .inputs = {part(output)},
                     .output = part(output)};
  if (epilogue_.residual) block.inputs[1] = part(residual);
  if (dtype == DType::kF32) {
    if (!epilogue_.residual && !epilogue_.activates()) return;
    simd::Map({.function = epilogue_.residual ? simd::Function::kAdd
                                              : simd::Function::kIdentity,
               .activation = epilogue_.activation},
              block);
    return;
  }
  if (epilogue_.residual) {
    const DType other = operands[epilogue_.residual_index()].dtype;
    simd::Combine(epilogue_.with_residual.On(dtype, other), block);
  }
  if (epilogue_.table) {
    simd::LookUp(operands[epilogue_.table_index()].as<uint8_t>(), block);
  }
}

}  // namespace tarn
