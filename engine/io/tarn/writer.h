// Lays a Graph out as a .tarn file. The same graph always gives the same bytes.

#ifndef TARN_ENGINE_IO_TARN_WRITER_H_
#define TARN_ENGINE_IO_TARN_WRITER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/base/target.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/packed_weights.h"
#include "engine/graph/graph.h"
#include "engine/graph/metadata.h"
#include "engine/graph/optional_inputs.h"

namespace tarn {

// A file that is not yet in one piece, so that no weight is copied.
struct TarnImage {
  // The file's bytes in order. They are valid while this lives.
  std::vector<absl::string_view> Pieces() const;

  std::string head;
  std::vector<Tensor> blobs;
};

// The forms for some targets that share an instruction set.
struct PackedFor {
  std::vector<Target> targets = {};
  Precision precision = Precision::kF32;
  PackedWeights weights = {};
  bool has_alternatives = false;  // No one plan needs all the forms.
};

// Refuses operators that `catalog` lacks, since nobody could read them.
absl::StatusOr<TarnImage> LayOutTarnFile(const Graph& graph,
                                         const OptionalInputs& optional,
                                         const Catalog& catalog,
                                         const Metadata& metadata,
                                         absl::Span<const PackedFor> packed);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TARN_WRITER_H_
