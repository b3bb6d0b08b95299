#include "engine/compiler/bindings.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/compiler/bounds.h"
#include "engine/compiler/rebuild.h"
#include "engine/graph/branch.h"
#include "engine/graph/loop.h"

namespace tarn {
namespace {

std::string QuoteAll(absl::Span<const std::string> names) {
  if (names.empty()) return "none";
  return absl::StrJoin(names, ", ", [](std::string* out, const auto& name) {
    *out += Quote(name);
  });
}

// A branch that is not taken may be given stand-ins of any size, as a merged
// decoder's first step is.
bool IsReadOnlyByBranches(const Var* input) {
  return !input->uses.empty() &&
         std::ranges::all_of(input->uses, [](const Use& use) {
           return use.operand == 1 && use.node->op.As<Guard>() != nullptr;
         });
}

// Works out the inputs' shapes from everything that the bindings say.
class InputShapes {
 public:
  explicit InputShapes(const Graph& graph)
      : graph_(graph), named_(graph.dim_names().size(), kOpenDim) {
    for (const Var* input : graph.inputs()) {
      index_of_[input->name] = names_.size();
      names_.push_back(input->name);
      descs_.push_back(input->desc);
    }
  }

  absl::StatusOr<std::vector<TensorDesc>> Resolve(const Bindings& bindings) {
    for (const auto& [name, size] : bindings.dims) {
      TARN_RETURN_IF_ERROR(BindDim(name, size));
    }
    for (const auto& [name, dims] : bindings.shapes) {
      TARN_RETURN_IF_ERROR(BindInput(name, std::nullopt, dims));
    }
    for (const auto& [name, value] : bindings.values) {
      TARN_RETURN_IF_ERROR(BindInput(name, value.dtype(), value.dims()));
    }
    for (TensorDesc& desc : descs_) {
      if (!desc.shape) continue;
      for (int64_t& dim : *desc.shape) {
        const int64_t* size = SizeOfNamed(dim);
        if (size != nullptr && !IsOpen(*size)) dim = *size;
      }
    }
    TARN_RETURN_IF_ERROR(ReopenBounded(bindings));
    return descs_;
  }

 private:
  absl::Status ReopenBounded(const Bindings& bindings) {
    std::set<std::string> names;
    for (size_t i = 0; i < descs_.size() && !bindings.max_dims.empty(); ++i) {
      const Var* input = graph_.inputs()[i];
      const Dims declared = input->desc.shape.value_or(Dims());
      for (size_t axis = 0; axis < declared.size(); ++axis) {
        if (!IsOpen(declared[axis])) continue;
        const std::string name = NameOfInputBound(graph_, input, axis);
        names.insert(name);
        if (bindings.max_dims.contains(name) && !bindings.dims.contains(name) &&
            !stand_ins_.contains(i)) {
          (*descs_[i].shape)[axis] = declared[axis];
        }
      }
    }
    for (const auto& [name, bound] : bindings.max_dims) {
      if (bound < 0 || bound > kMaxElements) {
        return Invalid("the bound of ", Quote(name), " cannot be ", bound);
      }
      // A node's sizes come and go with the bindings, and with rewrites.
      const size_t colon = name.rfind(':');
      if (names.contains(name) ||
          (colon != std::string::npos &&
           !index_of_.contains(name.substr(0, colon)))) {
        continue;
      }
      return Invalid("no open dimension is named ", Quote(name),
                     "; the inputs have ",
                     QuoteAll(std::vector(names.begin(), names.end())));
    }
    return absl::OkStatus();
  }

  int64_t* SizeOfNamed(int64_t dim) {
    if (!IsOpen(dim)) return nullptr;
    const auto index = static_cast<size_t>(DimNameIndex(dim));
    return index < named_.size() ? &named_[index] : nullptr;
  }

