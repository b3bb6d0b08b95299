#include "tools/cli/workload/workload.h"

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "engine/compiler/runner.h"
#include "tools/cli/print/console.h"
#include "tools/cli/workload/stopwatch.h"
#include "tools/files/wav.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace tarn {
namespace {

bool HasOpenInput(const absl::StatusOr<Graph>& graph) {
  return graph.ok() &&
         std::ranges::any_of(graph->inputs(), [](const Var* input) {
           return !input->desc.is_static();
         });
}

// The planner passes over such a bound, since rewrites may remove a node.
bool NamesNoTensor(const Graph& graph, const std::string& bound) {
  const size_t colon = bound.rfind(':');
  if (colon == std::string::npos || bound == kScratchBound ||
      std::ranges::count(graph.dim_names(), bound) > 0) {
    return false;
  }
  const auto owns = [&](const std::string& owner) {
    return bound.substr(0, colon) == owner || bound.starts_with(owner + "#");
  };
  return std::ranges::none_of(graph.inputs(), owns, &Var::name) &&
         std::ranges::none_of(graph.nodes(), [&](const Node& node) {
           return owns(node.origin.name) || owns(node.origin.op_type);
         });
}

// The state's outputs must be computed too, whichever --output asks for.
absl::StatusOr<Model> LoadWithState(const WorkloadOptions& options) {
  LoadOptions load = options.load;
  if (load.outputs.empty()) return LoadModel(options.model_path, load);
  for (const auto& pair : options.bindings.state) {
    StatePairs named = {pair};
    if (absl::StrContains(pair.first, '*')) {
      LoadOptions whole = options.load;
      whole.outputs.clear();
      TARN_ASSIGN_OR_RETURN(const Model model,
                            LoadModel(options.model_path, whole));
      named = ExpandStatePairs(model.graph(), named).value_or(StatePairs());
    }
    for (const auto& [output, input] : named) load.outputs.push_back(output);
  }
  return LoadModel(options.model_path, load);
}

void NoteWhereHalfChangesNothing(const WorkloadOptions& options) {
  if (options.bindings.precision != Precision::kHalf) return;
  if (options.targets.empty() && Target::Host().half == HalfMath::kNone) {
    Note(
        "--precision half changes nothing on this machine, which has no fast "
        "16-bit arithmetic",
        HostRuns(HalfMath::kF16)
            ? "; `tarn check --precision half` shows its cost on a phone"
            : "");
  }
  for (const auto& [name, target] : options.targets) {
    if (target.half != HalfMath::kNone) continue;
    Note("--precision half changes nothing on ", name,
         ", which has no fast 16-bit arithmetic");
  }
}

}  // namespace

absl::StatusOr<Workload> Workload::Load(const WorkloadOptions& options) {
  const Stopwatch stopwatch;
  TARN_ASSIGN_OR_RETURN(const Model model, LoadWithState(options));
  Workload workload(model, options);
  TARN_ASSIGN_OR_RETURN(
      StateAnalysis kept,
      workload.InModel(model.FindState(options.bindings.state)));
  workload.state_ = std::move(kept.specs);
  workload.load_seconds_ = stopwatch.seconds();
  for (const std::string& warning : model.warnings()) {
    Note(Escape(options.model_path), ": warning: ", warning);
  }
  NoteWhereHalfChangesNothing(options);

  for (const auto& [name, bound] : options.bindings.max_dims) {
    if (NamesNoTensor(model.graph(), name)) {
      Note("warning: --max-dim ", Quote(name), " names no input and no node");
    }
  }
  if (!options.bindings.dims.empty() || !options.bindings.shapes.empty()) {
    TARN_ASSIGN_OR_RETURN(Graph bound, workload.InferShapes());
    workload.bound_graph_ = std::make_shared<Graph>(std::move(bound));
  }
  return workload;
}

absl::StatusOr<Workload> Workload::Open(const WorkloadOptions& options) {
  TARN_ASSIGN_OR_RETURN(Workload workload, Load(options));
  TARN_ASSIGN_OR_RETURN(
      const std::vector<FileArgument> files,
      SplitInputArguments(workload.model_.graph(),
                          workload.model_.optional_inputs(), options.inputs));
  TARN_RETURN_IF_ERROR(workload.TakeInputs(files));
  return workload;
}

