// Tests of one ONNX node, whose inputs are named a, b, c and so on.

#ifndef TARN_TESTS_ONNX_EXPECT_NODE_H_
#define TARN_TESTS_ONNX_EXPECT_NODE_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {

// Runs `node`, and gives the outputs that it names. Of the inputs the model
// declares the "shapes", only the "ranks", or "nothing".
inline absl::StatusOr<std::vector<Tensor>> EvaluateNode(
    int64_t opset, const onnx::Node& node, const std::vector<Tensor>& inputs,
    const std::string& declared = "shapes") {
  std::vector<onnx::ValueInfo> infos;
  for (const Tensor& x : inputs) {
    const std::string name(1, static_cast<char>('a' + infos.size()));
    infos.push_back(Input(name, x.dims(), Initializer(name, x).data_type()));
    auto& type = *infos.back().mutable_type()->mutable_tensor_type();
    if (declared == "shapes") continue;
    for (auto& dim : *type.mutable_shape()->mutable_dim()) dim.Clear();
    if (declared == "nothing") type.clear_shape();
  }
  onnx::Model model = ModelOf(GraphOf(infos, {node}, ""), opset);
  for (const std::string& name : node.output()) {
    if (!name.empty()) model.mutable_graph()->add_output()->set_name(name);
  }
  if (!node.domain().empty()) ImportDomain(node.domain(), model);
  return Evaluate(Load(model), inputs);
}

// The node must give `expected`, whatever the model declares.
inline void ExpectOutputs(int64_t opset, const onnx::Node& node,
                          const std::vector<Tensor>& inputs,
                          const std::vector<Tensor>& expected) {
  for (const std::string declared : {"shapes", "ranks", "nothing"}) {
    SCOPED_TRACE(absl::StrCat(node.op_type(), " with ", declared, " declared"));
    const auto outputs = EvaluateNode(opset, node, inputs, declared);
    ASSERT_TRUE(Succeeds(outputs.status()));
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(Close(outputs->at(i), expected[i]));
    }
  }
}

inline void ExpectNode(int64_t opset, const onnx::Node& node,
                       const std::vector<Tensor>& inputs,
                       const Tensor& expected) {
  ExpectOutputs(opset, node, inputs, {expected});
}

}  // namespace tarn::test

#endif  // TARN_TESTS_ONNX_EXPECT_NODE_H_
