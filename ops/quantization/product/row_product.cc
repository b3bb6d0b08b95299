#include "ops/quantization/product/row_product.h"

#include <algorithm>
#include <utility>

#include "engine/base/denormals.h"
#include "ops/band/band_kernel.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/matrices.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/product/byte_product.h"
#include "ops/quantization/product/kernels.h"
#include "ops/simd/quantization/staging.h"

namespace tarn {
namespace {

// Of a MatMul, as if all its operands were plain.
Matrices PlainMatrices(const KernelQuery& query) {
  const auto view = [](const Operand& operand) {
    return TensorView::Plain(operand.dtype, operand.dims, nullptr);
  };
  return {{.transpose_b = query.op.As<IntegerMatMul>()->transpose_b},
          view(query.inputs[kLeft]),
          view(query.inputs[kRight]),
          view(query.outputs[0])};
}

UnpackedMatrix RightMatrix(const Matrices& m, const TensorView& b,
                           int64_t matrix) {
  return {.data = b.as<std::byte>() + matrix * m.depth * m.columns,
          .depth = m.depth,
          .depth_stride = m.b.row_stride,
          .column_stride = m.b.column_stride,
          .is_unsigned = b.dtype == DType::kU8};
}

// How the rows of the left factor reach the micro-kernel.
struct LeftRows {
  LeftRows(const Operand& a, int axis, const PackedBytes& weights, int64_t rows)
      : stride(*RowPitch(a.dims, a.strides, axis)),
        is_staged(!weights.ReadsInPlace(a.dtype)),
        pitch(is_staged ? RoundUp(weights.sizes.depth + simd::kStagingSlack,
                                  simd::kStagingSlack) *
                              SizeOf(weights.left())
                        : stride),
        per_block(std::min(
            {rows, CeilDiv(kMaxLeftBytes, pitch),
             RowsPerBlock(weights.target.caches,
                          weights.sizes.depth * SizeOf(weights.left()) +
                              weights.sizes.columns,
                          weights.matrix_bytes())})) {}

  int64_t stride;  // In the operand.
  bool is_staged;
  int64_t pitch;  // In bytes, as the micro-kernel reads them.
  int64_t per_block;
};

class RowProduct final : public Kernel {
 public:
  RowProduct(const KernelQuery& query, int axis, const PackedBytes& weights,
             std::optional<Tensor> packed)
      : packed_(std::move(packed)),
        m_(query.op.As<IntegerMatMul>() == nullptr
               ? std::nullopt
               : std::optional(PlainMatrices(query))),
        // Against one matrix, a batch is just more rows.
        rows_(weights.sizes.matrices == 1
                  ? query.inputs[kLeft].size() / weights.sizes.depth
                  : m_->rows),
        batch_(query.outputs[0].size() / weights.sizes.columns / rows_),
        left_(query.inputs[kLeft], axis, weights, rows_),
        stage_(query,
               {weights.sizes.columns, weights.sizes.depth, weights.left(),
                HasSymmetricWeights(query)},
               packed_ && weights.sizes.matrices == 1
                   ? weights.ColumnSums(packed_->data())
                   : nullptr),
        product_(weights, packed_ ? packed_->data() : nullptr,
                 EvenOffsets(left_.per_block, left_.pitch), {0}) {
    const auto stride_of = [&](const Operand& y) {
      if (m_ && !m_->has_columns) return int64_t{1};
      return *RowPitch(y.dims, y.strides, m_ ? y.rank() - 1 : axis);
    };
    y_stride_ = stride_of(query.outputs[0]);
    if (const IntegerEpilogue& e = stage_.epilogue(); e.residual) {
      residual_stride_ = stride_of(query.inputs[e.residual_index()]);
    }
  }

  ScratchSize scratch_size() const override {
    return {
        .shared = packed_ ? 0 : product_.weights().bytes(),
        .per_worker = staged_offset() +
                      (left_.is_staged ? left_.per_block * left_.pitch : 0)};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    const PackedBytes& weights = product_.weights();
    if (!packed_) {
      args.threads.ParallelFor(
          weights.sizes.matrices, [&](int64_t matrix, int) {
            weights.Pack(RightMatrix(*m_, args.inputs[kRight], matrix), matrix,
                         args.scratch);
          });
    }
    if (batch_ == 1) {
      const int64_t rows = args.outputs[0].size() / weights.sizes.columns;
      ForEachGemmBlock(
          weights.panels, rows, weights.sizes.depth, left_.per_block,
          args.threads,
          [&](const GemmBlock& block) { RunBlock(args, 0, block); });
      return absl::OkStatus();
    }
    const int64_t blocks = CeilDiv(rows_, left_.per_block);
    args.threads.ParallelFor(batch_ * blocks, [&](int64_t task, int worker) {
      const simd::IndexRange rows = Piece({0, rows_}, task % blocks, blocks);
      RunBlock(args, task / blocks,
               {rows.begin, rows.size(), 0, weights.panels.count, worker});
    });
    return absl::OkStatus();
  }

 private:
  // A worker's scratch holds the stage's, the product's, a zero point for each
  // row, and then staged rows.
  int64_t zeros_offset() const {
    return stage_.scratch_bytes() + product_.scratch_bytes();
  }
  int64_t staged_offset() const {
    return zeros_offset() +
           RoundUp(left_.per_block * int64_t{sizeof(int32_t)}, kAlignment);
  }

