#include "ops/matmul/matmul_kernels.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/denormals.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/matrices.h"
#include "ops/matmul/packed_product.h"
#include "ops/matmul/packing.h"

namespace tarn {
namespace {

template <class T>
const MatMul& MatMulOf(const KernelQuery& query) {
  using Product =
      std::conditional_t<std::is_same_v<T, Float16>, HalfMatMul, MatMul>;
  return *query.op.As<Product>();
}

template <class T>
Panels PanelsOfRightFactor(const KernelQuery& query) {
  const Operand& b = query.inputs[1];
  return PanelsFor<T>(
      query.target, b.rank() == 1 ? 1 : query.outputs[0].dims.back(), b.dtype);
}

Matrices MatricesOf(const KernelQuery& query) {
  const auto view = [](const Operand& operand) {
    return TensorView{operand.dtype, operand.dims, operand.strides};
  };
  return {*query.op.As<MatMul>(), view(query.inputs[0]), view(query.inputs[1]),
          view(query.outputs[0])};
}

// All but the layouts of the two factors, and the cost.
template <class T>
absl::StatusOr<KernelMatch> MatchOutput(const KernelQuery& query) {
  const Epilogue& epilogue = MatMulOf<T>(query).epilogue;
  TARN_RETURN_IF_ERROR(CheckPackable(epilogue, query, kDTypeOf<T>));
  if (IsHalf(query.inputs[1].dtype))
    return Decline("the right factor has 16-bit floats");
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
      PanelsOfRightFactor<T>(query).TakesOnePass(query.inputs[0].dims.back())) {
    match.in_place_inputs = {epilogue.residual_index()};
  }
  return match;
}

template <class T>
absl::StatusOr<KernelMatch> MatchFullyConnected(const KernelQuery& query) {
  const Operand& a = query.inputs[0];
  const Operand& b = query.inputs[1];
  if (b.constant == nullptr || b.rank() != 2) {
    return Decline("the right factor is not one constant matrix");
  }
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchOutput<T>(query));
  match.inputs[0] = OperandLayout::Rows(a, a.rank() - 1);
  match.inputs[1] = OperandLayout::Consumed(b);
  const int64_t depth = a.dims.back();
  match.cost = PanelsOfRightFactor<T>(query).Cost(a.size() / depth, depth);
  return match;
}

template <class T>
absl::StatusOr<std::unique_ptr<Kernel>> PrepareFullyConnected(
    const KernelQuery& query, WeightCache& weights) {
  const MatMul& op = MatMulOf<T>(query);
  const Panels panels =
      PanelsOfRightFactor<T>(query).ForRunsOf(query.inputs[0].dims.back());
  TARN_ASSIGN_OR_RETURN(Tensor packed,
                        PackRightFactor(op, query, panels, weights));
  return MakePackedProduct(query, op.epilogue, query.inputs[0].rank() - 1,
                           panels, std::move(packed));
}

template <class T>
constexpr KernelCandidate kFullyConnectedIn = {
    .name = std::is_same_v<T, BFloat16> ? "fully_connected_bf16"
                                        : "fully_connected",
    .match = MatchFullyConnected<T>,
    .prepare = PrepareFullyConnected<T>,
    .takes_bounded = true};

class BatchedGemm final : public Kernel {
 public:
  explicit BatchedGemm(const KernelQuery& query)
      : op_(*query.op.As<MatMul>()),
        target_(query.target),
        scales_(op_.epilogue, query) {
    const Matrices m = MatricesOf(query);
    const Panels panels = F32Panels(target_, m.columns);
    // Fewer columns may make fewer panels, and wider ones.
    const int64_t widest =
        std::min<int64_t>(panels.vectors, panels.kernel->tile.max_vectors);
    panel_bytes_ = widest * panels.lanes * panels.ColumnBytes(m.depth);
  }

  ScratchSize scratch_size() const override {
    return {.per_worker = panel_bytes_};
  }

