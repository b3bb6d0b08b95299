#include "tools/cli/quantize/quantize.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "api/tarn.h"
#include "engine/base/quote.h"
#include "engine/graph/optional_inputs.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/json.h"
#include "tools/cli/print/name_list.h"
#include "tools/cli/print/table.h"
#include "tools/cli/quantize/float_graph.h"
#include "tools/cli/quantize/int8_graph.h"
#include "tools/cli/quantize/layer_errors.h"
#include "tools/cli/quantize/report.h"
#include "tools/cli/workload/limit_flags.h"
#include "tools/cli/workload/timing.h"
#include "tools/cli/workload/write_guard.h"
#include "tools/files/paths.h"

namespace tarn {
namespace {

// With fewer, ranges miss values that other inputs will have.
constexpr size_t kFewestGoodSamples = 32;

// Past this, the user should hear of --max-error.
constexpr double kLargeError = 0.1;

constexpr TimingOptions kTiming = {.warmup = 2, .runs = 9};

// With any external data.
int64_t BytesOnDisk(const Model& model, const std::string& path) {
  std::set<std::string> paths(model.source_files().external_data.begin(),
                              model.source_files().external_data.end());
  paths.insert(path);
  int64_t bytes = 0;
  for (const std::string& file : paths) {
    std::error_code error;
    const auto size = std::filesystem::file_size(file, error);
    if (!error) bytes += static_cast<int64_t>(size);
  }
  return bytes;
}

class QuantizeJob {
 public:
  QuantizeJob(const WorkloadOptions& workload_options,
              const QuantizeOptions& options, Samples& samples)
      : workload_options_(workload_options),
        options_(options),
        samples_(samples),
        workload_(samples.workload()) {}

  absl::StatusOr<QuantizeReport> Run() && {
    TARN_RETURN_IF_ERROR(workload_.InModel(Prepare()));
    WarnOfInputs();
    TARN_ASSIGN_OR_RETURN(source_.calibration,
                          Calibrate(source_.graph, source_.layers, samples_));
    TARN_RETURN_IF_ERROR(RankLayers());
    TARN_ASSIGN_OR_RETURN(const Attempt chosen, Choose());
    if (const double error = chosen.agreement.relative_error();
        !options_.max_error && error > kLargeError) {
      Warn("the relative error is ", FormatPercent(error),
           "; --max-error would keep the worst layers in float");
    }
    return SaveAndReport(chosen);
  }

 private:
  // A model in which the first `kept` layers of the ranking stay in float.
  struct Attempt {
    size_t kept;
    Model model;
    Agreement agreement = {};
  };

  template <class... Parts>
  void Warn(const Parts&... parts) {
    Note("warning: ", warnings_.emplace_back(absl::StrCat(parts...)));
  }

  absl::Status Prepare() {
    TARN_ASSIGN_OR_RETURN(source_.graph,
                          MakeFloatGraph(workload_.model().graph()));
    TARN_ASSIGN_OR_RETURN(source_.layers, FindLayers(source_.graph));
    if (!source_.layers.empty()) return absl::OkStatus();
    return Invalid(
        "there is nothing to quantize: no convolution, matrix product or "
        "embedding has constant, finite f32 weights and an input of known "
        "rank");
  }

  void WarnOfInputs() {
    if (options_.max_error >= 1.0) {
      Warn("--max-error ", *options_.max_error, " allows ",
           FormatPercent(*options_.max_error),
           "; it is a fraction, such as 0.05 for 5%");
    }
    if (samples_.held_out().empty()) {
      Warn(
          "one sample leaves none to hold out, so the agreement will look "
          "better than it is; give 100 or more, each in a file of its own");
    } else if (const size_t count =
                   samples_.calibration().size() + samples_.held_out().size();
               count < kFewestGoodSamples) {
      Warn(count,
           " samples are too few to find the ranges well; give 100 or more");
    }
    std::vector<std::string> names;
    for (const Var* input : workload_.model().optional_inputs().List())
      names.push_back(input->name);
    if (!names.empty())
      Warn("inputs that have defaults become constants: ", ListNames(names));
  }

