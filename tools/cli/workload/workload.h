// What every subcommand starts from: a model, and what the command line says of
// its inputs. Errors of the model gain its path here.

#ifndef TARN_TOOLS_CLI_WORKLOAD_WORKLOAD_H_
#define TARN_TOOLS_CLI_WORKLOAD_WORKLOAD_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/tarn.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/cli/workload/inputs.h"
#include "tools/cli/workload/targets.h"
#include "tools/cli/workload/tuning_file.h"
#include "tools/files/file_limits.h"

namespace tarn {

inline constexpr char kPictureFlags[] =
    "--bgr, --fit, --range, --mean, --std and --preset";

// --preset, --mean, --std, --fit, --bgr and --range.
struct PictureFlags {
  bool any() const {
    return preset || !mean.empty() || !deviation.empty() || fit || bgr || white;
  }

  std::optional<Preprocessing> preset;
  std::vector<float> mean;
  std::vector<float> deviation;
  std::optional<Fit> fit;
  bool bgr = false;
  std::optional<float> white;
};

struct WorkloadOptions {
  std::string model_path;
  LoadOptions load;
  // From --dim, --shape, --max-dim, --state and --precision.
  Bindings bindings;
  std::vector<std::string> inputs;  // The arguments of -i.
  PictureFlags picture;
  FileLimits file_limits;
  int threads = 1;
  int sample_rate = 0;
  uint64_t seed = 0;
  TuningOptions tuning;
  // In place of this machine. Only `convert` takes more than one.
  std::vector<NamedTarget> targets;
};

class Workload {
 public:
  // Loads the model, and notes its warnings.
  static absl::StatusOr<Workload> Load(const WorkloadOptions& options);

  // The same, and takes the files of -i.
  static absl::StatusOr<Workload> Open(const WorkloadOptions& options);

  // This workload with `tensors` for outputs. It loads the model again.
  absl::StatusOr<Workload> WithOutputs(std::vector<std::string> tensors) const;

  // This workload on a model that was made from its own, with the same inputs.
  Workload WithModel(Model model) const;

  // This workload at full precision.
  Workload InF32() const;

  // For commands that read more of a packed file than their plans do.
  absl::Status VerifyWeights() const {
    return WithContext(model_.VerifyWeights(), Escape(options_.model_path));
  }

  const Model& model() const { return model_; }

  // What its plans are for.
  Target target() const {
    return options_.targets.empty() ? Target::Host()
                                    : options_.targets.front().target;
  }

  // Those of the flags, with the inputs' values.
  const Bindings& bindings() const { return options_.bindings; }

  // What --state names, and the model's variables.
  const std::vector<StateSpec>& state() const { return state_; }
  bool IsState(const std::string& input) const;
  // Those of the model's outputs that the user is to see.
  std::vector<std::string> ShownOutputs() const;

  // The model's own, as far as no flag overrides it.
  Preprocessing preprocessing() const;

  // That of --sample-rate, the model's property, or else the sound that was
  // last read. 0 if there is none.
  int sample_rate() const {
    return StatedSampleRate() > 0 ? StatedSampleRate() : read_sample_rate_;
  }
  // Of the inputs that are pictures.
  const std::map<std::string, PictureFit>& pictures() const {
    return pictures_;
  }
  SessionOptions session_options() const {
    return {.threads = options_.threads, .seed = options_.seed};
  }
  // How long the model took to load, without any input file.
  double load_seconds() const { return load_seconds_; }

  // Makes `files` the inputs in place of any before, and says what it did.
  absl::StatusOr<std::vector<Notice>> SetInputs(
      absl::Span<const FileArgument> files);

  // The same, but notes it. Flags for pictures need a picture among the files.
  absl::Status TakeInputs(absl::Span<const FileArgument> files);

  // Makes tensors that were read before the inputs again.
  void RestoreInputs(TensorsByName tensors) {
    options_.bindings.values = std::move(tensors);
  }

  // Drops the state that `files` have given, which should start only one run.
  void ForgetStateFrom(absl::Span<const FileArgument> files);

  // Puts into `state` what the files have given of it.
  absl::Status SetGivenState(SessionState& state) const;

  // Whether there are such flags, and SetInputs has told of no picture.
  bool LeavesPictureFlagsUnused(absl::Span<const Notice> notices) const;

  // The tensor that a file gave for an input, or null.
  const Tensor* Input(const std::string& name) const;

  // Passes if files gave every input; else says which are missing.
  absl::Status CheckAllInputsGiven() const;

  absl::StatusOr<Graph> InferShapes() const {
    return InModel(model_.InferShapes(options_.bindings));
  }
  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan() const {
    return MakePlan(bindings());
  }
  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(
      const Bindings& bindings) const;
  absl::StatusOr<Session> MakeSession() const {
    return MakeSession(bindings());
  }
  // Replaces `session` until its bounds have room for a run on `inputs`.
  absl::Status MakeRoom(Session& session,
                        absl::Span<const Tensor> inputs) const;

  absl::Status InModel(const absl::Status& status) const {
    return WithContext(status, Escape(options_.model_path));
  }
  template <class T>
  absl::StatusOr<T> InModel(absl::StatusOr<T> result) const {
    if (!result.ok()) return InModel(result.status());
    return result;
  }

 private:
  Workload(Model model, WorkloadOptions options)
      : model_(std::move(model)), options_(std::move(options)) {}

  absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(
      const Bindings& bindings, PlanOptions options) const;
  absl::StatusOr<Session> MakeSession(const Bindings& bindings) const;
  // Fills each cache to the length that --dim or --shape states.
  absl::Status FillCaches(Session& session) const;
  int StatedSampleRate() const;

  Model model_;
  WorkloadOptions options_;
  // The graph under --dim and --shape, if they are given. They come before the
  // files, as they decide the size of a picture.
  std::shared_ptr<const Graph> bound_graph_;
  std::vector<StateSpec> state_;
  std::map<std::string, std::string> input_paths_;
  double load_seconds_ = 0;
  std::map<std::string, PictureFit> pictures_;
  int read_sample_rate_ = 0;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_WORKLOAD_H_
