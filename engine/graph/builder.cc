#include "engine/graph/builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/known_values.h"
#include "engine/graph/size_names.h"

namespace tarn {
namespace {

constexpr int64_t kTensorsPerNode = 4;

// Integers saturate, and NaN becomes 0.
template <class T>
T Narrow(double value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  using Wide = std::conditional_t<std::is_class_v<T>, float, T>;
  return static_cast<T>(static_cast<Wide>(value));
}

}  // namespace

GraphBuilder::GraphBuilder(Graph& graph, Folding folding)
    : graph_(graph),
      folding_(folding),
      budget_{static_cast<double>(graph.limits().max_folded_bytes),
              static_cast<double>(graph.limits().max_folded_flops)},
      before_(graph.nodes().end()) {}

Var* GraphBuilder::Fail(const absl::Status& status) {
  status_.Update(status);
  return graph_.NewVar({});
}

int64_t GraphBuilder::Dim(absl::string_view name) {
  std::vector<std::string>& names = graph_.dim_names_;
  const int64_t index =
      std::find(names.begin(), names.end(), name) - names.begin();
  if (index == kMaxDimNames) {
    status_.Update(
        Unsupported("a graph may name at most ", kMaxDimNames, " dimensions"));
    return kOpenDim;
  }
  if (index == std::ssize(names)) names.emplace_back(name);
  return NamedDim(index);
}

Var* GraphBuilder::Input(absl::string_view name, const TensorDesc& desc) {
  if (desc.shape) {
    if (const absl::Status status = CheckShape(*desc.shape); !status.ok()) {
      return Fail(WithContext(status, "input " + Quote(name)));
    }
  }
  Var* var = graph_.NewVar({desc.dtype, desc.shape});
  var->name = std::string(name);
  graph_.inputs_.push_back(var);
  return var;
}

void GraphBuilder::Output(absl::string_view name, Var* var) {
  if (var == nullptr) var = Fail(Invalid("output ", Quote(name), " is null"));
  if (var->name.empty()) var->name = std::string(name);
  var->output_indices.push_back(static_cast<int>(graph_.outputs_.size()));
  graph_.outputs_.push_back({std::string(name), var});
}

Var* GraphBuilder::Constant(const absl::StatusOr<Tensor>& value) {
  if (!value.ok()) return Fail(value.status());
  return graph_.NewVar(TensorDesc::Of(*value));
}

Var* GraphBuilder::Ints(DimsView values) {
  return Constant(Tensor::Of<int64_t>({std::ssize(values)}, values));
}

Var* GraphBuilder::Scalar(DType dtype, double value) {
  return Constant(VisitDType(dtype, [&]<class T>(T) {
    const T element = Narrow<T>(value);
    return Tensor::Copy(dtype, {}, &element, sizeof(element));
  }));
}

Var* GraphBuilder::Apply(const Op& op, VarsView inputs) {
  const absl::StatusOr<Vars> outputs = ApplyAll(op, inputs);
  return outputs.ok() ? outputs->front() : Fail(outputs.status());
}

absl::StatusOr<Vars> GraphBuilder::ApplyAll(const Op& op, VarsView inputs) {
  if (std::find(inputs.begin(), inputs.end(), nullptr) != inputs.end()) {
    status_.Update(Invalid("a required input of ", op.name(), " is missing"));
  }
  TARN_RETURN_IF_ERROR(status_);
  absl::StatusOr<Vars> outputs = op.ApplyOnVarNode(*this, inputs);
  // Without an origin, no caller can say which operator it was.
  const bool has_origin = !origin_.name.empty() || !origin_.op_type.empty();
  status_.Update(has_origin ? outputs.status()
                            : WithContext(outputs.status(), op.name()));
  TARN_RETURN_IF_ERROR(status_);
  return outputs;
}

absl::StatusOr<Vars> GraphBuilder::AddNode(const Op& op, VarsView inputs) {
  TARN_RETURN_IF_ERROR(status_);
  if (const int64_t most = graph_.limits().max_nodes;
      std::ssize(graph_.nodes()) >= most) {
    return PastLimit("max_nodes", "the graph has more than ", most, " nodes");
  }
  Node node{op, origin_, Vars(inputs.begin(), inputs.end())};
  if (node.origin.op_type.empty()) node.origin.op_type = std::string(op.name());
  const std::vector<TensorDesc> descs = node.InputDescs();
  TARN_ASSIGN_OR_RETURN(Inferred inferred, op.InferOutputAttrsFallible(descs));
  // A few bytes of a file can split a tensor into thousands.
  if (const int64_t count = std::ssize(inferred.outputs);
      count > kTensorsPerNode &&
      (graph_.var_count() + count) / kTensorsPerNode >
          graph_.limits().max_nodes) {
    return PastLimit("max_nodes", "the graph has more than ", kTensorsPerNode,
                     " tensors for each of ", graph_.limits().max_nodes,
                     " nodes");
  }

  const bool folds = folding_ == Folding::kFoldConstants;
  TARN_RETURN_IF_ERROR(
      ComputeKnownValues(op, descs, /*large_too=*/folds, budget_, inferred));
  if (std::optional<Dims>& shape = inferred.outputs[0].shape;
      graph_.names_open_sizes() && inferred.broadcasts && shape) {
    graph_.size_names_->NameBroadcast(descs, *shape);
  }
  bool all_known = true;
  for (TensorDesc& desc : inferred.outputs) {
    all_known &= desc.value.has_value();
    node.outputs.push_back(graph_.NewVar(std::move(desc)));
  }
  // Vars with values and no producer are constants.
  if (folds && all_known) return node.outputs;

  node.validated = inferred.validated;
  return graph_.Insert(before_, std::move(node))->outputs;
}

void GraphBuilder::InsertBefore(const Node& node) {
  before_ = node.position;
  origin_ = node.origin;
}

}  // namespace tarn
