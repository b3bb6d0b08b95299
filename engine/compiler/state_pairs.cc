#include "engine/compiler/state_pairs.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/compiler/bounds.h"
#include "engine/compiler/open_sizes.h"
#include "engine/compiler/replace_defaults.h"
#include "engine/graph/branch.h"

namespace tarn {
namespace {

const Var* OutputNamed(const Graph& graph, const std::string& name) {
  const auto found =
      std::ranges::find(graph.outputs(), name, &GraphOutput::name);
  return found == graph.outputs().end() ? nullptr : found->var;
}

const Var* InputNamed(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.inputs(), name, &Var::name);
  return found == graph.inputs().end() ? nullptr : *found;
}

// The input that `var` extends along an open axis, in some branch, or null.
const Var* ExtendedInput(const Var* var) {
  if (ProducedBy<Choose>(var) != nullptr) {
    for (const Var* arm : VarsView(var->producer->inputs).subspan(1)) {
      if (ProducedBy<Choose>(arm) != nullptr) continue;
      if (const Var* input = ExtendedInput(arm)) return input;
    }
    return nullptr;
  }
  if (var->producer == nullptr || var->desc.is_static()) return nullptr;
  const std::optional<int> axis = AppendedAxis(*var->producer);
  if (!axis) return nullptr;
  const Var* first = var->producer->inputs[0];
  if (ProducedBy<Guard>(first) != nullptr) first = first->producer->inputs[1];
  const bool is_input = first->producer == nullptr && !first->is_constant();
  return is_input && first->desc.shape && IsOpen((*first->desc.shape)[*axis])
             ? first
             : nullptr;
}

std::set<int64_t> JoinedCodes(const Graph& named) {
  std::set<int64_t> codes;
  for (const Node& node : named.nodes()) {
    if (node.validated || node.inputs.size() < 2) continue;
    const std::optional<int> axis = AppendedAxis(node);
    for (size_t i = 0; axis && i < node.inputs.size(); ++i) {
      const std::optional<Dims>& shape = node.inputs[i]->desc.shape;
      if (shape && *axis < std::ssize(*shape) && IsOpen((*shape)[*axis]))
        codes.insert((*shape)[*axis]);
    }
  }
  return codes;
}

// Learns what the open axes of the state are from `named`, which is `graph`
// with a code for every open size.
void ExplainOpenAxes(const Graph& graph, const Graph& named,
                     StateAnalysis& analysis) {
  const std::set<int64_t> joined = JoinedCodes(named);
  std::map<int64_t, std::string> names;  // Of the other inputs' sizes, by code.
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const Var* input = graph.inputs()[i];
    const Dims codes = named.inputs()[i]->desc.shape.value_or(Dims());
    for (size_t axis = 0; axis < codes.size(); ++axis) {
      if (!IsOpen(codes[axis])) continue;
      const std::string name = NameOfInputBound(graph, input, axis);
      if (joined.contains(codes[axis])) analysis.joined_sizes.insert(name);
      if (std::ranges::count(analysis.specs, input->name, &StateSpec::input) ==
          0) {
        names.emplace(codes[axis], name);
      }
    }
  }
  for (StateSpec& spec : analysis.specs) {
    const Var* input = InputNamed(named, spec.input);
    if (input == nullptr) continue;
    const Dims& before = *input->desc.shape;
    Dims after = OutputNamed(named, spec.output)->desc.shape.value_or(Dims());
    if (after.size() != before.size()) after.assign(before.size(), kOpenDim);
    for (int axis = 0; axis < std::ssize(before); ++axis) {
      if (!IsOpen(before[axis])) continue;
      if (joined.contains(before[axis]) && after[axis] != before[axis] &&
          !spec.grows()) {
        spec.growing_axis = axis;
      } else if (!IsOpen(after[axis])) {
        spec.shape[axis] = after[axis];
      } else if (names.contains(after[axis])) {
        spec.size_names[axis] = names.at(after[axis]);
      }
    }
  }
}

absl::StatusOr<StateSpec> DeclaredSpec(const Graph& graph, const Var* input,
                                       const std::string& output_name) {
  const TensorDesc& declared = input->desc;
  const TensorDesc& output = OutputNamed(graph, output_name)->desc;
  if (!declared.shape) {
    return Unsupported("input ", Quote(input->name),
                       " cannot be state, as it has no declared rank");
  }
  if (output.dtype != declared.dtype ||
      !CheckDims("", output, *declared.shape).ok()) {
    return Invalid("output ", Quote(output_name), " is ",
                   ToString(output, graph.dim_names()),
                   ", and so cannot be fed to input ", Quote(input->name),
                   ", which is ", ToString(declared, graph.dim_names()));
  }
  StateSpec spec = {input->name, output_name, declared.dtype, *declared.shape};
  for (size_t axis = 0; axis < spec.shape.size(); ++axis)
    spec.size_names.push_back(NameOfInputBound(graph, input, axis));
  return spec;
}

