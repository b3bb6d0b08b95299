#include "ops/normalization/onnx.h"

#include <algorithm>
#include <numeric>

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/unsqueeze.h"
#include "ops/normalization/group_norm.h"
#include "ops/normalization/hardmax.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/onnx_losses.h"
#include "ops/normalization/softmax.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;
using Result = absl::StatusOr<Vars>;

// The axes from `first` up to, but without, `end`.
Dims AxisRange(int64_t first, int64_t end) {
  Dims axes(end - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

absl::StatusOr<int> RankOf(const Var* x) {
  if (!x->desc.shape) return Unsupported("the input's rank must be known");
  return static_cast<int>(x->desc.shape->size());
}

Formula Mean(const Formula& x, const Dims& axes, bool keep_dims = true) {
  return x.Then(Reduce{Reduce::Mode::kMean, axes, keep_dims});
}

// `x` with its axes from `axis` on as one, and the way back.
Var* FlattenFrom(GraphBuilder& builder, Var* x, int64_t axis) {
  Dims shape(axis, 0);
  shape.push_back(-1);
  return builder.Apply(Reshape{}, {x, builder.Ints(shape)});
}
Var* ShapedLike(GraphBuilder& builder, Var* x, Var* model) {
  return builder.Apply(Reshape{.allow_zero = true},
                       {x, builder.Apply(Shape{}, {model})});
}

Var* ApplyAlongAxis(GraphBuilder& builder, const Hardmax& op, Var* x) {
  return builder.Apply(op, {x});
}

// Softmax takes f32, so in doubles it is spelled out.
Var* ApplyAlongAxis(GraphBuilder& builder, const Softmax& op, Var* x) {
  const Formula scores(builder, x);
  if (scores.dtype() != DType::kF64) return scores.Then(op);
  const Formula logarithms =
      scores - scores.Then(Reduce{Reduce::Mode::kLogSumExp, {op.axis}});
  return op.logarithm ? logarithms : logarithms.Then(Mode::kExp);
}

// Before opset 13 these worked on all the axes from `axis` on together.
template <class AlongAxis>
Result ImportAlongAxis(OnnxNode& node, AlongAxis op) {
  GraphBuilder& builder = node.builder();
  Var* x = node.input(0);
  op.axis = node.Int("axis", node.opset() < 13 ? 1 : -1);
  if (node.opset() >= 13 || op.axis == -1) {
    return Vars{ApplyAlongAxis(builder, op, x)};
  }
  if (x->desc.shape || op.axis < 0 || op.axis >= kMaxRank) {
    TARN_ASSIGN_OR_RETURN(const int rank, RankOf(x));
    TARN_ASSIGN_OR_RETURN(op.axis, NormalizeAxis(op.axis, rank));
    if (op.axis == rank - 1) {
      return Vars{ApplyAlongAxis(builder, op, x)};
    }
  }
  Var* flat = ApplyAlongAxis(builder, op, FlattenFrom(builder, x, op.axis));
  return Vars{ShapedLike(builder, flat, x)};
}

Result ImportSoftmax(OnnxNode& node) {
  return ImportAlongAxis(node, Softmax{});
}
Result ImportLogSoftmax(OnnxNode& node) {
  return ImportAlongAxis(node, Softmax{.logarithm = true});
}
Result ImportHardmax(OnnxNode& node) {
  return ImportAlongAxis(node, Hardmax{});
}

// A multiplication and an addition, which rewrites fold into their neighbours.
Result ImportBatchNormalization(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const bool per_channel = node.Int("spatial", 1) != 0;
  bool gives_statistics = false;
  for (int i = 1; i < node.output_count(); ++i) {
    gives_statistics |= node.HasOutput(i);
  }
  // Before opset 14, to ask for the statistics was to ask for training.
  const bool trains =
      node.Int("training_mode", node.opset() < 14 && gives_statistics) != 0;
  const float momentum = node.Float("momentum", 0.9F);
  node.Int("is_test", 1);
  if (!trains && gives_statistics) {
    return Unsupported("statistics are given out only in training_mode");
  }

  Var* input = node.input(0);
  const bool flattens = per_channel && !input->desc.shape;
  const Formula x(builder, flattens ? FlattenFrom(builder, input, 2) : input);
  TARN_RETURN_IF_ERROR(builder.status());
  TARN_ASSIGN_OR_RETURN(const int rank, RankOf(x));
  for (int i = 1; per_channel && i < 5; ++i) {
    const int64_t channels =
        rank < 2 ? 1 : (*static_cast<Var*>(x)->desc.shape)[1];
    TARN_RETURN_IF_ERROR(
        CheckDims("each parameter", node.input(i)->desc, {channels}));
  }
  const auto parameter = [&](int i) {
    return Formula(builder, node.input(i)).To(x.dtype());
  };
  const auto along_channels = [&](Var* values) {
    if (!per_channel || rank <= 2) return values;
    return builder.Apply(Unsqueeze{},
                         {values, builder.Ints(AxisRange(1, rank - 1))});
  };

  Formula mean = parameter(3);
  Formula variance = parameter(4);
  Vars outputs(1);
  if (trains) {
    Dims axes = AxisRange(1, per_channel ? std::max(rank, 2) : 2);
    axes[0] = 0;
    mean = Mean(x, axes, /*keep_dims=*/false);
    const Formula distance = x - along_channels(mean);
    variance = Mean(distance * distance, axes, /*keep_dims=*/false);
    outputs.push_back(parameter(3) * momentum + mean * (1 - momentum));
    outputs.push_back(parameter(4) * momentum + variance * (1 - momentum));
    if (node.opset() < 14) outputs.insert(outputs.end(), {mean, variance});
  }
  const Formula factor =
      parameter(1) /
      (variance + node.Float("epsilon", 1e-5F)).Then(Mode::kSqrt);
  Var* factors = along_channels(factor);
  Var* offsets = along_channels(parameter(2) - mean * factor);
  outputs[0] = x * factors + offsets;
  if (flattens) outputs[0] = ShapedLike(builder, outputs[0], input);
  return outputs;
}

Result ImportInstanceNormalization(OnnxNode& node) {
  return node.builder().ApplyAll(
      GroupNorm{.epsilon = node.Float("epsilon", 1e-5F)}, node.inputs());
}

Result ImportGroupNormalization(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const GroupNorm op = {.groups = node.Int("num_groups", 0),
                        .epsilon = node.Float("epsilon", 1e-5F)};
  if (op.groups < 1) {
    return Invalid("num_groups must be positive, not ", op.groups);
  }
  node.Int("stash_type", 1);
  Vars inputs(node.inputs().begin(), node.inputs().end());
  // Before opset 21, the scale and the bias had one number for each group.
  for (int i = 1; node.opset() < 21 && i < 3; ++i) {
    const Formula channels(builder, builder.Apply(Shape{1, 2}, {inputs[0]}));
    Var* group_size = channels / builder.Ints({op.groups});
    Var* column = builder.Apply(Reshape{}, {inputs[i], builder.Ints({-1, 1})});
    inputs[i] =
        FlattenFrom(builder, builder.Apply(Expand{}, {column, group_size}), 0);
  }
  return builder.ApplyAll(op, inputs);
}

// The scale and the bias may broadcast in any way, so they follow as steps of
// their own. A rewrite takes in those that fit.
Vars NormalizeLayer(OnnxNode& node, const LayerNorm& op) {
  node.Int("stash_type", 1);
  Formula y = Formula(node.builder(), node.input(0)).Then(op) * node.input(1);
  if (node.input(2) != nullptr) y = y + node.input(2);
  return {y};
}

Result ImportLayerNormalization(OnnxNode& node) {
  const LayerNorm op = {.first_axis = node.Int("axis", -1),
                        .epsilon = node.Float("epsilon", 1e-5F)};
  Vars outputs = NormalizeLayer(node, op);
  if (!node.HasOutput(1) && !node.HasOutput(2)) return outputs;

  const Formula x(node.builder(), node.input(0));
  TARN_ASSIGN_OR_RETURN(const int rank, RankOf(x));
  TARN_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(op.first_axis, rank));
  const Formula mean = Mean(x, AxisRange(axis, rank));
  const Formula distance = x - mean;
  const Formula variance = Mean(distance * distance, AxisRange(axis, rank));
  outputs.push_back(mean);
  outputs.push_back(
      (variance + op.epsilon).Then(Mode::kSqrt).Then(Mode::kReciprocal));
  return outputs;
}

Result ImportRmsNormalization(OnnxNode& node) {
  return NormalizeLayer(node, {.first_axis = node.Int("axis", -1),
                               .epsilon = node.Float("epsilon", 1e-5F),
                               .subtracts_mean = false});
}

Result ImportMeanVarianceNormalization(OnnxNode& node) {
  const Dims axes = node.Has("axes") ? node.Ints("axes") : Dims{0, 2, 3};
  const Formula x(node.builder(), node.input(0));
  const Formula distance = x - Mean(x, axes);
  return Vars{distance /
              (Mean(distance * distance, axes).Then(Mode::kSqrt) + 1e-9)};
}

Result ImportLpNormalization(OnnxNode& node) {
  const int64_t p = node.Int("p", 2);
  if (p != 1 && p != 2) return Invalid("p must be 1 or 2, not ", p);
  const Formula x(node.builder(), node.input(0));
  const Formula norm = x.Then(Reduce{
      p == 1 ? Reduce::Mode::kL1 : Reduce::Mode::kL2, {node.Int("axis", -1)}});
  // A line of zeros is divided by 1, and stays as it is.
  return Vars{x / (norm + norm.With(Mode::kEqual, 0.0).To(x.dtype()))};
}

Result ImportLrn(OnnxNode& node) {
  return node.builder().ApplyAll(
      LocalResponseNorm{.size = node.Int("size", 0),
                        .alpha = node.Float("alpha", 1e-4F),
                        .beta = node.Float("beta", 0.75F),
                        .bias = node.Float("bias", 1)},
      node.inputs());
}

constexpr absl::string_view kNoDoubles = "no f64";

constexpr OnnxMapping kMappings[] = {
    {"BatchNormalization", 5, 5, ImportBatchNormalization},
    {"GroupNormalization", 3, 3, ImportGroupNormalization, "", false,
     kNoDoubles},
    {"Hardmax", 1, 1, ImportHardmax, "", false, kNoDoubles},
    {"InstanceNormalization", 3, 3, ImportInstanceNormalization, "", false,
     kNoDoubles},
    {"LRN", 1, 1, ImportLrn, "", false, kNoDoubles},
    {"LayerNormalization", 2, 3, ImportLayerNormalization, "", false,
     kNoDoubles},
    {"LogSoftmax", 1, 1, ImportLogSoftmax},
    {"LpNormalization", 1, 1, ImportLpNormalization},
    {"MeanVarianceNormalization", 1, 1, ImportMeanVarianceNormalization},
    {"NegativeLogLikelihoodLoss", 2, 3, ImportNegativeLogLikelihoodLoss},
    {"RMSNormalization", 2, 2, ImportRmsNormalization, "", false, kNoDoubles},
    {"Softmax", 1, 1, ImportSoftmax},
    {"SoftmaxCrossEntropyLoss", 2, 3, ImportSoftmaxCrossEntropyLoss, "", false,
     kNoDoubles},
};

}  // namespace

absl::Span<const OnnxMapping> NormalizationOnnxMappings() { return kMappings; }

}  // namespace tarn
