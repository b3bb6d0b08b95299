#include "ops/matmul/narrow/narrow_product.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/base/denormals.h"
#include "engine/base/status.h"
#include "engine/tensor/layout.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/block_matmul.h"
#include "ops/matmul/narrow/exact_halves.h"
#include "ops/matmul/narrow/narrow_matrix.h"
#include "ops/matmul/packing.h"
#include "ops/matmul/panels.h"

namespace tarn {
namespace {

using simd::NarrowMultiply;

// Widening a weight takes about as long as multiplying it by this many rows as
// it is packed.
constexpr int64_t kMostUnwidenedRows = 2;

BlockMatMul AsBlockMatMul(const Op& op) {
  const auto* halves = op.As<MatMul>();
  if (halves == nullptr) return *op.As<BlockMatMul>();
  return {{.transposed = halves->transpose_b}, halves->epilogue};
}

NarrowMultiply MultiplyFor(const BlockMatMul& op,
                           const simd::NarrowLayout& layout,
                           const Target& target) {
  if (!op.may_round_input ||
      layout.type != simd::NarrowLayout::Type::kNibbles ||
      (layout.block_size != 16 && layout.block_size % 32 != 0)) {
    return NarrowMultiply::kFloats;
  }
  if (target.dot != DotProduct::kNone) return NarrowMultiply::kDot;
  return target.isa == Isa::kNeon ? NarrowMultiply::kFloats
                                  : NarrowMultiply::kPairs;
}

class NarrowProduct final : public Kernel {
 public:
  NarrowProduct(const KernelQuery& query, const BlockMatMul& op,
                NarrowMatrix weights)
      : epilogue_(op.epilogue),
        weights_(std::move(weights)),
        how_(MultiplyFor(op, weights_.layout, query.target)),
        panels_(
            F32Panels(query.target, RoundUp(weights_.columns, weights_.width))),
        staged_pitch_(simd::StagedRowBytes(weights_.layout, how_)),
        most_rows_(query.inputs[0].size() / depth()) {
    const auto pitch = [](const Operand& x) {
      return *RowPitch(x.dims, x.strides, x.rank() - 1);
    };
    a_stride_ = pitch(query.inputs[0]);
    output_.stride = pitch(query.outputs[0]);
    if (epilogue_.residual)
      output_.residual_stride = pitch(query.inputs[epilogue_.residual_index()]);
  }

  ScratchSize scratch_size() const override {
    if (!Widens(most_rows_)) return {.shared = most_rows_ * staged_pitch_};
    const int64_t rows =
        RoundUp(std::min(depth(), panels_.pass_depth), simd::kDepthUnroll);
    return {.shared = kMostUnwidenedRows * staged_pitch_,
            .per_worker = rows * weights_.width * SizeOf(DType::kF32)};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    const int64_t rows = args.inputs[0].size() / depth();
    simd::OutputRows output = output_;
    PointAtOperands(epilogue_, args, output);
    const float* scales = epilogue_.scale
                              ? args.inputs[epilogue_.scale_index()].as<float>()
                              : nullptr;
    const bool widens = Widens(rows);
    if (!widens) Stage(args, rows);
    // Each block of rows widens the weights anew, so few are best.
    const int64_t block_rows =
        widens ? RowsPerBlock(panels_.caches, depth() * SizeOf(DType::kF32),
                              INT64_MAX)
               : RowsPerBlock(panels_.caches, staged_pitch_,
                              weights_.packed.bytes());
    ForEachGemmBlock(
        panels_, rows, depth(), block_rows, args.threads,
        [&](const GemmBlock& block) {
          for (int64_t index = block.first_panel; index < block.end_panel;
               ++index) {
            const simd::NarrowPanel panel = weights_.Panel(index, scales);
            const simd::OutputRows part =
                output.Advanced(block.first_row, index * weights_.width);
            if (widens) {
              MultiplyWidened(args, block, panel, part);
            } else {
              simd::MultiplyNarrowPanel(
                  panel, how_, args.scratch + block.first_row * staged_pitch_,
                  block.rows, part);
            }
          }
        });
    return absl::OkStatus();
  }

