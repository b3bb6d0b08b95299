#include "tools/cli/json.h"

#include "engine/tensor/layout.h"
#include "nlohmann/json.hpp"

namespace tarn {
namespace {

using Json = nlohmann::ordered_json;

// Names need not be UTF-8, but JSON must be. Escaping all but ASCII also keeps
// a name's control characters away from the terminal.
std::string Print(const Json& json) {
  return json.dump(/*indent=*/2, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace) +
         "\n";
}

Json Shape(DimsView dims, absl::Span<const std::string> dim_names = {}) {
  Json shape = Json::array();
  for (const int64_t dim : dims) {
    const auto name = static_cast<size_t>(IsOpen(dim) ? DimNameIndex(dim) : 0);
    if (!IsOpen(dim)) {
      shape.push_back(dim);
    } else {
      shape.push_back(name < dim_names.size() ? dim_names[name] : "?");
    }
  }
  return shape;
}

Json Describe(const std::string& name, const TensorDesc& desc,
              const Graph& graph) {
  return {
      {"name", name},
      {"dtype", Name(desc.dtype)},
      {"shape", desc.shape ? Shape(*desc.shape, graph.dim_names()) : Json()}};
}

Json Describe(const Node& node, const Graph& graph) {
  Json inputs = Json::array();
  for (const Var* input : node.inputs) inputs.push_back(input->name);
  Json outputs = Json::array();
  for (const Var* output : node.outputs)
    outputs.push_back(Describe(output->name, output->desc, graph));
  return {{"name", node.origin.name},
          {"op", std::string(node.op.name())},
          {"inputs", inputs},
          {"outputs", outputs}};
}

Json Describe(const Step& step) {
  Json outputs = Json::array();
  for (const Placement& output : step.outputs) {
    outputs.push_back(
        {{"dtype", Name(output.dtype)},
         {"shape", Shape(output.dims)},
         {"layout", DescribeLayout(output.dims, output.strides)}});
  }
  return {{"op", step.op},
          {"kernel", step.kernel},
          {"node", step.node},
          {"outputs", outputs},
          {"declined", step.declined}};
}

}  // namespace

std::string ToJson(const Graph& graph, const Plan* plan, int threads) {
  Json json = {{"inputs", Json::array()},
               {"outputs", Json::array()},
               {"nodes", Json::array()}};
  for (const Var* input : graph.inputs())
    json["inputs"].push_back(Describe(input->name, input->desc, graph));
  for (const GraphOutput& output : graph.outputs())
    json["outputs"].push_back(Describe(output.name, output.var->desc, graph));
  for (const Node& node : graph.nodes())
    json["nodes"].push_back(Describe(node, graph));
  if (plan != nullptr) {
    json["arena_bytes"] = plan->ArenaBytes(threads);
    json["scratch_bytes"] = plan->ScratchBytes(threads);
    json["live_bytes"] = plan->live_bytes;
    json["weight_bytes"] = plan->weight_bytes;
    json["steps"] = Json::array();
    for (const Step& step : plan->steps)
      json["steps"].push_back(Describe(step));
  }
  return Print(json);
}

std::string ToJson(const BenchReport& report) {
  const Timing& timing = report.timing;
  Json json = {{"median_ms", timing.median_ms},
               {"min_ms", timing.min_ms},
               {"p90_ms", timing.p90_ms},
               {"load_ms", report.load_ms},
               {"arena_bytes", report.arena_bytes},
               {"runs", timing.runs},
               {"threads", report.threads},
               {"instruction_set", report.instruction_set}};
  json["flops"] = report.flops;
  if (report.limits) {
    json["peak_gflop_per_s"] = report.limits->gflop_per_s;
    json["memory_gb_per_s"] = report.limits->gb_per_s;
  }
  if (!timing.steps) return Print(json);
  json["steps"] = Json::array();
  for (const StepTiming& timed : *timing.steps) {
    Json step = Describe(*timed.step);
    step["median_ms"] = timed.median_ms;
    step["share"] = timed.share;
    step["gflop_per_s"] = timed.gflop_per_s;
    step["gb_per_s"] = timed.gb_per_s;
    json["steps"].push_back(step);
  }
  return Print(json);
}

}  // namespace tarn
