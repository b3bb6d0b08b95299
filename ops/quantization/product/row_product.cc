#include "ops/quantization/product/row_product.h"

#include <algorithm>
#include <utility>

#include "engine/base/denormals.h"
#include "ops/band/band_kernel.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/matrices.h"
#include "ops/quantization/integer_matmul.h"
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

class RowProduct final : public Kernel {
 public:
  RowProduct(const KernelQuery& query, int axis, const PackedBytes& weights,
             std::optional<Tensor> packed)
      : weights_(weights),
        packed_(std::move(packed)),
        stage_(query,
               {weights.panels.columns, weights.depth, weights.left(),
                HasSymmetricWeights(query)},
               packed_ && weights.matrices == 1
                   ? weights.ColumnSums(packed_->data())
                   : nullptr) {
    const Operand& a = query.inputs[kLeft];
    const Operand& y = query.outputs[0];
    const int64_t columns = weights.panels.columns;
    if (query.op.As<IntegerMatMul>() != nullptr) m_ = PlainMatrices(query);
    // Against one matrix, a batch is just more rows.
    rows_ = weights.matrices == 1 ? a.size() / weights.depth : m_->rows;
    batch_ = y.size() / columns / rows_;

    a_stride_ = *RowPitch(a.dims, a.strides, axis);
    const int y_axis = m_ ? y.rank() - 1 : axis;
    y_stride_ = *RowPitch(y.dims, y.strides, y_axis);
    if (const IntegerEpilogue& e = stage_.epilogue(); e.residual) {
      const Operand& residual = query.inputs[e.residual_index()];
      residual_stride_ = *RowPitch(residual.dims, residual.strides, y_axis);
    }
    is_staged_ = !weights.ReadsInPlace(a.dtype);
    block_rows_ = std::min(
        rows_, RowsPerBlock(weights.panels.caches,
                            weights.depth * SizeOf(weights.left()) + columns,
                            weights.matrix_bytes()));
  }

  ScratchSize scratch_size() const override {
    return {.shared = packed_ ? 0 : weights_.bytes(),
            .per_worker = staged_offset() +
                          (is_staged_ ? block_rows_ * staged_pitch() : 0)};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    if (!packed_) {
      args.threads.ParallelFor(weights_.matrices, [&](int64_t matrix, int) {
        weights_.Pack(RightMatrix(*m_, args.inputs[kRight], matrix), matrix,
                      args.scratch);
      });
    }
    if (batch_ == 1) {
      ForEachGemmBlock(
          weights_.panels, rows_, weights_.depth, block_rows_, args.threads,
          [&](const GemmBlock& block) { RunBlock(args, 0, block); });
      return absl::OkStatus();
    }
    const int64_t blocks = CeilDiv(rows_, block_rows_);
    args.threads.ParallelFor(batch_ * blocks, [&](int64_t task, int worker) {
      const simd::IndexRange rows = Piece({0, rows_}, task % blocks, blocks);
      RunBlock(args, task / blocks,
               {rows.begin, rows.size(), 0, weights_.panels.count, worker});
    });
    return absl::OkStatus();
  }

 private:
  // A worker's scratch holds the stage's, the sums of rows, and staged rows.
  int64_t staged_offset() const {
    return stage_.scratch_bytes() +
           RoundUp(block_rows_ * int64_t{sizeof(int32_t)}, kAlignment);
  }
  int64_t staged_pitch() const {
    return weights_.staged_stride() * SizeOf(weights_.left());
  }

  void RunBlock(const RunArgs& args, int64_t index,
                const GemmBlock& block) const {
    const int64_t depth = weights_.depth;
    int64_t a_row = block.first_row;
    int64_t matrix = 0;
    if (index > 0) {
      a_row += m_->Offset(m_->a, index) / depth;
      matrix = m_->Offset(m_->b, index) / (depth * m_->columns);
    }
    auto* const scratch = args.WorkerScratch<std::byte>(block.worker);
    PackedBytes::Left a = {
        .data = args.inputs[kLeft].as<std::byte>() + a_row * a_stride_,
        .stride = a_stride_,
        .rows = block.rows,
        .row_sums =
            reinterpret_cast<int32_t*>(scratch + stage_.scratch_bytes())};
    if (is_staged_) {
      std::byte* staged = scratch + staged_offset();
      simd::StagerFor(weights_.left())(
          {a.data, a.stride, staged, staged_pitch(), a.rows, depth},
          stage_.flip());
      a.data = staged;
      a.stride = weights_.staged_stride();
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
    const simd::IndexRange panels = {block.first_panel, block.end_panel};
    const simd::IndexRange columns = weights_.ColumnsOf(panels);
    weights_.Multiply(
        a, packed, matrix, panels, /*first_channel=*/0,
        stage_.Begin(args.inputs, weights_.ColumnSums(packed, matrix), columns,
                     output, scratch));
    stage_.Finish(args.inputs, block.rows, columns, output, residual);
  }

  PackedBytes weights_;
  std::optional<Tensor> packed_;
  OutputStage stage_;
  std::optional<Matrices> m_;  // A convolution has none.
  int64_t rows_;
  int64_t batch_;
  int64_t a_stride_;
  int64_t y_stride_;
  int64_t residual_stride_ = 0;
  bool is_staged_;
  int64_t block_rows_;
};

PackedBytes PackedRightFactor(const KernelQuery& query, const Matrices& m) {
  return {query.target, query.inputs[kRight].size() / (m.depth * m.columns),
          m.depth, m.columns};
}

absl::StatusOr<KernelMatch> MatchBytePanels(const KernelQuery& query) {
  const Operand& a = query.inputs[kLeft];
  const Operand& b = query.inputs[kRight];
  const Operand& y = query.outputs[0];
  if (a.size() == 0) return Decline("an input is empty");
  if (b.rank() == 1) return Decline("the right factor is a vector");
  const int64_t b_zeros = query.inputs[kRightZero].size();
  if (query.inputs[kLeftZero].size() > 1 ||
      (b_zeros > 1 && b_zeros != y.dims.back())) {
    return Decline("zero points vary by row or by matrix");
  }
  KernelMatch match{
      .inputs = {OperandLayout::Rows(a, a.rank() - 1),
                 b.constant == nullptr ? OperandLayout::Plain(b)
                                       : OperandLayout::Consumed(b)},
      .outputs = {OperandLayout::Rows(y, y.rank() - 1)}};
  AddIntegerLayouts(query, y.rank() - 1, match);
  const Matrices m = PlainMatrices(query);
  match.cost =
      PackedRightFactor(query, m).panels.Cost(y.size() / m.columns, m.depth);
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

constexpr KernelCandidate kBytePanels = {"byte_panels", MatchBytePanels,
                                         PrepareBytePanels};

}  // namespace tarn
