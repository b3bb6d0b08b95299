// The operators that call other subgraphs: composites, IF and WHILE.

#include "engine/graph/branch.h"
#include "engine/graph/loop.h"
#include "engine/io/tflite/lists.h"
#include "engine/io/tflite/subgraph.h"

namespace tarn {
namespace {

// A bit for each axis of `initial` that the loop's body declares to have that
// size.
int64_t SteadyAxes(const Var* initial, const TfliteType& declared) {
  int64_t axes = 0;
  const std::optional<Dims> stated = declared.open_shape;
  const std::optional<Dims>& shape = initial->desc.shape;
  if (!shape || !stated || shape->size() != stated->size()) return axes;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (!IsOpen((*stated)[axis]) && (*stated)[axis] == (*shape)[axis])
      axes |= int64_t{1} << axis;
  }
  return axes;
}

}  // namespace

absl::Status TfliteSubgraph::Inline(const tflite::Operator& op,
                                    const Operands& inputs,
                                    const Operands& outputs) {
  const auto is_passable = [](const TfliteValue* value) {
    return value != nullptr && value->type.foreign.empty() &&
           !value->type.is_complex;
  };
  if (!std::ranges::all_of(inputs, is_passable) ||
      !std::ranges::all_of(outputs, is_passable)) {
    return Unsupported("an operand is left out, or of an unsupported type");
  }
  Vars arguments;
  for (TfliteValue* input : inputs) arguments.push_back(values_.Stored(*input));
  absl::StatusOr<Vars> results =
      Invalid("it does not name the subgraphs that it calls");
  if (const auto* composite = op.builtin_options_2_as_CompositeOptions()) {
    results = Call(composite->decomposition_subgraph_index(), arguments);
  } else if (const auto* branches = op.builtin_options_as_IfOptions()) {
    results = Branch(*branches, arguments);
  } else if (const auto* loop = op.builtin_options_as_WhileOptions()) {
    results = Repeat(*loop, arguments);
  }
  TARN_RETURN_IF_ERROR(results.status());
  if (results->size() != outputs.size()) {
    return Invalid("it has ", outputs.size(),
                   " outputs, but its subgraph gives ", results->size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    TARN_RETURN_IF_ERROR(values_.Define(*outputs[i], (*results)[i], false));
  }
  return absl::OkStatus();
}

absl::StatusOr<Vars> TfliteSubgraph::Call(int64_t subgraph,
                                          const Vars& arguments) {
  const int64_t max_depth = import_.file.limits().max_call_depth;
  if (depth_ >= max_depth) {
    return PastLimit("max_call_depth", "subgraphs are nested more than ",
                     max_depth, " deep");
  }
  TARN_ASSIGN_OR_RETURN(
      const tflite::SubGraph* body,
      tflite::Entry(import_.file.model().subgraphs(), subgraph, "subgraph"));
  if (tflite::Length(body->inputs()) != std::ssize(arguments)) {
    return Invalid("subgraph ", subgraph, " has ",
                   tflite::Length(body->inputs()), " inputs, but gets ",
                   arguments.size());
  }
  TARN_RETURN_IF_ERROR(
      import_.file.SpendEntries(tflite::Length(body->tensors())));
  TfliteSubgraph inner(*body, import_, depth_ + 1);
  for (size_t i = 0; i < arguments.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(TfliteValue * parameter,
                          inner.values_.Declared(body->inputs()->Get(i)));
    if (parameter->type.is_complex)
      return Unsupported("it passes a complex tensor");
    TARN_RETURN_IF_ERROR(inner.values_.Define(*parameter, arguments[i], false));
  }
  const Origin caller = import_.builder.origin();
  const Dims wanted = tflite::ToInts(body->outputs());
  TARN_RETURN_IF_ERROR(inner.ImportNodes(wanted));
  import_.builder.SetOrigin(caller);
  Vars results;
  for (const int64_t index : wanted) {
    TARN_ASSIGN_OR_RETURN(TfliteValue * result, inner.values_.Defined(index));
    if (!result->is_defined() || result->type.is_complex)
      return Unsupported("a result is of an unsupported type");
    results.push_back(inner.values_.Stored(*result));
  }
  return results;
}

absl::StatusOr<Var*> TfliteSubgraph::Test(int64_t subgraph,
                                          const Vars& arguments) {
  TARN_ASSIGN_OR_RETURN(const Vars results, Call(subgraph, arguments));
  if (results.size() == 1) return results[0];
  return Invalid("its condition must have one output, not ", results.size());
}

absl::StatusOr<Vars> TfliteSubgraph::Branch(const tflite::IfOptions& options,
                                            Vars arguments) {
  if (arguments.empty()) return Invalid("it has no condition");
  Var* condition = arguments.front();
  arguments.erase(arguments.begin());
  const auto subgraph = [&](bool taken_if) {
    return taken_if ? options.then_subgraph_index()
                    : options.else_subgraph_index();
  };
  if (const std::optional<Tensor>& known = condition->desc.value;
      known && known->size() == 1) {
    return Call(subgraph(known->DoubleAt(0) != 0), arguments);
  }
  GraphBuilder& builder = import_.builder;
  const auto arm = [&](bool taken_if) {
    Vars guarded = arguments;
    // Weights must stay constants, to be packed.
    for (Var*& x : guarded) {
      if (!x->is_constant())
        x = builder.Apply(Guard{taken_if, /*shows_sizes=*/true},
                          {condition, x});
    }
    return Call(subgraph(taken_if), guarded);
  };
  TARN_ASSIGN_OR_RETURN(Vars results, arm(true));
  TARN_ASSIGN_OR_RETURN(const Vars otherwise, arm(false));
  if (results.size() != otherwise.size()) {
    return Invalid("its branches have ", results.size(), " and ",
                   otherwise.size(), " outputs");
  }
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = builder.Apply(Choose{}, {condition, results[i], otherwise[i]});
  TARN_RETURN_IF_ERROR(builder.status());
  return results;
}

absl::StatusOr<Vars> TfliteSubgraph::Repeat(const tflite::WhileOptions& options,
                                            const Vars& initial) {
  TARN_ASSIGN_OR_RETURN(
      const tflite::SubGraph* body,
      tflite::Entry(import_.file.model().subgraphs(),
                    options.body_subgraph_index(), "subgraph"));
  const Dims parameters = tflite::ToInts(body->inputs());
  const Dims results = tflite::ToInts(body->outputs());
  if (parameters.size() != initial.size() || results.size() != initial.size()) {
    return Invalid("its body, with ", parameters.size(), " inputs and ",
                   results.size(), " outputs, does not suit its ",
                   initial.size());
  }
  GraphBuilder& builder = import_.builder;
  Var* most_trips = builder.Constant(Tensor::Of<int64_t>({}, {INT64_MAX}));
  TARN_ASSIGN_OR_RETURN(Var * starts,
                        Test(options.cond_subgraph_index(), initial));

  // What the body hands on unchanged, such as weights, need not be carried.
  std::vector<size_t> carried;
  LoopBegin begin;
  Vars operands = {most_trips, starts};
  for (size_t i = 0; i < initial.size(); ++i) {
    if (parameters[i] == results[i]) continue;
    TARN_ASSIGN_OR_RETURN(
        const tflite::Tensor* tensor,
        tflite::Entry(body->tensors(), parameters[i], "tensor"));
    TARN_ASSIGN_OR_RETURN(const TfliteType declared,
                          ReadTfliteType(*tensor, import_.file));
    carried.push_back(i);
    begin.steady_axes.push_back(SteadyAxes(initial[i], declared));
    operands.push_back(initial[i]);
  }
  if (carried.empty())
    return Invalid("its body changes nothing, so it could not end");
  const auto with_carried = [&](VarsView values) {
    Vars all = initial;
    for (size_t i = 0; i < carried.size(); ++i) all[carried[i]] = values[i];
    return all;
  };
  TARN_ASSIGN_OR_RETURN(const Vars begun, builder.ApplyAll(begin, operands));
  TARN_ASSIGN_OR_RETURN(const Vars next,
                        Call(options.body_subgraph_index(),
                             with_carried(VarsView(begun).subspan(1))));
  TARN_ASSIGN_OR_RETURN(Var * goes_on,
                        Test(options.cond_subgraph_index(), next));
  operands = {begun[0], most_trips, goes_on};
  operands.insert(operands.end(), begun.begin() + 1, begun.end());
  for (const size_t i : carried) operands.push_back(next[i]);
  TARN_ASSIGN_OR_RETURN(
      const Vars last,
      builder.ApplyAll(LoopEnd{.carried = std::ssize(carried)}, operands));
  return with_carried(last);
}

}  // namespace tarn
