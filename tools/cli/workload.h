// What every subcommand starts from: a model, and what the command line says of
// its inputs. Errors of the model gain its path here.

#ifndef TARN_TOOLS_CLI_WORKLOAD_H_
#define TARN_TOOLS_CLI_WORKLOAD_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/tarn.h"
#include "tools/cli/tuning_file.h"
#include "tools/files/picture_tensor.h"

namespace tarn {

struct WorkloadOptions {
  std::string model_path;
  LoadOptions load;
  Bindings bindings;                // From --dim and --shape.
  std::vector<std::string> inputs;  // The arguments of -i.
  Preprocessing preprocessing;
  int threads = 1;
  TuningOptions tuning;
};

class Workload {
 public:
  // Loads the model, notes its warnings and reads the input files.
  static absl::StatusOr<Workload> Open(const WorkloadOptions& options);

  // The part of Open that went to the model, not to input files.
  double load_seconds() const { return load_seconds_; }

  // The tensor that a file gave for an input, or null.
  const Tensor* Input(const std::string& name) const;

  // Passes if files gave every input; else says which are missing.
  absl::Status CheckAllInputsGiven() const;

  absl::StatusOr<Graph> InferShapes() const {
    return InModel(model_.InferShapes(bindings_));
  }
  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan() const;
  absl::StatusOr<Session> MakeSession() const;

  absl::Status InModel(const absl::Status& status) const {
    return WithContext(status, path_);
  }
  template <class T>
  absl::StatusOr<T> InModel(absl::StatusOr<T> result) const {
    if (!result.ok()) return InModel(result.status());
    return result;
  }

 private:
  Workload(Model model, const WorkloadOptions& options)
      : model_(std::move(model)),
        path_(options.model_path),
        bindings_(options.bindings),
        threads_(options.threads),
        tuning_(options.tuning) {}

  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(
      const PlanOptions& options) const;

  Model model_;
  std::string path_;
  Bindings bindings_;
  int threads_;
  TuningOptions tuning_;
  double load_seconds_ = 0;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_H_