  absl::Status RankLayers() {
    const std::vector<CalibratedLayer>& layers = source_.calibration.layers;
    for (size_t i = 0; i < layers.size(); ++i) {
      if (layers[i].obstacle.empty()) ranking_.push_back(i);
    }
    if (ranking_.empty()) {
      return workload_.InModel(
          Invalid("no layer can be quantized on these samples; the first is ",
                  Describe(source_.layers[0].node->origin), ", and ",
                  layers[0].obstacle));
    }
    TARN_ASSIGN_OR_RETURN(errors_, MeasureLayerErrors(source_, samples_));
    std::ranges::stable_sort(
        ranking_, [&](size_t a, size_t b) { return errors_[a] > errors_[b]; });
    return absl::OkStatus();
  }

  // The file is good for pictures only as they were prepared here.
  Metadata MetadataToSave() const {
    Metadata metadata = workload_.model().metadata();
    if (workload_options_.picture.any() && samples_.has_pictures()) {
      metadata.preprocessing = workload_.preprocessing();
      if (metadata.preprocessing == Preprocessing())
        metadata.preprocessing.reset();
    }
    return metadata;
  }

  absl::StatusOr<Model> Build(size_t kept) const {
    LayerSet int8(source_.layers.size());
    for (size_t i = kept; i < ranking_.size(); ++i) int8[ranking_[i]] = true;
    TARN_ASSIGN_OR_RETURN(
        Graph graph, MakeInt8Graph(source_, int8, source_.ByteTensors(int8)));
    // Simplifying drops the names that only the file gave to dimensions.
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      const auto& declared =
          workload_.model().graph().outputs()[i].var->desc.shape;
      auto& shape = graph.outputs()[i].var->desc.shape;
      if (declared && shape) AdoptDimNames(*declared, *shape);
    }
    return BuildModel(std::move(graph));
  }

  absl::StatusOr<Attempt> Try(size_t kept) {
    TARN_ASSIGN_OR_RETURN(const Model model, workload_.InModel(Build(kept)));
    Attempt attempt{kept, model};
    SampleRunner in_float(workload_, workload_.model());
    SampleRunner in_int8(workload_, model);
    TARN_RETURN_IF_ERROR(samples_.ForEach(
        samples_.for_judging(), absl::StrCat("agreement, ", kept, " in float"),
        [&](const TensorsByName& sample) -> absl::Status {
          TARN_ASSIGN_OR_RETURN(const auto expected, in_float.Run(sample));
          TARN_ASSIGN_OR_RETURN(const auto actual, in_int8.Run(sample));
          return attempt.agreement.Add(actual, expected);
        }));
    return attempt;
  }

  // Bisects on the number of layers in float. More of them nearly always lower
  // the error, and whatever comes out has been measured to pass.
  absl::StatusOr<Attempt> Choose() {
    TARN_ASSIGN_OR_RETURN(Attempt attempt, Try(0));
    const auto passes = [&] {
      return !options_.max_error ||
             attempt.agreement.relative_error() <= *options_.max_error;
    };
    if (passes()) return attempt;
    std::optional<Attempt> best;
    for (size_t too_few = 0, enough = ranking_.size(); enough - too_few > 1;) {
      TARN_ASSIGN_OR_RETURN(attempt, Try(std::midpoint(too_few, enough)));
      (passes() ? enough : too_few) = attempt.kept;
      if (passes()) best = attempt;
    }
    if (best) return *best;
    return workload_.InModel(
        Invalid("the relative error cannot be kept to ",
                FormatPercent(*options_.max_error), ": it is ",
                FormatPercent(attempt.agreement.relative_error()),
                " with just one layer in int8"));
  }

  absl::StatusOr<double> MedianMilliseconds(const Model& model) {
    Workload workload = workload_.WithModel(model);
    TARN_ASSIGN_OR_RETURN(const TensorsByName sample,
                          samples_.Read(samples_.for_judging().front()));
    workload.RestoreInputs(sample);
    TARN_ASSIGN_OR_RETURN(Session session, workload.MakeSession());
    std::vector<Tensor> inputs;
    for (const Port& port : session.plan().inputs)
      inputs.push_back(sample.at(port.name));
    TARN_RETURN_IF_ERROR(workload.MakeRoom(session, inputs));
    TARN_ASSIGN_OR_RETURN(const Timing timing,
                          TimeSession(session, inputs, kTiming));
    return timing.median_ms;
  }

