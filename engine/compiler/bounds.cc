#include "engine/compiler/bounds.h"

#include <algorithm>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/branch.h"
#include "engine/graph/known_values.h"
#include "engine/graph/loop.h"

namespace tarn {
namespace {

// For a size that nothing bounds, by how many such a tensor has.
int64_t DefaultBound(int64_t unbounded_axes) {
  return unbounded_axes == 1 ? 1024 : unbounded_axes == 2 ? 256 : 16;
}

// A larger trip count stands for "until the condition fails".
constexpr int64_t kMostLikelyTrips = 1 << 16;

std::string OwnerOf(const Node& node, size_t output) {
  const auto& [name, op_type] = node.origin;
  return absl::StrCat(name.empty() ? op_type : name,
                      output == 0 ? "" : absl::StrCat("#", output));
}

}  // namespace

class BoundFinder {
 public:
  BoundFinder(const Graph& graph, const MaxDims& max_dims)
      : graph_(graph), max_dims_(max_dims) {}

  absl::StatusOr<Bounds> Run() && {
    // What a loop carries may turn out to grow, and then needs more room.
    for (size_t growing = SIZE_MAX; growing != growing_.size();) {
      growing = growing_.size();
      bounds_ = {};
      bound_by_code_.clear();
      bounds_.largest_.resize(graph_.var_count());
      for (const Var* input : graph_.inputs())
        TARN_RETURN_IF_ERROR(BoundInput(input));
      for (const Node& node : graph_.nodes()) {
        if (absl::Status status = BoundNode(node); !status.ok()) {
          return WithContext(status, Describe(node.origin));
        }
      }
    }
    if (const auto given = max_dims_.find(kScratchBound);
        given != max_dims_.end()) {
      bounds_.least_scratch_ = given->second;
    }
    return std::move(bounds_);
  }

 private:
  const Dims& LargestShape(const Var* var) const {
    return *bounds_.Largest(var).shape;
  }

  absl::Status BoundInput(const Var* input) {
    if (input->desc.is_static()) return absl::OkStatus();
    BoundedShape shape{*input->desc.shape, *input->desc.shape, input->name,
                       "max_dims"};
    for (size_t axis = 0; axis < shape.open.size(); ++axis) {
      shape.dim_names.push_back(NameOfInputBound(graph_, input, axis));
      if (IsOpen(shape.open[axis]))
        shape.largest[axis] = max_dims_.at(shape.dim_names[axis]);
    }
    ShareBounds(shape.open, shape.largest);
    TARN_RETURN_IF_ERROR(
        WithContext(CheckShape(shape.largest), "input " + Quote(input->name)));
    bounds_.largest_[input->id] = {input->desc.dtype, shape.largest};
    bounds_.shapes_[input->id] = std::move(shape);
    return absl::OkStatus();
  }

