#include "ops/matmul/xnnpack_product.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/denormals.h"
#include "ops/matmul/packing.h"
#include "ops/movement/copy.h"
#include "ops/simd/matmul/finish_rows.h"
#include "ops/xnnpack/role.h"

namespace tarn {
namespace {

static_assert(kAlignment >= xnnpack::kOverreadBytes);

// In the second pass, a block stays in the first-level cache from its additions
// to its activation.
constexpr int64_t kFloatsPerBlock = 1 << 12;
constexpr int64_t kBlocksPerTask = 8;

// XNNPACK would share out any layer, and then wait for every thread. Work is in
// multiply-adds, and a result costs some beside its own.
constexpr double kWorkWorthThreads = 1e6;
constexpr int64_t kWorkPerResult = 16;

bool IsWorthThreads(const xnnpack::LayerShape& shape, const Operand& output) {
  const int64_t work = shape.taps() * shape.group_inputs + kWorkPerResult;
  return static_cast<double>(output.size()) * static_cast<double>(work) >=
         kWorkWorthThreads;
}

// An operand as rows of channels.
struct Rows {
  Rows(const Operand& operand, int axis)
      : width(operand.dims[axis]),
        count(operand.size() / width),
        pitch(*RowPitch(operand.dims, operand.strides, axis)) {}

  int64_t width;
  int64_t count;
  int64_t pitch;
};

// The weights in XNNPACK's order, times the scale.
absl::StatusOr<Tensor> ArrangeWeights(const XnnpackProduct& product,
                                      const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(Tensor source, query.inputs[1].constant->Aligned());
  const TensorView plain = source.view();
  TensorView from = plain;
  for (int i = 0; i < plain.rank(); ++i) {
    from.dims[i] = plain.dims[product.weight_axes[i]];
    from.strides[i] = plain.strides[product.weight_axes[i]];
  }
  if (!product.epilogue.scale && IsPlain(from.dims, from.strides)) {
    return source;
  }
  TARN_ASSIGN_OR_RETURN(Tensor arranged,
                        Tensor::Allocate(DType::kF32, from.dims));
  const TensorView to = arranged.view();
  CopyTensor(from, to, ThreadPool());
  const WeightScales scales(product.epilogue, query.inputs);
  const int64_t filter_size = to.size() / to.dims[0];
  for (int64_t c = 0; product.epilogue.scale && c < to.dims[0]; ++c) {
    const float scale = *scales.From(c);
    float* filter = to.as<float>() + c * filter_size;
    for (int64_t i = 0; i < filter_size; ++i) filter[i] *= scale;
  }
  return arranged;
}

class XnnpackKernel final : public Kernel {
 public:
  XnnpackKernel(const XnnpackProduct& product, const KernelQuery& query)
      : input_(query.inputs[0], product.channel_axis),
        output_(query.outputs[0], product.channel_axis),
        copies_input_(!query.inputs[0].in_arena),
        uses_threads_(IsWorthThreads(product.shape, query.outputs[0])),
        held_bytes_(static_cast<int64_t>(product.shape.HeldBytes())),
        epilogue_(product.epilogue),
        activation_(epilogue_.activation) {
    if (epilogue_.residual) {
      const Operand& residual = query.inputs[epilogue_.residual_index()];
      residual_pitch_ = Rows(residual, product.channel_axis).pitch;
    }
  }

  // Gives XNNPACK the weights, and as much of the epilogue as it can take.
  absl::Status CreateLayer(const XnnpackProduct& product,
                           const KernelQuery& query) {
    TARN_ASSIGN_OR_RETURN(const Tensor weights, ArrangeWeights(product, query));
    xnnpack::LayerOptions options{
        .input_pitch = copies_input_ ? input_.width : input_.pitch,
        .output_pitch = output_.pitch,
        .weights = weights.data<float>()};
    Tensor bias;
    if (epilogue_.bias) {
      const Tensor* constant = query.inputs[epilogue_.bias_index()].constant;
      adds_bias_ = constant == nullptr;
      if (!adds_bias_) {
        TARN_ASSIGN_OR_RETURN(bias, constant->Aligned());
        options.bias = bias.data<float>();
      }
    }
    if (xnnpack::kClampKeepsNan && !adds_bias_ && !epilogue_.residual &&
        activation_.kind == Activation::Kind::kClamp &&
        activation_.alpha < activation_.beta) {
      options.low = activation_.alpha;
      options.high = activation_.beta;
      activation_ = {};
    }
    TARN_ASSIGN_OR_RETURN(layer_,
                          xnnpack::Layer::Create(product.shape, options));
    query.inputs[1].constant->ReleasePages();
    return absl::OkStatus();
  }