 private:
  int64_t depth() const { return weights_.layout.depth; }
  bool Widens(int64_t rows) const {
    return how_ == NarrowMultiply::kFloats && rows > kMostUnwidenedRows;
  }

  void Stage(const RunArgs& args, int64_t rows) const {
    constexpr int64_t kElementsPerTask = 8192;
    args.threads.ParallelForRanges(
        rows, CeilDiv(kElementsPerTask, depth()),
        [&](int64_t row, int64_t end, int) {
          for (; row < end; ++row) {
            simd::StageNarrowRow(weights_.layout, how_,
                                 args.inputs[0].as<float>() + row * a_stride_,
                                 args.scratch + row * staged_pitch_);
          }
        });
  }

  void MultiplyWidened(const RunArgs& args, const GemmBlock& block,
                       const simd::NarrowPanel& panel,
                       const simd::OutputRows& output) const {
    auto* widened = args.WorkerScratch<float>(block.worker);
    int64_t k = 0;
    panels_.MultiplyPanel(
        {.rows = block.rows,
         .depth = depth(),
         .a = args.inputs[0].as<float>() + block.first_row * a_stride_,
         .a_stride = a_stride_,
         .output = output},
        panel.columns, [&](int64_t count) {
          simd::WidenNarrowPanel(panel, k, count, widened);
          k += count;
          return Panels::SuppliedRows{
              widened, panel.weights + weights_.panel_bytes() * k / depth()};
        });
  }

  Epilogue epilogue_;
  NarrowMatrix weights_;
  NarrowMultiply how_;
  Panels panels_;
  int64_t staged_pitch_;
  int64_t most_rows_;
  int64_t a_stride_;
  simd::OutputRows output_;  // Only its strides.
};

absl::StatusOr<KernelMatch> MatchNarrowPanels(const KernelQuery& query) {
  const BlockMatMul op = AsBlockMatMul(query.op);
  const Operand& a = query.inputs[0];
  const Operand& b = query.inputs[1];
  const Operand& y = query.outputs[0];
  if (!op.format.has_blocks() && !IsHalf(b.dtype) && !GainsAsHalves(b, y))
    return Decline("the right factor has no 16-bit floats");
  const auto parameters =
      absl::MakeConstSpan(query.inputs).last(op.format.parameter_count());
  TARN_RETURN_IF_ERROR(NarrowMatrix::CheckPackable(op.format, b, parameters));
  KernelMatch match = {.inputs = {OperandLayout::Rows(a, a.rank() - 1),
                                  OperandLayout::Consumed(b)},
                       .outputs = {OperandLayout::Rows(y, y.rank() - 1)}};
  AddEpilogueLayouts(op.epilogue, query.inputs, y.rank() - 1, match);
  if (op.epilogue.scale) {
    const int index = op.epilogue.scale_index();
    match.inputs[index] = OperandLayout::Plain(query.inputs[index]);
  }
  for (const Operand& parameter : parameters)
    match.inputs.push_back(OperandLayout::Consumed(parameter));
  match.cost = F32Panels(query.target, y.dims.back())
                   .Cost(y.size() / y.dims.back(), a.dims.back());
  if (b.dtype == DType::kF32) match.cost /= 2;
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareNarrowPanels(
    const KernelQuery& query, WeightCache& cache) {
  const BlockMatMul op = AsBlockMatMul(query.op);
  TARN_ASSIGN_OR_RETURN(
      NarrowMatrix weights,
      NarrowMatrix::Pack(
          op.format, query.inputs[1],
          absl::MakeConstSpan(query.inputs).last(op.format.parameter_count()),
          query.target, cache));
  return std::make_unique<NarrowProduct>(query, op, std::move(weights));
}

}  // namespace

constexpr KernelCandidate kNarrowPanels = {.name = "narrow_panels",
                                           .match = MatchNarrowPanels,
                                           .prepare = PrepareNarrowPanels,
                                           .takes_bounded = true};

}  // namespace tarn
