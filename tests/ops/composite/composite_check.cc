#include "tests/ops/composite/composite_check.h"

#include "absl/strings/str_cat.h"
#include "engine/compiler/bindings.h"
#include "engine/graph/builder.h"
#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/builtin.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

Graph Build(const Op& op, absl::Span<const Tensor> tensors, int variables,
            bool open) {
  Graph graph;
  GraphBuilder builder(graph);
  Vars inputs;
  for (const Tensor& tensor : tensors) {
    const Dims dims = open ? Dims(tensor.rank(), kOpenDim) : tensor.dims();
    inputs.push_back(std::ssize(inputs) < variables
                         ? builder.Input(absl::StrCat("x", inputs.size()),
                                         {tensor.dtype(), dims})
                         : builder.Constant(tensor));
  }
  for (Var* output : Must(builder.ApplyAll(op, inputs))) {
    builder.Output(absl::StrCat("y", graph.outputs().size()), output);
  }
  return graph;
}

void ExpectAllClose(absl::Span<const Tensor> actual,
                    absl::Span<const Tensor> expected, const char* source) {
  ASSERT_EQ(actual.size(), expected.size()) << source;
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(Close(actual[i], expected[i])) << source << ", output " << i;
  }
}

}  // namespace

Graph GraphOf(const Op& op, absl::Span<const Tensor> tensors, int variables) {
  return Build(op, tensors, variables, /*open=*/false);
}

std::string CheckComposite(const Op& op, absl::Span<const Tensor> tensors,
                           int variables, absl::Span<const Tensor> expected) {
  std::string trace = ToString(op);
  for (const Tensor& x : tensors) {
    absl::StrAppend(&trace, " ", ToString(x.dtype(), x.dims()));
  }
  SCOPED_TRACE(trace);
  ExpectAllClose(Must(ApplyHook(op, tensors)), expected, "the hook");

  const absl::Span<const Tensor> inputs = tensors.first(variables);
  Bindings bindings;
  for (int i = 0; i < variables; ++i) {
    bindings.shapes[absl::StrCat("x", i)] = inputs[i].dims();
  }
  const BoundGraph late =
      Must(Bind(Build(op, tensors, variables, /*open=*/true), bindings,
                GraphBuilder::Folding::kFoldConstants));
  ExpectAllClose(Must(RunEagerly(late.graph, inputs)), expected, "bound late");

  Graph graph = GraphOf(op, tensors, variables);
  ExpectAllClose(Must(RunEagerly(graph, inputs)), expected, "the expansion");
  for (const Graph* expanded : {&late.graph, &std::as_const(graph)}) {
    for (const Node& node : expanded->nodes()) {
      EXPECT_NE(node.op.name(), op.name()) << "it did not expand";
    }
  }
  return KernelNames(*CheckPlan(std::move(graph), BuiltinCatalog()));
}

}  // namespace tarn::test