absl::StatusOr<Workload> Workload::WithOutputs(
    std::vector<std::string> tensors) const {
  Workload other = *this;
  other.options_.load.outputs = std::move(tensors);
  TARN_ASSIGN_OR_RETURN(other.model_,
                        LoadModel(options_.model_path, other.options_.load));
  return other;
}

Workload Workload::WithModel(Model model) const {
  Workload other = *this;
  other.model_ = std::move(model);
  return other;
}

Workload Workload::InF32() const {
  Workload other = *this;
  other.options_.bindings.precision = Precision::kF32;
  return other;
}

bool Workload::IsState(const std::string& input) const {
  return std::ranges::count(state_, input, &StateSpec::input) > 0;
}

std::vector<std::string> Workload::ShownOutputs() const {
  std::vector<std::string> names;
  for (const auto& [name, var] : model_.graph().outputs()) {
    // A model may list one tensor twice.
    if (std::ranges::count(names, name) == 0 &&
        (std::ranges::count(state_, name, &StateSpec::output) == 0 ||
         std::ranges::count(options_.load.outputs, name) > 0)) {
      names.push_back(name);
    }
  }
  return names;
}

void Workload::ForgetStateFrom(absl::Span<const FileArgument> files) {
  for (const auto& [name, path] : input_paths_) {
    if (IsState(name) &&
        std::ranges::count(files, path, &FileArgument::path) > 0)
      options_.bindings.values.erase(name);
  }
}

absl::Status Workload::SetGivenState(SessionState& state) const {
  for (const StateSpec& spec : state_) {
    const Tensor* given = Input(spec.input);
    if (given == nullptr) continue;
    TARN_ASSIGN_OR_RETURN(const Tensor aligned, given->Aligned());
    TARN_RETURN_IF_ERROR(InModel(state.Set(spec.input, aligned.view())));
  }
  return absl::OkStatus();
}

absl::Status Workload::FillCaches(Session& session) const {
  for (const PlannedState& planned : session.plan().states) {
    const StateSpec& spec = planned.spec;
    if (bound_graph_ == nullptr || !spec.grows()) continue;
    const auto input =
        std::ranges::find(bound_graph_->inputs(), spec.input, &Var::name);
    if (input == bound_graph_->inputs().end()) continue;
    Dims dims = planned.past.dims;
    dims[spec.growing_axis] = (*(*input)->desc.shape)[spec.growing_axis];
    if (!IsStatic(dims)) continue;
    uint64_t zero = 0;
    TARN_RETURN_IF_ERROR(session.state().Set(
        spec.input, {spec.dtype, dims, Dims(dims.size(), 0), &zero}));
  }
  return absl::OkStatus();
}

Preprocessing Workload::preprocessing() const {
  const auto& [preset, mean, deviation, fit, bgr, white] = options_.picture;
  Preprocessing result = preset.value_or(
      model_.metadata().preprocessing.value_or(Preprocessing()));
  if (!mean.empty()) result.mean = mean;
  if (!deviation.empty()) result.deviation = deviation;
  result.fit = fit.value_or(result.fit);
  result.bgr |= bgr;
  result.white = white.value_or(result.white);
  return result;
}

int Workload::StatedSampleRate() const {
  const auto& properties = model_.metadata().properties;
  const auto property = properties.find("sample_rate");
  int rate = options_.sample_rate;
  if (rate == 0 && property != properties.end() &&
      !absl::SimpleAtoi(property->second, &rate))
    return 0;
  return rate >= kLeastSampleRate && rate <= kMostSampleRate ? rate : 0;
}

absl::StatusOr<std::vector<Notice>> Workload::SetInputs(
    absl::Span<const FileArgument> files) {
  options_.bindings.values.clear();
  TARN_ASSIGN_OR_RETURN(
      Inputs inputs,
      ReadInputs(bound_graph_ ? *bound_graph_ : model_.graph(),
                 model_.optional_inputs(), files,
                 {preprocessing(), model_.metadata().input_quantization,
                  StatedSampleRate()},
                 options_.file_limits));
  options_.bindings.values = std::move(inputs.tensors);
  input_paths_ = std::move(inputs.paths);
  pictures_ = std::move(inputs.pictures);
  read_sample_rate_ = inputs.sample_rate;
  return std::move(inputs.notices);
}

