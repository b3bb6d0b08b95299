#include "tools/cli/quantize/layer_errors.h"

#include <algorithm>
#include <set>
#include <utility>

#include "api/tarn.h"
#include "tools/cli/quantize/agreement.h"
#include "tools/cli/workload/progress_bar.h"

namespace tarn {
namespace {

// Each layer costs a run for each sample, so a large model gets few. They are
// counted by work, not by time, to keep the result the same everywhere.
constexpr double kProbeFlops = 2e11;
constexpr double kLeastProbes = 2;
constexpr double kMostProbes = 32;

struct Probe {
  TensorsByName inputs;
  std::vector<NamedTensor> outputs;
};

absl::StatusOr<std::vector<Probe>> ChooseProbes(size_t layer_count,
                                                Samples& samples) {
  Workload workload = samples.workload();
  TARN_ASSIGN_OR_RETURN(TensorsByName first,
                        samples.Read(samples.calibration().front()));
  workload.RestoreInputs(std::move(first));
  TARN_ASSIGN_OR_RETURN(const auto plan, workload.MakePlan());
  double flops = 1;
  for (const Step& step : plan->steps) flops += static_cast<double>(step.flops);
  const auto count = static_cast<size_t>(
      std::clamp(kProbeFlops / flops / static_cast<double>(layer_count),
                 kLeastProbes, kMostProbes));

  std::vector<Probe> probes;
  SampleRunner runner(workload, workload.model());
  TARN_RETURN_IF_ERROR(
      samples.ForEach(SpreadOver(samples.calibration(), count), "probes",
                      [&](const TensorsByName& sample) -> absl::Status {
                        TARN_ASSIGN_OR_RETURN(auto outputs, runner.Run(sample));
                        probes.push_back({sample, std::move(outputs)});
                        return absl::OkStatus();
                      }));
  return probes;
}

// Of the tensors that the whole int8 model rounds, those that `layer` answers
// for: its input, and its result unless that is another layer's input.
std::vector<ByteGroup> RoundedBy(const Layer& layer,
                                 absl::Span<const ByteGroup> groups,
                                 const std::set<const Var*>& layer_inputs) {
  std::vector<ByteGroup> own;
  if (layer.form != Layer::Form::kStatic) return own;
  const Var* clamped = ClampedResult(layer.output());
  const Var* result = clamped != nullptr ? clamped : layer.output();
  for (const ByteGroup& group : groups) {
    for (const Var* var : group.members) {
      if (var == layer.input() ||
          (var == result && !layer_inputs.contains(var))) {
        own.push_back({{var}, group.ends, group.exact_uses});
      }
    }
  }
  return own;
}

}  // namespace

absl::StatusOr<std::vector<double>> MeasureLayerErrors(
    const CalibratedGraph& source, Samples& samples) {
  const size_t count = source.layers.size();
  TARN_ASSIGN_OR_RETURN(const std::vector<Probe> probes,
                        ChooseProbes(count, samples));
  const LayerSet quantizable = source.calibration.Quantizable();
  const std::vector<ByteGroup> groups = source.ByteTensors(quantizable);
  std::set<const Var*> layer_inputs;
  for (const Layer& layer : source.layers) layer_inputs.insert(layer.input());

  std::vector<double> errors(count);
  ProgressBar progress(std::ssize(errors), "layers ");
  for (size_t i = 0; i < count; ++i) {
    progress.Show(static_cast<int64_t>(i));
    if (!quantizable[i]) continue;
    LayerSet alone(count);
    alone[i] = true;
    TARN_ASSIGN_OR_RETURN(
        Graph graph,
        MakeInt8Graph(source, alone,
                      RoundedBy(source.layers[i], groups, layer_inputs)));
    TARN_ASSIGN_OR_RETURN(const Model model, BuildModel(std::move(graph)));
    SampleRunner runner(samples.workload(), model);
    Agreement agreement;
    for (const Probe& probe : probes) {
      TARN_ASSIGN_OR_RETURN(const auto outputs, runner.Run(probe.inputs));
      TARN_RETURN_IF_ERROR(agreement.Add(outputs, probe.outputs));
    }
    errors[i] = agreement.relative_error();
  }
  return errors;
}

}  // namespace tarn
