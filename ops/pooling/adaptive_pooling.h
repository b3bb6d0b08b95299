// AdaptivePooling(x [, size]) -> y [, indices]: a pool that is told the size of
// its output, and works out the windows. A size of 1 makes it a global pool.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_POOLING_ADAPTIVE_POOLING_H_
#define TARN_OPS_POOLING_ADAPTIVE_POOLING_H_

#include <cstdint>

#include "engine/graph/op.h"
#include "ops/pooling/options.h"

namespace tarn {

struct AdaptivePooling {
  static constexpr absl::string_view kName = "AdaptivePooling";

  enum class Mode : uint8_t { kMax, kAverage, kLp };

  // How I inputs are shared among O outputs.
  enum class Rule : uint8_t {
    // MegEngine's: a stride S of floor(I/O), and a window of I-(O-1)S.
    kStrideWindow,
    // PyTorch's: output j covers floor(jI/O) up to ceil((j+1)I/O).
    kExact,
  };

  Mode mode = Mode::kMax;
  Rule rule = Rule::kStrideWindow;

  // One value for all axes, or one for each; -1 keeps an axis as it is. If
  // empty, a second input holds these values, as an i32 or i64 vector.
  Dims output_size = {};

  // These are as in Pooling.
  int64_t zero_point = 0;
  float p = 2;
  int64_t spatial_rank = 2;
  PoolFormat format = PoolFormat::kChannelsFirst;
  PoolIndices indices = PoolIndices::kNone;

  void Fields(FieldVisitor& visit);
  bool operator==(const AdaptivePooling&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  // Turns `output_size` into a constant second input, so graphs hold one form.
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_POOLING_ADAPTIVE_POOLING_H_
