#include "ops/matmul/matmul_kernels.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/base/denormals.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/matrices.h"
#include "ops/matmul/packed_product.h"
#include "ops/matmul/packing.h"

namespace tarn {
namespace {

Matrices MatricesOf(const KernelQuery& query) {
  const auto view = [](const Operand& operand) {
    return TensorView{operand.dtype, operand.dims, operand.strides};
  };
  return {*query.op.As<MatMul>(), view(query.inputs[0]), view(query.inputs[1]),
          view(query.outputs[0])};
}

// All but the layouts of the two factors, and the cost.
absl::StatusOr<KernelMatch> MatchOutput(const KernelQuery& query) {
  const Epilogue& epilogue = query.op.As<MatMul>()->epilogue;
  TARN_RETURN_IF_ERROR(CheckPackable(epilogue, query.inputs));
  const Operand& y = query.outputs[0];
  KernelMatch match{.inputs = {{}, {}}};
  if (query.inputs[1].rank() == 1) {
    if (epilogue.residual) return Decline("it adds a residual to one column");
    match.outputs = {OperandLayout::Plain(y)};
  } else {
    match.outputs = {OperandLayout::Rows(y, y.rank() - 1)};
  }
  AddEpilogueLayouts(epilogue, query.inputs, y.rank() - 1, match);
  if (epilogue.residual &&
      F32Panels(query.target, y.dims.back(), query.inputs[1].dtype)
          .TakesOnePass(query.inputs[0].dims.back())) {
    match.in_place_inputs = {epilogue.residual_index()};
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchFullyConnected(const KernelQuery& query) {
  const Operand& a = query.inputs[0];
  const Operand& b = query.inputs[1];
  if (b.constant == nullptr || b.rank() != 2) {
    return Decline("the right factor is not one constant matrix");
  }
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchOutput(query));
  match.inputs[0] = OperandLayout::Rows(a, a.rank() - 1);
  match.inputs[1] = OperandLayout::Consumed(b);
  const int64_t depth = a.dims.back();
  match.cost = F32Panels(query.target, b.size() / depth, b.dtype)
                   .Cost(a.size() / depth, depth);
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareFullyConnected(
    const KernelQuery& query, WeightCache& weights) {
  const MatMul& op = *query.op.As<MatMul>();
  const Matrices m = MatricesOf(query);
  const Panels panels =
      F32Panels(query.target, m.columns, query.inputs[1].dtype);
  const WeightScales scales(op.epilogue, query);
  const auto pack = [&](const Tensor& b, void* to) {
    const UnpackedMatrix matrix{.data = b.data(),
                                .depth = m.depth,
                                .depth_stride = m.b.row_stride,
                                .column_stride = m.b.column_stride,
                                .column_scales = scales.From(0)};
    constexpr int64_t kBytesPerRelease = 1 << 19;
    int64_t released = 0;
    for (int64_t panel = 0; panel < panels.count; ++panel) {
      const int64_t first = panels.Start(panel);
      panels.Pack(
          matrix, panel,
          static_cast<std::byte*>(to) + first * panels.ColumnBytes(m.depth));
      // A classifier can be most of a model: do not hold it twice.
      const int64_t done = first * m.depth * SizeOf(b.dtype());
      if (op.transpose_b && done - released >= kBytesPerRelease) {
        b.buffer()->ReleasePages(b.data() + released, done - released);
        released = done;
      }
    }
  };
  TARN_ASSIGN_OR_RETURN(
      Tensor packed,
      weights.Pack(
          *query.inputs[1].constant,
          scales.CacheKey(op.transpose_b ? "panels of rows" : "panels"),
          panels.Bytes(m.depth), pack));
  return MakePackedProduct(query, op.epilogue, query.inputs[0].rank() - 1,
                           std::move(packed));
}

class BatchedGemm final : public Kernel {
 public:
  explicit BatchedGemm(const KernelQuery& query)
      : epilogue_(query.op.As<MatMul>()->epilogue),
        scales_(epilogue_, query),
        m_(MatricesOf(query)),
        panels_(F32Panels(query.target, m_.columns)),
        y_(m_.LikeOutput(query.outputs[0].strides)),
        residual_(epilogue_.residual
                      ? m_.LikeOutput(
                            query.inputs[epilogue_.residual_index()].strides)
                      : y_) {}

  ScratchSize scratch_size() const override {
    return {.per_worker = panels_.widest() * panels_.ColumnBytes(m_.depth)};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    const int64_t panel_tasks = ElementCount(m_.batch) * panels_.count;
    const int64_t wanted = WantedTasks(
        static_cast<double>(args.outputs[0].size()) * m_.depth, args.threads);
    const int64_t row_blocks = std::min(m_.rows, CeilDiv(wanted, panel_tasks));
    const int64_t tasks = panel_tasks * row_blocks;
    args.threads.ParallelForRanges(
        tasks, CeilDiv(tasks, wanted),
        [&](int64_t begin, int64_t end, int worker) {
          for (int64_t task = begin; task < end; ++task) {
            const int64_t block = task % row_blocks;
            const int64_t panel_task = task / row_blocks;
            RunPanel(args, panel_task / panels_.count,
                     panel_task % panels_.count, m_.rows * block / row_blocks,
                     m_.rows * (block + 1) / row_blocks,
                     args.WorkerScratch<float>(worker));
          }
        });
    return absl::OkStatus();
  }

 private:
  void RunPanel(const RunArgs& args, int64_t matrix, int64_t panel,
                int64_t first_row, int64_t end_row, float* packed) const {
    panels_.Pack({.data = args.inputs[1].as<float>() + m_.Offset(m_.b, matrix),
                  .depth = m_.depth,
                  .depth_stride = m_.b.row_stride,
                  .column_stride = m_.b.column_stride,
                  .column_scales = scales_.From(0)},
                 panel, packed);
    simd::OutputRows output;
    PointAtOperands(epilogue_, args, output);
    output.data += m_.Offset(y_, matrix);
    output.stride = y_.row_stride;
    if (epilogue_.residual) output.residual += m_.Offset(residual_, matrix);
    output.residual_stride = residual_.row_stride;
    const PanelColumns columns = panels_.ColumnsOf(panel);
    panels_.MultiplyPanel(
        {.rows = end_row - first_row,
         .depth = m_.depth,
         .a = args.inputs[0].as<float>() + m_.Offset(m_.a, matrix) +
              first_row * m_.a.row_stride,
         .a_stride = m_.a.row_stride,
         .b = packed,
         .output = output.Advanced(first_row, columns.first)},
        columns.count);
  }

  Epilogue epilogue_;
  WeightScales scales_;
  Matrices m_;
  Panels panels_;
  MatrixStack y_;
  MatrixStack residual_;
};

absl::StatusOr<KernelMatch> MatchBatchedGemm(const KernelQuery& query) {
  if (query.inputs[1].dtype == DType::kI8)
    return Decline("the right factor is i8");
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchOutput(query));
  const Operand& a = query.inputs[0];
  const bool has_contiguous_rows = a.dims.back() == 1 || a.strides.back() == 1;
  match.inputs[0] = {has_contiguous_rows ? a.strides : PlainStrides(a.dims),
                     a.rank() - 1};
  match.inputs[1] = OperandLayout::Any(query.inputs[1]);
  const Matrices m = MatricesOf(query);
  match.cost = static_cast<double>(ElementCount(m.batch)) *
               (F32Panels(query.target, m.columns).Cost(m.rows, m.depth) +
                RelayoutCost(m.depth * m.columns * int64_t{sizeof(float)}));
  // A constant matrix is better packed once, even at the price of a copy of a.
  if (query.inputs[1].constant != nullptr) {
    match.cost += RelayoutCost(a.bytes());
  }
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareBatchedGemm(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<BatchedGemm>(query);
}

}  // namespace

constexpr KernelCandidate kFullyConnected = {
    "fully_connected", MatchFullyConnected, PrepareFullyConnected};
constexpr KernelCandidate kBatchedGemm = {"batched_gemm", MatchBatchedGemm,
                                          PrepareBatchedGemm};

}  // namespace tarn
