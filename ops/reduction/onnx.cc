#include "ops/reduction/onnx.h"

#include "engine/base/status.h"
#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/top_k.h"

namespace tarn {
namespace {

// The axes became an input in opset 13 for ReduceSum, and in 18 for the rest.
template <Reduce::Mode kMode>
absl::StatusOr<Vars> ImportReduce(OnnxNode& node) {
  const Reduce op = {
      .mode = kMode,
      .axes = node.Ints("axes"),
      .keep_dims = node.Int("keepdims", 1) != 0,
      .empty_means_all = node.Int("noop_with_empty_axes", 0) == 0};
  Vars inputs = {node.input(0)};
  if (Var* axes = node.input(1)) {
    if (axes->desc.shape != Dims{0}) inputs.push_back(axes);
  }
  return node.builder().ApplyAll(op, inputs);
}

template <ArgReduce::Mode kMode>
absl::StatusOr<Vars> ImportArgReduce(OnnxNode& node) {
  return node.builder().ApplyAll(
      ArgReduce{.mode = kMode,
                .axis = node.Int("axis", 0),
                .keep_dims = node.Int("keepdims", 1) != 0,
                .last_of_ties = node.Int("select_last_index", 0) != 0},
      node.inputs());
}

absl::StatusOr<Vars> ImportTopK(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  node.Int("sorted", 1);  // Where any order will do, a sorted one does.
  Var* k =
      node.opset() < 10 ? builder.Ints({node.Int("k", -1)}) : node.input(1);
  return builder.ApplyAll(TopK{.axis = node.Int("axis", -1),
                               .largest = node.Int("largest", 1) != 0},
                          {node.input(0), k});
}

template <Cumulative::Mode kMode>
absl::StatusOr<Vars> ImportCumulative(OnnxNode& node) {
  return node.builder().ApplyAll(
      Cumulative{.mode = kMode,
                 .exclusive = node.Int("exclusive", 0) != 0,
                 .reverse = node.Int("reverse", 0) != 0},
      node.inputs());
}

absl::StatusOr<Vars> ImportLogCumSumExp(OnnxNode& node) {
  return node.builder().ApplyAll(
      Cumulative{.mode = Cumulative::Mode::kLogSumExp},
      {node.input(0), node.builder().Ints({node.Int("axis", 0)})});
}

constexpr OnnxMapping kReductionMappings[] = {
    {"ArgMax", 1, 1, ImportArgReduce<ArgReduce::Mode::kMax>},
    {"ArgMin", 1, 1, ImportArgReduce<ArgReduce::Mode::kMin>},
    {"CumProd", 2, 2, ImportCumulative<Cumulative::Mode::kProduct>},
    {"CumSum", 2, 2, ImportCumulative<Cumulative::Mode::kSum>},
    {"LogCumSumExp", 1, 1, ImportLogCumSumExp},
    {"ReduceL1", 1, 2, ImportReduce<Reduce::Mode::kL1>},
    {"ReduceL2", 1, 2, ImportReduce<Reduce::Mode::kL2>},
    {"ReduceLogSum", 1, 2, ImportReduce<Reduce::Mode::kLogSum>},
    {"ReduceLogSumExp", 1, 2, ImportReduce<Reduce::Mode::kLogSumExp>},
    {"ReduceMax", 1, 2, ImportReduce<Reduce::Mode::kMax>},
    {"ReduceMean", 1, 2, ImportReduce<Reduce::Mode::kMean>},
    {"ReduceMin", 1, 2, ImportReduce<Reduce::Mode::kMin>},
    {"ReduceProd", 1, 2, ImportReduce<Reduce::Mode::kProduct>},
    {"ReduceSum", 1, 2, ImportReduce<Reduce::Mode::kSum>},
    {"ReduceSumSquare", 1, 2, ImportReduce<Reduce::Mode::kSumSquares>},
    {"TopK", 1, 2, ImportTopK},
};

}  // namespace

absl::Span<const OnnxMapping> ReductionOnnxMappings() {
  return kReductionMappings;
}

}  // namespace tarn