  ScratchSize scratch_size() const override {
    if (!copies_input_) return {};
    return {.shared = input_.count * input_.width * int64_t{sizeof(float)} +
                      xnnpack::kOverreadBytes};
  }

  int64_t own_weight_bytes() const override { return held_bytes_; }

  bool uses_native_pool() const override { return uses_threads_; }

  absl::Status Run(const RunArgs& args) const override {
    const float* input =
        copies_input_ ? CopyInput(args) : args.inputs[0].as<float>();
    TARN_RETURN_IF_ERROR(
        layer_->Run(input, args.outputs[0].as<float>(),
                    uses_threads_ ? args.threads.native() : nullptr));
    if (!xnnpack::kClampKeepsNan || adds_bias_ || epilogue_.residual ||
        activation_.kind != Activation::Kind::kNone) {
      Finish(args);
    }
    return absl::OkStatus();
  }

 private:
  const float* CopyInput(const RunArgs& args) const {
    const float* from = args.inputs[0].as<float>();
    auto* copy = args.SharedScratch<float>();
    const Dims dims = {input_.count, input_.width};
    CopyTensor({DType::kF32, dims, {input_.pitch, 1}, const_cast<float*>(from)},
               {DType::kF32, dims, {input_.width, 1}, copy}, args.threads);
    return copy;
  }

  void Finish(const RunArgs& args) const {
    const ScopedFlushDenormals flush;
    simd::OutputRows rest{.stride = output_.pitch,
                          .residual_stride = residual_pitch_};
    PointAtOperands(epilogue_, args, rest);
    rest.activation = activation_;
    if (!adds_bias_) rest.bias = nullptr;
    const int64_t block = CeilDiv(kFloatsPerBlock, output_.width);
    args.threads.ParallelForRanges(
        CeilDiv(output_.count, block), kBlocksPerTask,
        [&](int64_t begin, int64_t end, int /*worker*/) {
          for (int64_t row = begin * block; row < end * block; row += block) {
            simd::FinishRows(rest.Advanced(row),
                             std::min(block, output_.count - row),
                             output_.width,
                             /*distrust_infinities=*/!xnnpack::kClampKeepsNan);
          }
        });
  }

  Rows input_;
  Rows output_;
  bool copies_input_;
  bool uses_threads_;
  int64_t held_bytes_;
  std::unique_ptr<xnnpack::Layer> layer_;

  Epilogue epilogue_;
  // What is left of it for the second pass, beside any residual.
  bool adds_bias_ = false;
  Activation activation_;
  int64_t residual_pitch_ = 0;
};

}  // namespace

absl::StatusOr<KernelMatch> XnnpackProduct::Match(
    const KernelQuery& query) const {
  TARN_RETURN_IF_ERROR(CheckPackable(epilogue, query.inputs));
  TARN_RETURN_IF_ERROR(shape.Check());
  KernelMatch match{
      .inputs = {OperandLayout::Rows(query.inputs[0], channel_axis),
                 OperandLayout::Consumed(query.inputs[1])},
      .outputs = {OperandLayout::Rows(query.outputs[0], channel_axis)}};
  AddEpilogueLayouts(epilogue, query.inputs, channel_axis, match);
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> XnnpackProduct::Prepare(
    const KernelQuery& query) const {
  auto kernel = std::make_unique<XnnpackKernel>(*this, query);
  TARN_RETURN_IF_ERROR(kernel->CreateLayer(*this, query));
  return kernel;
}

absl::StatusOr<KernelMatch> RankXnnpack(
    const XnnpackProduct& product, const KernelQuery& query,
    absl::Span<const KernelCandidate> rivals) {
  TARN_ASSIGN_OR_RETURN(KernelMatch match, product.Match(query));
  double best = std::numeric_limits<float>::max();
  for (const KernelCandidate& rival : rivals) {
    const absl::StatusOr<KernelMatch> other = rival.match(query);
    if (other.ok()) best = std::min(best, other->cost);
  }
  const bool leads = xnnpack::kLeads && product.shape.IsEfficient();
  match.cost = best * (leads ? 0.5 : 2);
  return match;
}

}  // namespace tarn