  absl::Status BindDim(const std::string& name, int64_t size) {
    if (size < 0) {
      return Invalid("dimension ", Quote(name), " cannot be ", size);
    }
    std::vector<std::string> names = graph_.dim_names();
    const auto found = std::find(names.begin(), names.end(), name);
    if (found != names.end()) {
      named_[found - names.begin()] = size;
      return absl::OkStatus();
    }
    // One that the model leaves nameless goes by the name of its bound.
    for (size_t i = 0; i < descs_.size(); ++i) {
      std::optional<Dims>& shape = descs_[i].shape;
      for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
        int64_t& dim = (*shape)[axis];
        if (!IsOpen(dim) || SizeOfNamed(dim) != nullptr) continue;
        names.push_back(NameOfInputBound(graph_, graph_.inputs()[i], axis));
        if (names.back() != name) continue;
        dim = size;
        return absl::OkStatus();
      }
    }
    return Invalid("no dimension is named ", Quote(name), "; the model has ",
                   QuoteAll(names));
  }

  absl::Status BindInput(const std::string& name, std::optional<DType> dtype,
                         const Dims& dims) {
    const auto found = index_of_.find(name);
    if (found == index_of_.end()) {
      return Invalid("no input is named ", Quote(name), "; the model has ",
                     QuoteAll(names_));
    }
    TensorDesc& desc = descs_[found->second];
    const auto mismatch = [&](absl::string_view detail) {
      return Invalid("input ", Quote(name), " is ",
                     ToString(desc, graph_.dim_names()), ", but was given ",
                     dtype ? Name(*dtype) : "", ToString(dims), detail);
    };
    TARN_RETURN_IF_ERROR(WithContext(CheckShape(dims), "input " + Quote(name)));
    if (dtype.value_or(desc.dtype) != desc.dtype || !IsStatic(dims) ||
        !CheckDims("", desc, dims).ok()) {
      return mismatch("");
    }
    for (size_t axis = 0; desc.shape && axis < dims.size(); ++axis) {
      const int64_t declared = (*desc.shape)[axis];
      int64_t* size = SizeOfNamed(declared);
      if (size == nullptr) continue;
      if (!MayEqual(*size, dims[axis])) {
        if (IsReadOnlyByBranches(graph_.inputs()[found->second])) {
          stand_ins_.insert(found->second);
          continue;
        }
        return mismatch(absl::StrCat(
            ", and ", Quote(graph_.dim_names()[DimNameIndex(declared)]),
            " is already ", *size));
      }
      *size = dims[axis];
    }
    desc.shape = dims;
    return absl::OkStatus();
  }

