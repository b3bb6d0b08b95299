// Tarn's C++ API. All that this file declares is public. Of the headers that it
// includes, only the names that docs/api.md lists are.
//
//   TARN_ASSIGN_OR_RETURN(tarn::Model model, tarn::LoadModel("net.onnx"));
//   TARN_ASSIGN_OR_RETURN(auto plan, model.MakePlan({.dims = {{"batch", 1}}}));
//   TARN_ASSIGN_OR_RETURN(auto session, tarn::Session::Create(plan));
//   TARN_ASSIGN_OR_RETURN(auto outputs, session.Run({image}));

#ifndef TARN_API_TARN_H_
#define TARN_API_TARN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/base/status.h"     // IWYU pragma: export
#include "engine/compiler/model.h"  // IWYU pragma: export
#include "engine/compiler/runner.h"
#include "engine/graph/builder.h"    // IWYU pragma: export
#include "engine/graph/printer.h"    // IWYU pragma: export
#include "engine/runtime/session.h"  // IWYU pragma: export

namespace tarn {

struct LoadOptions {
  // Tensors to give instead of the model's own outputs. Any named one will do.
  std::vector<std::string> outputs = {};
  Limits limits = {};
  // Whether to check a .tarn file's weights against their checksums. Of a
  // packed file, each plan checks those that it uses. The graph is always
  // checked.
  bool verify_weights = true;
  // Which of a .tflite file's signatures to load, with its names for the inputs
  // and outputs. If empty: the first subgraph, with the tensors' own names.
  std::string signature = {};
};

// Reads an ONNX, .tflite or .tarn file, whatever its name. Its errors start
// with the path; a Model's do not. The file is mapped, and must not change
// while the model or a plan of it lives.
absl::StatusOr<Model> LoadModel(const std::string& path,
                                const LoadOptions& options = {});

// The same from memory, which is not copied and must live as long. Weights at
// an address that is no multiple of 64 may have to be copied after all.
absl::StatusOr<Model> LoadModelFromBuffer(absl::Span<const std::byte> bytes,
                                          const LoadOptions& options = {});

// The same from `size` bytes of an open file, such as an asset stored in an
// APK; -1 stands for all that follow `offset`. The descriptor stays the
// caller's, and may be closed at once.
absl::StatusOr<Model> LoadModelFromDescriptor(int descriptor, int64_t offset,
                                              int64_t size,
                                              const LoadOptions& options = {});

// What a file stores weights as. The model still computes in f32.
enum class WeightType : uint8_t { kUnchanged, kF16, kInt8, kInt4 };

struct SaveOptions {
  // Dimensions to close for good. The others stay open. A value binds only its
  // shape, and replaces no input's default.
  Bindings bindings = {};
  // Adds the weights as this machine's kernels want them, to be used in place.
  bool pack = false;
  // The same as WeightType::kF16.
  bool fp16_weights = false;
  // In place of the model's own, whose quantization and default shapes stay.
  std::optional<Metadata> metadata = std::nullopt;
  WeightType weights = WeightType::kUnchanged;
  // The processors to pack for, in place of this machine's, at the precision of
  // `bindings`. A machine that none of them suits packs again as it plans.
  std::vector<Target> targets = {};
};

// Writes a .tarn file, whole or not at all. It may replace the model's own
// .tarn file, but not the files of another format that it was read from.
absl::Status SaveModel(const Model& model, const std::string& path,
                       const SaveOptions& options = {});

// The bytes of that file.
absl::StatusOr<std::string> SerializeModel(const Model& model,
                                           const SaveOptions& options = {});

// A model of a graph that a GraphBuilder made.
absl::StatusOr<Model> BuildModel(Graph graph);

// Runs one operator at once, on this thread, with the fastest kernel that takes
// its tensors as they lie.
absl::StatusOr<std::vector<Tensor>> ApplyEagerly(
    const Op& op, absl::Span<const Tensor> inputs);

// The instruction set that kernels use here: "avx512", "avx2", "sse4", "neon".
std::string InstructionSet();

}  // namespace tarn

#endif  // TARN_API_TARN_H_
