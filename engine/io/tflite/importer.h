// Reads a .tflite model into a Graph. The importer handles the structure
// (signatures, tensors, their quantization and their order of axes) and leaves
// each operator to its mapping.

#ifndef TARN_ENGINE_IO_TFLITE_IMPORTER_H_
#define TARN_ENGINE_IO_TFLITE_IMPORTER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/metadata.h"
#include "engine/io/tflite/node.h"

namespace tarn {

struct TfliteOperators {
  std::vector<TfliteMapping> mappings;
  TfliteConversions conversions;
};

struct TfliteImportOptions {
  absl::string_view signature = {};
  // If not empty, the tensors to give instead of the model's outputs.
  absl::Span<const std::string> outputs = {};
  Limits limits = {};
  // For showing a model that cannot run: its obstacles stay in it as StandIns.
  bool lenient = false;
};

struct ImportedTflite {
  Graph graph;
  Metadata metadata = {};
  std::vector<std::string> warnings = {};
  // After a lenient import: the names of the types that Tarn lacks, by input.
  std::map<std::string, std::string> foreign_inputs = {};
};

// The graph's large constants are views of `bytes`. Errors do not name the
// file. A refusal lists every obstacle.
absl::StatusOr<ImportedTflite> ImportTflite(
    std::shared_ptr<Buffer> bytes, const TfliteOperators& operators,
    const TfliteImportOptions& options = {});

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_IMPORTER_H_
