#include "tools/cli/quantize/calibration.h"

#include <cstring>
#include <set>
#include <utility>

#include "api/tarn.h"
#include "tools/cli/quantize/graph_copy.h"

namespace tarn {
namespace {

std::string ObstacleIn(const TensorStatistics& input) {
  if (!input.is_finite()) return "its input is not always finite";
  const auto [low, high] = input.range();
  return low == high ? "its input is zero in all samples" : "";
}

class Calibrator {
 public:
  Calibrator(const Graph& graph, absl::Span<const Layer> layers,
             Samples& samples)
      : graph_(graph), layers_(layers), samples_(samples) {}

  absl::StatusOr<Calibration> Run() && {
    ChooseWhatToWatch();
    result_.not_finite.resize(graph_.var_count());
    if (watches_.empty()) {
      TARN_RETURN_IF_ERROR(CalibrateLayers());
      return std::move(result_);
    }
    TARN_ASSIGN_OR_RETURN(const Model model, ModelOfWatches());
    SampleRunner runner(samples_.workload(), model);
    TARN_RETURN_IF_ERROR(
        Pass(runner, "ranges", [](Watch& watch, const Tensor& tensor) {
          watch.statistics.Add(tensor);
        }));
    for (const Watch& watch : watches_) {
      result_.not_finite[watch.var->id] = !watch.statistics.is_finite();
    }
    TARN_RETURN_IF_ERROR(CalibrateLayers());
    TARN_RETURN_IF_ERROR(FillHistograms(runner));
    return std::move(result_);
  }

 private:
  struct Watch {
    const Var* var;
    TensorStatistics statistics;
    Histogram* histogram = nullptr;
  };

  // With fewer int8 layers, no other tensor is in bytes than with all.
  void ChooseWhatToWatch() {
    std::set<const Var*> watched;
    for (const Layer& layer : layers_) {
      watch_of_layer_.push_back(watches_.size());
      if (layer.form == Layer::Form::kTable) continue;
      watches_.push_back({layer.input(), TensorStatistics(layer.channel_axis)});
      watched.insert(layer.input());
    }
    for (const ByteGroup& group :
         FindByteTensors(graph_, layers_, LayerSet(layers_.size(), true), {})) {
      for (const Var* var : group.members) {
        in_bytes_.insert(var);
        if (!watched.contains(var))
          watches_.push_back({var, TensorStatistics(std::nullopt)});
      }
    }
  }

  absl::StatusOr<Model> ModelOfWatches() const {
    GraphCopy copy(graph_);
    for (const Node& node : graph_.nodes()) {
      TARN_RETURN_IF_ERROR(copy.Copy(node, copy.InputsOf(node)));
    }
    for (size_t i = 0; i < watches_.size(); ++i) {
      copy.builder().Output(absl::StrCat("watched ", i), copy[watches_[i].var]);
    }
    TARN_ASSIGN_OR_RETURN(Graph graph, std::move(copy).Finish());
    return BuildModel(std::move(graph));
  }

  absl::Status Pass(SampleRunner& runner, const std::string& title,
                    void (*add)(Watch&, const Tensor&)) {
    return samples_.ForEach(samples_.calibration(), title,
                            [&](const TensorsByName& sample) -> absl::Status {
                              TARN_ASSIGN_OR_RETURN(const auto outputs,
                                                    runner.Run(sample));
                              for (size_t i = 0; i < watches_.size(); ++i)
                                add(watches_[i], outputs[i].tensor);
                              return absl::OkStatus();
                            });
  }

  absl::Status CalibrateLayers() {
    result_.layers.resize(layers_.size());
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      CalibratedLayer& calibrated = result_.layers[i];
      std::vector<float> means;
      std::vector<float> factors;
      if (layer.form != Layer::Form::kTable) {
        const Watch& input = watches_[watch_of_layer_[i]];
        calibrated.obstacle = ObstacleIn(input.statistics);
        if (!calibrated.obstacle.empty()) continue;
        means = input.statistics.ChannelMeans();
        if (layer.form == Layer::Form::kDynamic) {
          factors = SmoothingFactors(input.statistics.ChannelMagnitudes());
        }
      }
      TARN_ASSIGN_OR_RETURN(calibrated.weights,
                            RoundWeights(layer.weights, means, factors));
      ShareValues(layer, calibrated.weights.values);
    }
    return absl::OkStatus();
  }

  // Weights that several layers share stay one tensor, if they round alike.
  void ShareValues(const Layer& layer, Tensor& values) {
    const int operand = layer.form == Layer::Form::kTable ? 0 : 1;
    const Tensor& first =
        first_values_.try_emplace(layer.node->inputs[operand], values)
            .first->second;
    if (std::memcmp(first.data(), values.data(), values.bytes()) == 0)
      values = first;
  }

  absl::Status FillHistograms(SampleRunner& runner) {
    for (Watch& watch : watches_) {
      if (!in_bytes_.contains(watch.var) || !watch.statistics.is_finite())
        continue;
      const auto [entry, is_new] = result_.histograms.try_emplace(
          watch.var->id, watch.statistics.range());
      if (is_new) watch.histogram = &entry->second;
    }
    if (result_.histograms.empty()) return absl::OkStatus();
    return Pass(runner, "histograms", [](Watch& watch, const Tensor& tensor) {
      if (watch.histogram != nullptr) watch.histogram->Add(tensor);
    });
  }

  const Graph& graph_;
  absl::Span<const Layer> layers_;
  Samples& samples_;
  std::vector<Watch> watches_;
  std::vector<size_t> watch_of_layer_;  // That of its input; not for a table.
  std::set<const Var*> in_bytes_;
  std::map<const Var*, Tensor> first_values_;
  Calibration result_;
};

}  // namespace

LayerSet Calibration::Quantizable() const {
  LayerSet set;
  for (const CalibratedLayer& layer : layers)
    set.push_back(layer.obstacle.empty());
  return set;
}

ByteScale Calibration::ScaleOf(const ByteGroup& group) const {
  std::vector<ValueCount> values;
  for (const Var* end : group.ends) {
    histograms.at(end->id).AppendTo(values, TellingRange(end));
  }
  return ChooseByteScale(values);
}

absl::StatusOr<Calibration> Calibrate(const Graph& graph,
                                      absl::Span<const Layer> layers,
                                      Samples& samples) {
  return Calibrator(graph, layers, samples).Run();
}

}  // namespace tarn