  std::vector<LayerReport> ReportLayers(size_t kept) const {
    std::vector<LayerReport> reports;
    for (const size_t i : ranking_) {
      const Layer& layer = source_.layers[i];
      LayerReport report{layer.name(), layer.node->origin.op_type, layer.form,
                         errors_[i]};
      if (reports.size() < kept) {
        report.form.reset();
        report.why_float = "to meet the maximum error";
      }
      reports.push_back(report);
    }
    for (size_t i = 0; i < source_.layers.size(); ++i) {
      const Layer& layer = source_.layers[i];
      const std::string& obstacle = source_.calibration.layers[i].obstacle;
      if (obstacle.empty()) continue;
      reports.push_back({.name = layer.name(),
                         .op = layer.node->origin.op_type,
                         .why_float = obstacle});
    }
    return reports;
  }

  absl::StatusOr<QuantizeReport> SaveAndReport(const Attempt& chosen) {
    QuantizeReport report{
        .saved = options_.out_path,
        .calibration_samples = std::ssize(samples_.calibration()),
        .held_out_samples = std::ssize(samples_.held_out()),
        .agreement = chosen.agreement,
        .layers = ReportLayers(chosen.kept),
        .warnings = warnings_};
    TARN_ASSIGN_OR_RETURN(report.before.median_ms,
                          MedianMilliseconds(workload_.model()));
    TARN_ASSIGN_OR_RETURN(report.after.median_ms,
                          MedianMilliseconds(chosen.model));
    TARN_RETURN_IF_ERROR(SaveModel(chosen.model, options_.out_path,
                                   {.metadata = MetadataToSave()}));
    report.before.bytes =
        BytesOnDisk(workload_.model(), workload_options_.model_path);
    report.after.bytes = BytesOnDisk(chosen.model, options_.out_path);
    return report;
  }

  const WorkloadOptions& workload_options_;
  const QuantizeOptions& options_;
  Samples& samples_;
  const Workload& workload_;
  CalibratedGraph source_;
  std::vector<double> errors_;  // By layer.
  std::vector<size_t>
      ranking_;  // The layers that can be int8, the worst first.
  std::vector<std::string> warnings_;
};

absl::StatusOr<QuantizeReport> QuantizeFiles(
    const WorkloadOptions& workload_options, const QuantizeOptions& options) {
  WriteGuard guard(workload_options);
  guard.Writes("-o", options.out_path);
  TARN_RETURN_IF_ERROR(guard.Check());
  // Saving would find this out too, but only after all the work.
  const std::string folder =
      std::filesystem::path(options.out_path).parent_path();
  if (IsFolder(options.out_path) || (!folder.empty() && !IsFolder(folder))) {
    return Invalid(Escape(options.out_path),
                   ": -o must name a file in a folder that exists");
  }
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(workload_options));
  TARN_RETURN_IF_ERROR(workload.VerifyWeights());
  TARN_ASSIGN_OR_RETURN(InputSeries series,
                        MakeInputSeries(workload.model().graph(),
                                        workload.model().optional_inputs(),
                                        workload_options.inputs));
  guard.Reads(FileRole::kInput, series.varying);  // Now with those in folders.
  TARN_RETURN_IF_ERROR(guard.Check());
  Samples samples(std::move(workload), std::move(series));
  return QuantizeJob(workload_options, options, samples).Run();
}

}  // namespace

absl::Status QuantizeCommand(const WorkloadOptions& workload_options,
                             const QuantizeOptions& options) {
  const absl::StatusOr<QuantizeReport> report =
      QuantizeFiles(workload_options, options);
  if (report.ok())
    return Print(options.json ? ToJson(*report) : ToText(*report));
  if (options.json) {
    TARN_RETURN_IF_ERROR(
        Print(Indented({{"error", Explain(report.status())}})));
  }
  return report.status();
}

}  // namespace tarn
