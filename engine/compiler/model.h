// A Model is a graph that is ready to be planned: what needs no shape has been
// done once, and it owns the weights that all its plans share.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_COMPILER_MODEL_H_
#define TARN_ENGINE_COMPILER_MODEL_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/base/target.h"
#include "engine/compiler/bindings.h"
#include "engine/compiler/state_pairs.h"
#include "engine/compiler/tuning_cache.h"
#include "engine/graph/graph.h"
#include "engine/graph/metadata.h"
#include "engine/runtime/plan.h"
#include "engine/runtime/state.h"

namespace tarn {

struct Catalog;
struct CatalogUse;
struct OptionalInputs;
class PackedWeights;

// The files that a model of another format was read from, by absolute paths.
struct SourceFiles {
  std::string format = {};  // "ONNX" or ".tflite".
  std::string model = {};   // Empty if it came by no path.
  std::vector<std::string> external_data = {};
};

// What a file holds beside the graph.
struct ModelExtras {
  Metadata metadata = {};
  std::vector<std::string> warnings = {};
  std::shared_ptr<const PackedWeights> packed_weights = nullptr;
  SourceFiles source_files = {};
  std::shared_ptr<const OptionalInputs> optional_inputs = nullptr;
};

// By default, estimates choose the kernels, so a plan is the same every time.
struct PlanOptions {
  // Choices that were measured, which overrule the estimates.
  TuningCache* tuning_cache = nullptr;
  // Times the close calls that the cache lacks, and adds them to it.
  bool tune = false;
  // The thread count to tune for. The plan still runs on any.
  int threads = 1;
  // In place of this machine. Tuning cannot be for another.
  std::optional<Target> target = std::nullopt;
};

// Copies are handles to one model. All methods are thread-safe.
class Model {
 public:
  // `catalog` must outlive the model; its plans need neither.
  static absl::StatusOr<Model> Create(Graph graph, const Catalog& catalog,
                                      ModelExtras extras = {});

  // The graph as it was loaded or built, with its inputs and outputs.
  const Graph& graph() const;

  // The inputs that have defaults, which graph() holds as constants.
  const OptionalInputs& optional_inputs() const;

  const Metadata& metadata() const;

  // What was odd about the file, but no obstacle.
  const std::vector<std::string>& warnings() const;

  // What saving the model must not replace.
  const SourceFiles& source_files() const;

  // Checks the weights of a packed .tarn file that no plan has checked yet. Do
  // this before reading graph()'s constants yourself.
  absl::Status VerifyWeights() const;

  // The graph with every shape that follows from `bindings`. Allocates no
  // tensor, so its time does not depend on their sizes.
  absl::StatusOr<Graph> InferShapes(const Bindings& bindings = {}) const;

  // Decides every shape, byte and kernel, or says why it cannot.
  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(
      const Bindings& bindings = {}, const PlanOptions& options = {}) const;

  // What plans with these pairs keep between runs, the model's variables last.
  absl::StatusOr<StateAnalysis> FindState(const StatePairs& pairs) const;
  std::shared_ptr<SessionState> NewState(std::vector<StateSpec> specs) const;
  // The pairs that a caller is likely to feed back by itself.
  StatePairs GuessState() const;

  // Goes as far as MakePlan does before it rewrites the graph, so it chooses no
  // kernel and packs no weight. Gives MakePlan's error, or else the small
  // inputs whose values would make some size static.
  absl::StatusOr<std::vector<std::string>> RehearsePlan(
      const Bindings& bindings) const;

  // Adds the packed weights of the plan for `bindings` to `packed`.
  absl::Status Pack(const Bindings& bindings, const Target& target,
                    PackedWeights& packed) const;

  // Adds to `use` what loading this model and making that plan take from the
  // catalog. Packs no weight.
  absl::Status Survey(const Bindings& bindings, const Target& processor,
                      CatalogUse& use) const;

 private:
  struct State;
  explicit Model(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_MODEL_H_
