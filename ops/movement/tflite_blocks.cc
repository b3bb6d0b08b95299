#include "ops/movement/tflite_blocks.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/regroup.h"
#include "ops/movement/tflite.h"
#include "ops/movement/transpose.h"
#include "ops/resampling/pad.h"

namespace tarn {
namespace {

absl::Status CheckBlock(DimsView block, int64_t rank) {
  if (block.empty() || std::ssize(block) >= rank ||
      std::ranges::min(block) < 1) {
    return Invalid("a tensor of ", rank, " axes cannot have blocks of ",
                   ToString(block));
  }
  return absl::OkStatus();
}

// [N, H, W, ...] to [N, H / h, h, W / w, w, ...].
Formula SplitSpace(Formula x, DimsView block) {
  for (int64_t i = std::ssize(block) - 1; i >= 0; --i) {
    x = x.Then(Regroup{i + 1, i + 2, {-1, block[i]}});
  }
  return x;
}

// The inverse, for so many spatial axes.
Formula JoinSpace(Formula x, int64_t count) {
  for (int64_t i = 0; i < count; ++i) x = x.Then(Regroup{i + 1, i + 3});
  return x;
}

// From what SplitSpace gives to [h, w, N, H / h, W / w, ...].
Dims BlocksFirst(int64_t count, int64_t rank) {
  Dims perm;
  for (int64_t i = 0; i < count; ++i) perm.push_back(2 + 2 * i);
  perm.push_back(0);
  for (int64_t i = 0; i < count; ++i) perm.push_back(1 + 2 * i);
  for (int64_t axis = 1 + 2 * count; axis < rank + count; ++axis) {
    perm.push_back(axis);
  }
  return perm;
}

// Input 2 has a start and an end for each spatial axis. `sign` -1 crops.
Formula PadSpace(TfliteNode& node, Formula x, int64_t count, double sign) {
  GraphBuilder& builder = node.builder();
  Dims axes;
  for (int64_t i = 0; i < count; ++i) axes.push_back(i + 1);
  const Formula pads =
      Formula(builder, node.ints(2)).Then(Transpose{}).Then(Regroup{}) * sign;
  return {builder, builder.Apply(Pad{}, {x, pads, StoredZero(node, 0),
                                         builder.Ints(axes)})};
}

}  // namespace

absl::StatusOr<Vars> ImportSpaceToDepth(TfliteNode& node) {
  const Dims block(2, node.options<tflite::SpaceToDepthOptions>().block_size());
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
  TARN_RETURN_IF_ERROR(CheckBlock(block, 4));
  return Vars{SplitSpace({node.builder(), node.stored(0)}, block)
                  .Then(Transpose{{0, 1, 3, 2, 4, 5}})
                  .Then(Regroup{.first = 3})};
}

absl::StatusOr<Vars> ImportDepthToSpace(TfliteNode& node) {
  const int64_t side = node.options<tflite::DepthToSpaceOptions>().block_size();
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
  TARN_RETURN_IF_ERROR(CheckBlock({side, side}, 4));
  return Vars{
      JoinSpace(Formula(node.builder(), node.stored(0))
                    .Then(Regroup{.first = 3, .sizes = {side, side, -1}})
                    .Then(Transpose{{0, 1, 3, 2, 4, 5}}),
                2)};
}

absl::StatusOr<Vars> ImportSpaceToBatch(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const Dims block, node.KnownInts(1, "the block"));
  TARN_RETURN_IF_ERROR(CheckBlock(block, node.rank(0)));
  const int64_t count = std::ssize(block);
  const Formula x(node.builder(), node.stored(0));
  return Vars{SplitSpace(PadSpace(node, x, count, 1), block)
                  .Then(Transpose{BlocksFirst(count, node.rank(0))})
                  .Then(Regroup{.last = count + 1})};
}

absl::StatusOr<Vars> ImportBatchToSpace(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(Dims sizes, node.KnownInts(1, "the block"));
  TARN_RETURN_IF_ERROR(CheckBlock(sizes, node.rank(0)));
  const int64_t count = std::ssize(sizes);
  sizes.push_back(-1);
  const Dims forward = BlocksFirst(count, node.rank(0));
  Dims back(forward.size());
  for (int64_t i = 0; i < std::ssize(forward); ++i) back[forward[i]] = i;
  const Formula blocks = Formula(node.builder(), node.stored(0))
                             .Then(Regroup{.last = 1, .sizes = sizes})
                             .Then(Transpose{back});
  return Vars{PadSpace(node, JoinSpace(blocks, count), count, -1)};
}

}  // namespace tarn
