// An IntegerEpilogue as the kernels run it.
//
// A kernel multiplies its factors as they are, with their zero points za and zb
// still in. Those come off through
//
//   sum (a - za)(b - zb) = sum ab - za * sum (b - zb) - zb * sum a.
//
// The middle term joins the bias in an offset, from which each column's sum
// starts, unless za varies by row. The last is needed only where the weights
// are not symmetric.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_OUTPUT_STAGE_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_OUTPUT_STAGE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/compiler/kernel_candidate.h"
#include "ops/quantization/integer_epilogue.h"
#include "ops/simd/convolution/image.h"
#include "ops/simd/quantization/sum_output.h"

namespace tarn {

// The epilogue of an IntegerMatMul or an IntegerConvolution.
const IntegerEpilogue& IntegerEpilogueOf(const Op& op);

// Whether zb is known to be 0 once the weights are packed as signed bytes.
bool HasSymmetricWeights(const KernelQuery& query);

// Adds the layouts of the zero points and the epilogue's inputs, for an output
// whose channels are along `axis`.
void AddIntegerLayouts(const KernelQuery& query, int axis, KernelMatch& match);

// Rows (or pixels) of a tensor, from channel 0 of the first.
struct RowsAt {
  std::byte* data = nullptr;
  int64_t stride = 0;  // In elements.
};

class OutputStage {
 public:
  struct Factors {
    int64_t channels;
    int64_t depth;
    DType left;  // As the kernel takes a.
    // Whether zb is 0 for the kernel, as it is if packing takes it off.
    bool is_symmetric;
  };

  // Where some rows go, and all that they need. Each array is by channel.
  struct Block {
    const int32_t* offsets;
    const int32_t* zero_points;   // Null if they are symmetric.
    const int32_t* centred_sums;  // Of b - zb.
    simd::SumOutput output;
  };

  // `column_sums` are those of the packed weights, if every run has the same.
  OutputStage(const KernelQuery& query, const Factors& factors,
              const int32_t* column_sums);

  const IntegerEpilogue& epilogue() const { return epilogue_; }
  bool is_symmetric() const { return factors_.is_symmetric; }

  // What makes a's bytes those that the kernel takes, when XORed in.
  uint8_t flip() const { return flip_; }

  // For Begin, where an operand is known only when running.
  int64_t scratch_bytes() const;

  // za of a row of a, as the kernel takes it.
  int32_t LeftZero(absl::Span<const TensorView> operands, int64_t row) const;

  // Serves these channels of one matrix of b. `operands` are the operator's
  // inputs.
  Block Begin(absl::Span<const TensorView> operands, int64_t matrix,
              const int32_t* column_sums, simd::IndexRange channels,
              RowsAt output, std::byte* scratch) const;

  // The residual, and then the activation or the table, of stored rows.
  void Finish(absl::Span<const TensorView> operands, int64_t rows,
              simd::IndexRange channels, RowsAt output, RowsAt residual) const;

 private:
  // Five arrays in one piece of memory, each with room for a panel more.
  struct Terms {
    int32_t* offsets;
    int32_t* zero_points;
    int32_t* centred_sums;
    float* scales;
    float* shifts;
  };

  int64_t terms_bytes() const;
  Terms TermsIn(std::byte* memory) const;
  void Compute(absl::Span<const TensorView> operands, int64_t matrix,
               const int32_t* column_sums, simd::IndexRange channels,
               const Terms& terms) const;

  IntegerEpilogue epilogue_;
  Factors factors_;
  uint8_t flip_;
  std::vector<std::byte> constant_terms_;  // Empty unless all are constant.
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_OUTPUT_STAGE_H_