  void RunBlock(const RunArgs& args, int64_t index,
                const GemmBlock& block) const {
    const PackedBytes& weights = product_.weights();
    const int64_t depth = weights.sizes.depth;
    int64_t a_row = block.first_row;
    int64_t matrix = 0;
    if (index > 0) {
      a_row += m_->Offset(m_->a, index) / depth;
      matrix = m_->Offset(m_->b, index) / (depth * m_->columns);
    }
    auto* const scratch = args.WorkerScratch<std::byte>(block.worker);
    const std::byte* left =
        args.inputs[kLeft].as<std::byte>() + a_row * left_.stride;
    if (left_.is_staged) {
      std::byte* staged = scratch + staged_offset();
      simd::StagerFor(weights.left())(
          {left, left_.stride, staged, left_.pitch, block.rows, depth},
          stage_.flip());
      left = staged;
    }

    int32_t* left_zeros = nullptr;
    if (args.inputs[kLeftZero].size() > 1) {
      left_zeros = reinterpret_cast<int32_t*>(scratch + zeros_offset());
      for (int64_t i = 0; i < block.rows; ++i)
        left_zeros[i] = stage_.LeftZero(args.inputs, a_row + i);
    }

    const int64_t y_row = index * rows_ + block.first_row;
    const auto rows_of = [y_row](const TensorView& view, int64_t stride) {
      return RowsAt{view.as<std::byte>() + y_row * stride * SizeOf(view.dtype),
                    stride};
    };
    const RowsAt output = rows_of(args.outputs[0], y_stride_);
    RowsAt residual;
    if (const IntegerEpilogue& e = stage_.epilogue(); e.residual) {
      residual = rows_of(args.inputs[e.residual_index()], residual_stride_);
    }
    const std::byte* packed = packed_ ? packed_->data() : args.scratch;
    // Floats fill vectors in any panel, and are finished while they are in the
    // cache, unless that would sum the rows again.
    constexpr int64_t kPanelRowsAtOnce = 64;
    const int64_t step =
        args.outputs[0].dtype == DType::kF32 && stage_.is_symmetric()
            ? CeilDiv(kPanelRowsAtOnce, block.rows)
            : weights.panels.count;
    for (int64_t panel = block.first_panel; panel < block.end_panel;
         panel += step) {
      const simd::IndexRange panels = {panel,
                                       std::min(panel + step, block.end_panel)};
      const simd::IndexRange columns = {product_.FirstColumn(panels.begin),
                                        product_.FirstColumn(panels.end)};
      product_.Multiply(
          {left, block.rows, packed, matrix, panels, /*first_channel=*/0,
           scratch + stage_.scratch_bytes(), left_zeros},
          stage_.Begin(args.inputs, matrix, weights.ColumnSums(packed, matrix),
                       columns, output, scratch));
      stage_.Finish(args.inputs, block.rows, columns, output, residual);
    }
  }

  std::optional<Tensor> packed_;
  std::optional<Matrices> m_;  // A convolution has none.
  int64_t rows_;
  int64_t batch_;
  LeftRows left_;
  OutputStage stage_;
  ByteProduct product_;
  int64_t y_stride_;
  int64_t residual_stride_ = 0;
};

PackedBytes PackedRightFactor(const KernelQuery& query, const Matrices& m) {
  return {query.target,
          {query.inputs[kRight].size() / (m.depth * m.columns), m.columns,
           m.depth}};
}

absl::StatusOr<KernelMatch> MatchBytePanels(const KernelQuery& query) {
  const Operand& a = query.inputs[kLeft];
  const Operand& b = query.inputs[kRight];
  const Operand& y = query.outputs[0];
  if (a.size() == 0) return Decline("an input is empty");
  if (query.is_bounded && (b.is_bounded() || b.rank() != 2)) {
    return Decline("sizes vary, and the right factor is not one fixed matrix");
  }
  if (b.rank() == 1 && IntegerEpilogueOf(query.op).residual) {
    return Decline("it adds a residual to one column");
  }
  KernelMatch match{
      .inputs = {OperandLayout::Rows(a, a.rank() - 1),
                 b.constant == nullptr ? OperandLayout::Plain(b)
                                       : OperandLayout::Consumed(b)},
      .outputs = {b.rank() == 1 ? OperandLayout::Plain(y)
                                : OperandLayout::Rows(y, y.rank() - 1)}};
  AddIntegerLayouts(query, y.rank() - 1, match);
  const Matrices m = PlainMatrices(query);
  match.cost = PackedRightFactor(query, m).Cost(y.size() / m.columns);
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareBytePanels(
    const KernelQuery& query, WeightCache& cache) {
  const Matrices m = PlainMatrices(query);
  PackedBytes weights = PackedRightFactor(query, m);
  std::optional<Tensor> packed;
  if (const Tensor* b = query.inputs[kRight].constant) {
    const bool is_transposed = query.op.As<IntegerMatMul>()->transpose_b;
    TARN_ASSIGN_OR_RETURN(
        packed, weights.PackConstant(*b, is_transposed ? "rows" : "columns",
                                     cache, [&](int64_t matrix) {
                                       return RightMatrix(m, b->view(), matrix);
                                     }));
  }
  return MakeRowProduct(query, query.inputs[kLeft].rank() - 1, weights,
                        std::move(packed));
}

}  // namespace

std::unique_ptr<Kernel> MakeRowProduct(const KernelQuery& query, int axis,
                                       const PackedBytes& weights,
                                       std::optional<Tensor> packed) {
  return std::make_unique<RowProduct>(query, axis, weights, std::move(packed));
}

constexpr KernelCandidate kBytePanels = {.name = "byte_panels",
                                         .match = MatchBytePanels,
                                         .prepare = PrepareBytePanels,
                                         .takes_bounded = true};

}  // namespace tarn
