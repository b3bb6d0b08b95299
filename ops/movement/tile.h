// Tile(x, repeats): x repeated along each axis, that many times.

#ifndef TARN_OPS_MOVEMENT_TILE_H_
#define TARN_OPS_MOVEMENT_TILE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Tile {
  static constexpr absl::string_view kName = "Tile";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Tile&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_TILE_H_