  absl::Status BoundNode(const Node& node) {
    const auto differs = [&](const Var* x) {
      return bounds_.largest_[x->id].has_value();
    };
    if (node.validated && std::ranges::none_of(node.inputs, differs))
      return absl::OkStatus();

    const std::vector<TensorDesc> inputs = bounds_.LargestInputs(node);
    absl::StatusOr<Inferred> inferred = Infer(node, inputs);
    if (!inferred.ok() || !inferred->validated) bounds_.guessed_.insert(&node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      TensorDesc largest =
          inferred.ok() ? inferred->outputs[i] : LikeItsInputs(node, i);
      if (node.outputs[i]->desc.is_static()) {
        if (largest.value)
          bounds_.largest_[node.outputs[i]->id] = std::move(largest);
        continue;
      }
      if (!largest.shape) {
        TARN_RETURN_IF_ERROR(inferred.status());
        return Unsupported("the rank of its output depends on the data");
      }
      TARN_RETURN_IF_ERROR(BoundOutput(
          node, i, inferred.ok() ? inferred->bound : Inferred::Bound::kNone,
          std::move(largest)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Inferred> Infer(const Node& node, Descs inputs) {
    const auto shape_of = [&](int64_t i) {
      return TensorDesc{inputs[i].dtype, inputs[i].shape};
    };
    if (node.op.As<Guard>() != nullptr)
      return Inferred::Awaiting({}, {inputs[1]});
    if (node.op.As<Choose>() != nullptr) {
      if (inputs[1].shape->size() != inputs[2].shape->size()) {
        return Unsupported("its branches give tensors of different ranks, ",
                           ToString(inputs[1]), " and ", ToString(inputs[2]));
      }
      TensorDesc either = shape_of(1);
      std::ranges::transform(
          *either.shape, *inputs[2].shape, either.shape->begin(),
          [](int64_t a, int64_t b) { return std::max(a, b); });
      return Inferred::Awaiting({}, {either});
    }
    if (node.op.As<LoopBegin>() != nullptr) {
      DescList outputs = {{DType::kI64, Dims{}}};
      for (size_t i = LoopBegin::kFirstInitial; i < inputs.size(); ++i)
        outputs.push_back(shape_of(i));
      return Inferred::Awaiting({}, outputs);
    }
    TARN_ASSIGN_OR_RETURN(Inferred inferred,
                          node.op.InferOutputAttrsFallible(inputs));
    if (const auto* end = node.op.As<LoopEnd>()) {
      BoundLoopEnd(node, *end, inputs, inferred);
    } else {
      // Without the values, sizes that follow from them get defaults.
      FoldingBudget none = {0, 0};
      ComputeKnownValues(node.op, inputs, /*large_too=*/false, none, inferred)
          .IgnoreError();
      for (TensorDesc& output : inferred.outputs) output.partial_value.reset();
    }
    return inferred;
  }

  void BoundLoopEnd(const Node& node, const LoopEnd& end, Descs inputs,
                    Inferred& inferred) {
    for (int64_t i = 0; i < end.carried; ++i) {
      const Var* carried = node.inputs[LoopEnd::kFirstCarried + i];
      const Dims& next = *inputs[end.SourceOf(i)].shape;
      for (size_t axis = 0; !carried->desc.is_static() && axis < next.size();
           ++axis) {
        if (next[axis] <= LargestShape(carried)[axis]) continue;
        growing_.try_emplace({carried->id, axis}, next[axis]);
      }
    }
    if (!inputs[1].value || inputs[1].value->DoubleAt(0) > kMostLikelyTrips)
      return;
    for (size_t i = end.carried; i < inferred.outputs.size(); ++i) {
      inferred.outputs[i].shape->front() =
          std::max<int64_t>(inputs[1].value->ToInts()->front(), 0);
    }
  }

  // Where the inputs' bounds do not fit together, each open size is taken to be
  // like the largest that an input has in its place.
  TensorDesc LikeItsInputs(const Node& node, size_t output) const {
    const TensorDesc& open = node.outputs[output]->desc;
    TensorDesc guess = {open.dtype, open.shape};
    for (size_t back = 1; guess.shape && back <= guess.shape->size(); ++back) {
      int64_t& dim = *(guess.shape->end() - back);
      if (!IsOpen(dim)) continue;
      for (const Var* input : node.inputs) {
        const Dims& dims = LargestShape(input);
        if (!input->desc.is_static() && back <= dims.size())
          dim = std::max(dim, dims[dims.size() - back]);
      }
    }
    return guess;
  }

  absl::Status BoundOutput(const Node& node, size_t index, Inferred::Bound rule,
                           TensorDesc largest) {
    const Var* var = node.outputs[index];
    Dims& dims = *largest.shape;
    const Dims inferred = dims;
    BoundedShape shape{
        .open = var->desc.shape.value_or(Dims(dims.size(), kOpenDim)),
        .owner = OwnerOf(node, index),
        .source = SourceOf(node),
        .assumes_rank = !var->desc.shape};
    if (shape.open.size() != dims.size())
      return Unsupported("the rank of its output varies");
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (!IsOpen(shape.open[axis])) {
        dims[axis] = shape.open[axis];
      } else if (dims[axis] == 0 && rule == Inferred::Bound::kInputSizes &&
                 node.inputs[0]->is_constant()) {
        dims[axis] = kOpenDim;  // The largest position lies past a table's end.
      }
    }
    if (!IsStatic(dims)) {
      shape.source = "the input of " + Describe(node.origin);
      BoundByInput(node, rule, dims);
    }
    const int64_t fallback = DefaultBound(std::ranges::count_if(dims, IsOpen));
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (!IsOpen(shape.open[axis])) continue;
      const std::string name = shape.NameOfBound(axis);
      const auto grown = growing_.find({var->id, axis});
      // A Guard's result has the room of its operand.
      if (const auto given = max_dims_.find(name);
          given != max_dims_.end() && node.op.As<Guard>() == nullptr) {
        dims[axis] = given->second;
        shape.source = "max_dims";
      } else if (IsOpen(dims[axis]) || grown != growing_.end()) {
        dims[axis] = grown == growing_.end()
                         ? fallback
                         : std::max(DefaultBound(1), grown->second);
        shape.source = "the default for " + Quote(name);
      }
    }
    ShareBounds(shape.open, dims);
    TARN_RETURN_IF_ERROR(CheckShape(dims));
    if (dims != inferred) {
      bounds_.guessed_.insert(&node);
      largest.value.reset();
    }
    shape.largest = dims;
    bounds_.largest_[var->id] = std::move(largest);
    bounds_.shapes_[var->id] = std::move(shape);
    return absl::OkStatus();
  }

  // Sizes that are equal in every run have the bound of the first of them.
  void ShareBounds(DimsView open, Dims& largest) {
    for (size_t axis = 0; axis < open.size(); ++axis) {
      if (!IsOpen(open[axis]) || open[axis] == kOpenDim) continue;
      largest[axis] =
          bound_by_code_.try_emplace(open[axis], largest[axis]).first->second;
    }
  }

  void BoundByInput(const Node& node, Inferred::Bound rule, Dims& dims) const {
    if (rule == Inferred::Bound::kNone) return;
    const Dims& input = LargestShape(node.inputs[0]);
    if (rule == Inferred::Bound::kInputSizes) {
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (IsOpen(dims[axis])) dims[axis] = input[axis];
      }
    } else if (std::ranges::count_if(dims, IsOpen) == 1) {
      int64_t& missing = *std::ranges::find_if(dims, IsOpen);
      missing = 1;
      missing = ElementCount(input) / std::max<int64_t>(ElementCount(dims), 1);
    }
  }

  // That of the nearest bounded tensor that the node's sizes may come from.
  std::string SourceOf(const Node& node) {
    for (const Var* input : node.inputs) {
      if (!input->desc.is_static()) return bounds_.ShapeOf(input).source;
    }
    for (const Var* input : node.inputs) {
      const Var* cause = input;
      while (cause->desc.is_static() && cause->producer != nullptr) {
        const Vars& earlier = cause->producer->inputs;
        const auto next = std::ranges::find_if(earlier, [&](const Var* x) {
          return bounds_.largest_[x->id].has_value();
        });
        if (next == earlier.end()) break;
        cause = *next;
      }
      if (!cause->desc.is_static()) return bounds_.ShapeOf(cause).source;
    }
    return Describe(node.origin);
  }

  const Graph& graph_;
  const MaxDims& max_dims_;
  Bounds bounds_;
  std::map<int64_t, int64_t> bound_by_code_;
  // By var and axis: what the first trip of a loop makes of a carried size.
  std::map<std::pair<int, size_t>, int64_t> growing_;
};

bool HasRunTimeSizes(const Node& node) {
  return !node.validated || std::ranges::any_of(node.inputs, [](const Var* x) {
    return !x->desc.is_static();
  });
}

std::string NameOfInputBound(const Graph& graph, const Var* input,
                             size_t axis) {
  const int64_t dim = (*input->desc.shape)[axis];
  const auto index = static_cast<size_t>(DimNameIndex(dim));
  if (IsOpen(dim) && index < graph.dim_names().size())
    return graph.dim_names()[index];
  return absl::StrCat(input->name, ":", axis);
}

absl::StatusOr<Bounds> Bounds::Find(const Graph& graph,
                                    const MaxDims& max_dims) {
  if (!graph.names_open_sizes()) return Bounds();
  return BoundFinder(graph, max_dims).Run();
}

const TensorDesc& Bounds::Largest(const Var* var) const {
  return largest_.empty() || !largest_[var->id] ? var->desc
                                                : *largest_[var->id];
}

std::vector<TensorDesc> Bounds::LargestInputs(const Node& node) const {
  std::vector<TensorDesc> descs;
  descs.reserve(node.inputs.size());
  for (const Var* input : node.inputs) {
    descs.push_back(Largest(input));
    descs.back().partial_value.reset();
  }
  return descs;
}

}  // namespace tarn