// What `bindings` say of the inputs' open sizes, by the names of their bounds.
std::map<std::string, int64_t> StatedSizes(const Graph& graph,
                                           const Bindings& bindings) {
  std::map<std::string, int64_t> sizes = bindings.dims;
  for (const Var* input : graph.inputs()) {
    const auto shape = bindings.shapes.find(input->name);
    const auto value = bindings.values.find(input->name);
    const Dims dims = shape != bindings.shapes.end()   ? shape->second
                      : value != bindings.values.end() ? value->second.dims()
                                                       : Dims();
    if (!input->desc.shape || input->desc.shape->size() != dims.size())
      continue;
    for (size_t axis = 0; axis < dims.size(); ++axis)
      sizes.emplace(NameOfInputBound(graph, input, axis), dims[axis]);
  }
  return sizes;
}

}  // namespace

int64_t UsualCacheBound(int64_t length) {
  constexpr int64_t kLeast = 2048;
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(
      2 * std::clamp(length, kLeast / 2, kMaxElements / 2)));
}

absl::StatusOr<StatePairs> ExpandStatePairs(const Graph& graph,
                                            const StatePairs& pairs) {
  StatePairs expanded;
  for (const auto& [output, input] : pairs) {
    if (OutputNamed(graph, output) != nullptr) {
      expanded[output] = input;
      continue;
    }
    const size_t star = output.find('*');
    bool matches = false;
    for (const GraphOutput& candidate : graph.outputs()) {
      absl::string_view middle = candidate.name;
      if (star == std::string::npos ||
          !absl::ConsumePrefix(&middle, output.substr(0, star)) ||
          !absl::ConsumeSuffix(&middle, output.substr(star + 1))) {
        continue;
      }
      expanded.emplace(candidate.name,
                       absl::StrReplaceAll(input, {{"*", middle}}));
      matches = true;
    }
    if (!matches) {
      return Invalid("for the state, no output is named ", Quote(output),
                     "; the last is ", Quote(graph.outputs().back().name));
    }
  }
  return expanded;
}

StatePairs GuessStatePairs(const Graph& graph) {
  StatePairs pairs;
  for (const auto& [name, var] : graph.outputs()) {
    if (const Var* input = ExtendedInput(var)) pairs[name] = input->name;
  }
  return pairs;
}

bool StateAnalysis::grows() const {
  return std::ranges::any_of(specs, &StateSpec::grows);
}

absl::StatusOr<StateAnalysis> AnalyzeState(const Graph& graph,
                                           const OptionalInputs& optional,
                                           const StatePairs& pairs) {
  std::map<std::string, std::string> outputs;  // By input.
  for (const auto& [output, input] : pairs) {
    TARN_RETURN_IF_ERROR(optional.CheckMayBeGiven(input));
    if (InputNamed(graph, input) == nullptr &&
        !optional.defaults.contains(input)) {
      return Invalid("for the state, no input is named ", Quote(input));
    }
    if (const auto [other, is_new] = outputs.emplace(input, output); !is_new) {
      return Invalid("outputs ", Quote(other->second), " and ", Quote(output),
                     " cannot both be fed to input ", Quote(input));
    }
  }
  std::vector<const Var*> inputs(graph.inputs().begin(), graph.inputs().end());
  std::ranges::copy(optional.List(), std::back_inserter(inputs));
  StateAnalysis analysis;
  bool has_open_axes = false;
  for (const Var* input : inputs) {
    const auto output = outputs.find(input->name);
    if (output == outputs.end()) continue;
    TARN_ASSIGN_OR_RETURN(StateSpec spec,
                          DeclaredSpec(graph, input, output->second));
    if (const auto stored = optional.defaults.find(input->name);
        stored != optional.defaults.end() && input->is_used()) {
      TARN_ASSIGN_OR_RETURN(spec.initial, DefaultOf(*input, stored->second));
      spec.shape = spec.initial->dims();
    }
    has_open_axes |= !IsStatic(spec.shape);
    analysis.specs.push_back(std::move(spec));
  }
  if (!has_open_axes) return analysis;
  // If this fails, so will a plan, or else the sizes are all given.
  if (const absl::StatusOr<Graph> named = SettleOpenSizes(graph); named.ok())
    ExplainOpenAxes(graph, *named, analysis);
  return analysis;
}

void BindState(const Graph& graph, const std::vector<StateSpec>& specs,
               Bindings& bindings) {
  const std::map<std::string, int64_t> stated = StatedSizes(graph, bindings);
  for (const StateSpec& spec : specs) {
    const Var* input = InputNamed(graph, spec.input);
    Dims dims = spec.shape;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (!IsOpen(dims[axis])) continue;
      const std::string& followed = spec.size_names[axis];
      const std::string own =
          input == nullptr ? followed : NameOfInputBound(graph, input, axis);
      const auto size = stated.find(stated.contains(own) ? own : followed);
      const bool grows = axis == spec.growing_axis;
      dims[axis] = size != stated.end() ? size->second : grows ? 0 : 1;
      if (grows) {
        bindings.dims.erase(own);
        bindings.max_dims.emplace(own, UsualCacheBound(dims[axis]));
      } else if (bindings.max_dims.contains(followed)) {
        bindings.max_dims.emplace(own, bindings.max_dims.at(followed));
      }
    }
    // No plan may depend on the value.
    const auto value = bindings.values.extract(spec.input);
    bindings.shapes.emplace(spec.input, value ? value.mapped().dims() : dims);
  }
}

}  // namespace tarn