absl::Status Workload::TakeInputs(absl::Span<const FileArgument> files) {
  TARN_ASSIGN_OR_RETURN(const std::vector<Notice> notices, SetInputs(files));
  for (const Notice& notice : notices) {
    Note(Escape(notice.path), ": ", notice.text);
  }
  if (LeavesPictureFlagsUnused(notices)) {
    return Invalid(kPictureFlags,
                   " apply to pictures, but no input is a PNG or JPEG file");
  }
  return absl::OkStatus();
}

bool Workload::LeavesPictureFlagsUnused(
    absl::Span<const Notice> notices) const {
  return options_.picture.any() &&
         std::ranges::none_of(notices, &Notice::is_about_picture);
}

const Tensor* Workload::Input(const std::string& name) const {
  const auto found = bindings().values.find(name);
  return found == bindings().values.end() ? nullptr : &found->second;
}

absl::Status Workload::CheckAllInputsGiven() const {
  // --shape makes an input needed that would otherwise have a default.
  const Graph& graph = bound_graph_ ? *bound_graph_ : model_.graph();
  std::vector<std::string> missing;
  for (const Var* input : graph.inputs()) {
    if (Input(input->name) != nullptr || IsState(input->name)) continue;
    missing.push_back(absl::StrCat(Quote(input->name), " (",
                                   ToString(input->desc, graph.dim_names()),
                                   ")"));
  }
  if (missing.empty()) return absl::OkStatus();
  return InModel(Invalid("no value for input ", absl::StrJoin(missing, ", "),
                         "; give one with -i NAME=FILE"));
}

absl::StatusOr<std::shared_ptr<const Plan>> Workload::MakePlan(
    const Bindings& bindings) const {
  if (!options_.tuning.is_wanted()) return MakePlan(bindings, PlanOptions());
  TARN_ASSIGN_OR_RETURN(TuningFile file, TuningFile::Open(options_.tuning));
  TARN_ASSIGN_OR_RETURN(auto plan,
                        MakePlan(bindings, {.tuning_cache = &file.cache(),
                                            .tune = options_.tuning.tune,
                                            .threads = options_.threads}));
  if (options_.tuning.tune) TARN_RETURN_IF_ERROR(file.Save());
  return plan;
}

absl::StatusOr<std::shared_ptr<const Plan>> Workload::MakePlan(
    const Bindings& bindings, PlanOptions options) const {
  options.target = target();
  auto plan = InModel(model_.MakePlan(bindings, options));
#ifdef __GLIBC__
  // Bounded graphs are large, and glibc would keep what their planning freed.
  if (plan.ok() && !(*plan)->shapes.empty()) malloc_trim(0);
#endif
  if (plan.ok() || !bindings.max_dims.empty() || !HasOpenInput(InferShapes()))
    return plan;
  if (const auto& defaults = model_.metadata().default_shapes;
      !defaults.empty()) {
    const auto& [name, dims] = *defaults.begin();
    return Invalid(plan.status().message(), " (input ", Quote(name),
                   " has the shape ", ToString(dims),
                   " unless --shape or -i gives another)");
  }
  return Invalid(plan.status().message(),
                 " (--dim NAME=N, --shape INPUT=1x3x224x224 or -i FILE)");
}

absl::StatusOr<Session> Workload::MakeSession(const Bindings& bindings) const {
  TARN_ASSIGN_OR_RETURN(auto plan, MakePlan(bindings));
  TARN_ASSIGN_OR_RETURN(
      Session session,
      InModel(Session::Create(std::move(plan), session_options())));
  TARN_RETURN_IF_ERROR(InModel(FillCaches(session)));
  TARN_RETURN_IF_ERROR(SetGivenState(session.state()));
  return session;
}

absl::Status Workload::MakeRoom(Session& session,
                                absl::Span<const Tensor> inputs) const {
  if (session.plan().shapes.empty()) return absl::OkStatus();
  Bindings roomier = bindings();
  for (int tries = 1;; ++tries) {
    const std::vector<SessionState::Slot> before = session.state().slots();
    const absl::Status status = session.Run(inputs).status();
    session.state().Restore(before);
    const std::optional<ExceededBound> exceeded = session.exceeded_bound();
    if (!exceeded || tries == Runner::kMostTries) return InModel(status);
    roomier.max_dims[exceeded->name] =
        static_cast<int64_t>(std::bit_ceil<uint64_t>(exceeded->needed));
    TARN_ASSIGN_OR_RETURN(session, MakeSession(roomier));
  }
}

}  // namespace tarn
