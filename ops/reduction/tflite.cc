#include "ops/reduction/tflite.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/elementwise/tflite.h"
#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/top_k.h"

namespace tarn {
namespace {

// Ascending, in the node's order of axes. The file may list one twice.
absl::StatusOr<Dims> DistinctAxes(const TfliteNode& node, Dims axes) {
  for (int64_t& axis : axes) {
    TARN_ASSIGN_OR_RETURN(axis, node.Axis(axis, node.rank(0)));
  }
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

template <Reduce::Mode kMode>
absl::StatusOr<Vars> ImportReduce(TfliteNode& node) {
  const bool keep_dims = node.options<tflite::ReducerOptions>().keep_dims();
  TARN_ASSIGN_OR_RETURN(const Dims stated, node.KnownInts(1, "the axes"));
  if (node.rank(0) == 0) return Vars{node.input(0)};
  TARN_ASSIGN_OR_RETURN(Dims axes, DistinctAxes(node, stated));
  // Over an image's pixels it is a pool, and leaves [N, C] in either order.
  if (node.rank(0) == 4 && axes == Dims{1, 2}) {
    node.PutChannelsFirst(4);
    axes = {2, 3};
  }
  return node.builder().ApplyAll(
      Reduce{kMode, axes, keep_dims, /*empty_means_all=*/false},
      {node.input(0)});
}

Var* AsDeclaredIndices(TfliteNode& node, Var* indices, int output) {
  return CastTo(node.builder(), indices, node.output_type(output).dtype);
}

template <ArgReduce::Mode kMode>
absl::StatusOr<Vars> ImportArgReduce(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const int64_t axis, node.KnownInt(1, "the axis"));
  Var* indices = node.builder().Apply(
      ArgReduce{kMode, axis, /*keep_dims=*/false}, {node.stored(0)});
  return Vars{AsDeclaredIndices(node, indices, 0)};
}

absl::StatusOr<Vars> ImportTopK(TfliteNode& node) {
  if (node.output_count() != 2) return Invalid("it must have two outputs");
  TARN_ASSIGN_OR_RETURN(
      const Vars top,
      node.builder().ApplyAll(TopK{}, {node.stored(0), node.ints(1)}));
  return Vars{top[0], AsDeclaredIndices(node, top[1], 1)};
}

absl::StatusOr<Vars> ImportCumsum(TfliteNode& node) {
  const auto& options = node.options<tflite::CumsumOptions>();
  return node.builder().ApplyAll(Cumulative{.exclusive = options.exclusive(),
                                            .reverse = options.reverse()},
                                 {node.input(0), node.ints(1)});
}

constexpr TfliteMapping kReductionMappings[] = {
    {"ARG_MAX", 2, 2, ImportArgReduce<ArgReduce::Mode::kMax>},
    {"ARG_MIN", 2, 2, ImportArgReduce<ArgReduce::Mode::kMin>},
    {"CUMSUM", 2, 2, ImportCumsum},
    {"MEAN", 2, 2, ImportReduce<Reduce::Mode::kMean>},
    {"REDUCE_ALL", 2, 2, ImportReduce<Reduce::Mode::kMin>},
    {"REDUCE_ANY", 2, 2, ImportReduce<Reduce::Mode::kMax>},
    {"REDUCE_MAX", 2, 2, ImportReduce<Reduce::Mode::kMax>},
    {"REDUCE_MIN", 2, 2, ImportReduce<Reduce::Mode::kMin>},
    {"REDUCE_PROD", 2, 2, ImportReduce<Reduce::Mode::kProduct>},
    {"SUM", 2, 2, ImportReduce<Reduce::Mode::kSum>},
    {"TOPK_V2", 2, 2, ImportTopK},
};

}  // namespace

absl::Span<const TfliteMapping> ReductionTfliteMappings() {
  return kReductionMappings;
}

}  // namespace tarn