  const Graph& graph_;
  std::vector<int64_t> named_;
  std::vector<std::string> names_;
  std::vector<TensorDesc> descs_;
  std::set<size_t> stand_ins_;  // The inputs that disagree with a name.
  absl::flat_hash_map<absl::string_view, size_t> index_of_;
};

// A larger input is data: a plan for one value of it would serve no other.
bool CanBindValue(const Var* input) {
  return input->desc.is_static() &&
         ElementCount(*input->desc.shape) <= kMaxCarriedElements;
}

// By var: whether it follows by shape arithmetic from inputs that can be bound.
// What passes through weights is data too, however small its inputs are.
std::vector<bool> FindBindable(const Graph& graph,
                               const std::set<std::string>& any_size) {
  constexpr int64_t kFewestWeights = 4096;
  std::vector<bool> is_bindable(graph.var_count());
  for (const Var* input : graph.inputs()) {
    is_bindable[input->id] =
        CanBindValue(input) || any_size.contains(input->name);
  }
  for (const Node& node : graph.nodes()) {
    const bool follows =
        node.validated &&
        std::ranges::all_of(node.inputs, [&](const Var* x) -> bool {
          return x->desc.value ? x->desc.value->size() < kFewestWeights
                               : is_bindable[x->id];
        });
    for (const Var* output : node.outputs) is_bindable[output->id] = follows;
  }
  return is_bindable;
}

// The inputs whose values would give some node the sizes that it waits for.
std::vector<const Var*> AwaitedInputs(const Graph& graph,
                                      const std::set<std::string>& any_size) {
  const auto is_static = [](const Var* var) { return var->desc.is_static(); };
  const std::vector<bool> is_bindable = FindBindable(graph, any_size);
  std::vector<const Var*> pending;
  for (const Node& node : graph.nodes()) {
    if (node.validated ||
        std::ranges::none_of(node.inputs, [&](const Var* x) -> bool {
          return is_bindable[x->id];
        })) {
      continue;
    }
    // A loop hides its sizes until it is planned. A flag that picks a branch
    // has two values, and either spares the plan half of the model.
    const bool is_flagged =
        node.op.As<Choose>() != nullptr && node.inputs[0]->producer == nullptr;
    if (!std::ranges::all_of(node.inputs, is_static) && !is_flagged &&
        node.op.As<LoopEnd>() == nullptr) {
      continue;
    }
    const auto inferred = node.op.InferOutputAttrsFallible(node.InputDescs());
    if (!inferred.ok()) continue;
    for (const int index : inferred->wanted_values) {
      if (index < std::ssize(node.inputs) &&
          is_bindable[node.inputs[index]->id]) {
        pending.push_back(node.inputs[index]);
      }
    }
  }
  std::vector<const Var*> awaited;
  std::vector<bool> seen(graph.var_count());
  while (!pending.empty()) {
    const Var* var = pending.back();
    pending.pop_back();
    if (seen[var->id] || var->desc.value) continue;
    seen[var->id] = true;
    if (var->producer == nullptr) {
      awaited.push_back(var);
    } else {
      const Vars& inputs = var->producer->inputs;
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
  }
  return awaited;
}

}  // namespace

absl::StatusOr<BoundGraph> Bind(const Graph& graph, const Bindings& bindings,
                                GraphBuilder::Folding folding,
                                const std::set<std::string>& any_size) {
  TARN_ASSIGN_OR_RETURN(const std::vector<TensorDesc> inputs,
                        InputShapes(graph).Resolve(bindings));
  BoundGraph bound;
  for (;;) {
    TARN_ASSIGN_OR_RETURN(bound.graph,
                          Rebuild(graph, {folding, inputs, bound.values}));
    const size_t bound_before = bound.values.size();
    for (const Var* input : AwaitedInputs(bound.graph, any_size)) {
      const auto given = bindings.values.find(input->name);
      if (given == bindings.values.end()) continue;
      // The caller may go on to change its own tensor.
      const Tensor& value = given->second;
      TARN_ASSIGN_OR_RETURN(bound.values[input->name],
                            Tensor::Copy(value.dtype(), value.dims(),
                                         value.data(), value.bytes()));
    }
    if (bound.values.size() == bound_before) return bound;
  }
}

absl::StatusOr<Graph> FixInputs(const Graph& graph,
                                const std::map<std::string, Tensor>& constants,
                                GraphBuilder::Folding folding) {
  return Rebuild(
      graph, {.folding = folding, .values = constants, .keeps_inputs = false});
}

std::vector<std::string> InputsThatDecideShapes(const Graph& graph) {
  std::vector<std::string> names;
  for (const Var* input : AwaitedInputs(graph, {}))
    names.push_back(input->name);
  return names;
}

absl::Status CheckInputsAreBounded(const Graph& graph,
                                   const Bindings& bindings) {
  std::vector<std::string> open;
  for (const Var* input : graph.inputs()) {
    const std::optional<Dims>& shape = input->desc.shape;
    bool is_bounded = shape.has_value();
    for (size_t axis = 0; is_bounded && axis < shape->size(); ++axis) {
      is_bounded =
          !IsOpen((*shape)[axis]) ||
          bindings.max_dims.contains(NameOfInputBound(graph, input, axis));
    }
    if (is_bounded) continue;
    open.push_back(absl::StrCat("input ", Quote(input->name), " is ",
                                ToString(input->desc, graph.dim_names())));
  }
  if (open.empty()) return absl::OkStatus();
  return Invalid(absl::StrJoin(open, ", "),
                 "; bind the open dimensions, bound them, or give the inputs");
}

}  // namespace tarn
