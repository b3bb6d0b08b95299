// Where a run enters a .tflite model: its first subgraph, whose inputs and
// outputs go by their tensors' names, or a signature, which has its own.

#ifndef TARN_ENGINE_IO_TFLITE_ENTRY_POINT_H_
#define TARN_ENGINE_IO_TFLITE_ENTRY_POINT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/io/tflite/file.h"

namespace tarn {

struct TfliteEntryPoint {
  struct Port {
    std::string name;  // Unique among the inputs, or among the outputs.
    int64_t tensor;
  };

  // `signature` may be empty. So may `outputs`, which otherwise names tensors
  // to give instead of the entry point's own.
  static absl::StatusOr<TfliteEntryPoint> Find(
      TfliteFile& file, absl::string_view signature,
      absl::Span<const std::string> outputs);

  const tflite::SubGraph* subgraph;
  std::vector<Port> inputs = {};
  std::vector<Port> outputs = {};
};

// Their names, quoted, with commas between them. Only the first few are listed.
std::string ListSignatures(const TfliteFile& file);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_ENTRY_POINT_H_
