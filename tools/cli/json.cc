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

Json Describe(absl::Span<const Outline::Tensor> tensors,
              const Outline& outline) {
  Json list = Json::array();
  for (const auto& [id, name, type, shape] : tensors) {
    list.push_back(
        {{"name", name},
         {"dtype", type},
         {"shape", shape ? Shape(*shape, outline.dim_names) : Json()}});
  }
  return list;
}

Json Describe(const Outline::Node& node, const Outline& outline) {
  Json inputs = Json::array();
  for (const Outline::Tensor& input : node.inputs) inputs.push_back(input.name);
  Json json = {{"name", node.name},
               {"op", node.op},
               {"inputs", inputs},
               {"outputs", Describe(node.outputs, outline)},
               {"parameters", node.parameters},
               {"weights", node.weights},
               {"flops", node.flops ? Json(*node.flops) : Json()}};
  if (!node.unsupported.empty()) json["unsupported"] = node.unsupported;
  if (!node.checked) json["unchecked"] = true;
  return json;
}

Json Describe(const Metadata& metadata) {
  Json json = {{"properties", metadata.properties},
               {"label_count", metadata.labels.size()},
               {"preprocessing", nullptr}};
  if (const auto& preprocessing = metadata.preprocessing) {
    json["preprocessing"] = {{"mean", preprocessing->mean},
                             {"std", preprocessing->deviation},
                             {"crop_fraction", preprocessing->crop_fraction},
                             {"open_side", preprocessing->open_side}};
  }
  return json;
}

Json Describe(const Step& step) {
  Json outputs = Json::array();
  for (const Placement& output : step.outputs) {
    outputs.push_back(
        {{"dtype", Name(output.dtype)},
         {"shape", Shape(output.dims)},
         {"layout", DescribeLayout(output.dims, output.strides)}});
  }
  return {{"op", step.op},       {"kernel", step.kernel},
          {"node", step.node},   {"outputs", outputs},
          {"flops", step.flops}, {"declined", step.declined}};
}

}  // namespace

std::string ToJson(const Outline& outline, const Plan* plan, int threads) {
  Json json = {
      {"inputs", Describe(outline.inputs, outline)},
      {"outputs", Describe(outline.outputs, outline)},
      {"nodes", Json::array()},
      {"weights", outline.weights},
      {"flops", outline.knows_all_flops ? Json(outline.flops) : Json()},
      {"unsupported", Json::array()},
      {"metadata", Describe(outline.metadata)}};
  for (const Outline::Node& node : outline.nodes)
    json["nodes"].push_back(Describe(node, outline));
  for (const auto& [what, reason, first, count] : outline.obstacles) {
    json["unsupported"].push_back(
        {{"op", what}, {"reason", reason}, {"count", count}, {"first", first}});
  }
  if (plan != nullptr) {
    json["arena_bytes"] = plan->ArenaBytes(threads);
    json["scratch_bytes"] = plan->ScratchBytes(threads);
    json["live_bytes"] = plan->live_bytes;
    json["weight_bytes"] = plan->weight_bytes + plan->state_bytes;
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