  absl::Status Run(const RunArgs& args) const override {
    // An empty sum has no panels.
    if (args.inputs[0].size() == 0) return op_.ApplyOnPhysicalTensor(args);
    const ScopedFlushDenormals flush;
    const Matrices m(op_, args.inputs[0], args.inputs[1], args.outputs[0]);
    const Panels panels = F32Panels(target_, m.columns);
    const int64_t panel_tasks = ElementCount(m.batch) * panels.count;
    const int64_t wanted = WantedTasks(
        static_cast<double>(args.outputs[0].size()) * m.depth, args.threads);
    const int64_t row_blocks = std::min(m.rows, CeilDiv(wanted, panel_tasks));
    const int64_t tasks = panel_tasks * row_blocks;
    args.threads.ParallelForRanges(
        tasks, CeilDiv(tasks, wanted),
        [&](int64_t begin, int64_t end, int worker) {
          for (int64_t task = begin; task < end; ++task) {
            const int64_t block = task % row_blocks;
            const int64_t panel_task = task / row_blocks;
            RunPanel(args, m, panels, panel_task / panels.count,
                     panel_task % panels.count, m.rows * block / row_blocks,
                     m.rows * (block + 1) / row_blocks,
                     args.WorkerScratch<float>(worker));
          }
        });
    return absl::OkStatus();
  }

 private:
  void RunPanel(const RunArgs& args, const Matrices& m, const Panels& panels,
                int64_t matrix, int64_t panel, int64_t first_row,
                int64_t end_row, float* packed) const {
    panels.Pack({.data = args.inputs[1].as<float>() + m.Offset(m.b, matrix),
                 .depth = m.depth,
                 .depth_stride = m.b.row_stride,
                 .column_stride = m.b.column_stride,
                 .column_scales = scales_.From(0)},
                panel, packed);
    simd::OutputRows output;
    PointAtOperands(op_.epilogue, args, output);
    const MatrixStack y = m.LikeOutput(args.outputs[0].strides);
    output.data = args.outputs[0].as<float>() + m.Offset(y, matrix);
    output.stride = y.row_stride;
    if (op_.epilogue.residual) {
      const TensorView& addend = args.inputs[op_.epilogue.residual_index()];
      const MatrixStack residual = m.LikeOutput(addend.strides);
      output.residual = addend.as<float>() + m.Offset(residual, matrix);
      output.residual_stride = residual.row_stride;
    }
    const PanelColumns columns = panels.ColumnsOf(panel);
    panels.MultiplyPanel(
        {.rows = end_row - first_row,
         .depth = m.depth,
         .a = args.inputs[0].as<float>() + m.Offset(m.a, matrix) +
              first_row * m.a.row_stride,
         .a_stride = m.a.row_stride,
         .b = packed,
         .output = output.Advanced(first_row, columns.first)},
        columns.count);
  }

  MatMul op_;
  Target target_;
  WeightScales scales_;
  int64_t panel_bytes_;
};

absl::StatusOr<KernelMatch> MatchBatchedGemm(const KernelQuery& query) {
  if (query.inputs[1].dtype == DType::kI8)
    return Decline("the right factor is i8");
  TARN_ASSIGN_OR_RETURN(KernelMatch match, MatchOutput<float>(query));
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

absl::StatusOr<Tensor> PackRightFactor(const MatMul& op,
                                       const KernelQuery& query,
                                       const Panels& panels,
                                       WeightCache& weights) {
  const Operand& right = query.inputs[1];
  const int64_t depth = right.dims[op.transpose_b ? 1 : 0];
  const int64_t columns = panels.columns;
  const WeightScales scales(op.epilogue, query);
  const auto pack = [&](const Tensor& b, void* to) {
    const UnpackedMatrix matrix{.data = b.data(),
                                .depth = depth,
                                .depth_stride = op.transpose_b ? 1 : columns,
                                .column_stride = op.transpose_b ? depth : 1,
                                .column_scales = scales.From(0)};
    PageReleaser pages(b);
    for (int64_t panel = 0; panel < panels.count; ++panel) {
      const int64_t first = panels.Start(panel);
      panels.Pack(
          matrix, panel,
          static_cast<std::byte*>(to) + first * panels.ColumnBytes(depth));
      if (op.transpose_b) pages.ReleaseUpTo(first * depth * SizeOf(b.dtype()));
    }
  };
  return weights.Pack(
      *right.constant,
      scales.CacheKey(absl::StrCat(op.transpose_b ? "panels of rows" : "panels",
                                   panels.kernel->form_suffix)),
      panels.Bytes(depth), pack);
}

constexpr KernelCandidate kFullyConnected = kFullyConnectedIn<float>;
constexpr KernelCandidate kBf16FullyConnected = kFullyConnectedIn<BFloat16>;
constexpr KernelCandidate kHalfFullyConnected = kFullyConnectedIn<Float16>;
constexpr KernelCandidate kBatchedGemm = {.name = "batched_gemm",
                                          .match = MatchBatchedGemm,
                                          .prepare = PrepareBatchedGemm,
                                          .takes_bounded = true};

}  // namespace tarn
