// For the tests of the operators that ONNX Runtime's tools write. Their
// expected values are those of ONNX Runtime 1.32 for the same node, unless a
// test says otherwise.

#ifndef TARN_TESTS_ONNX_MICROSOFT_H_
#define TARN_TESTS_ONNX_MICROSOFT_H_

#include <cmath>
#include <string>
#include <vector>

#include "tests/engine/io/onnx_writer.h"
#include "tests/onnx/expect_node.h"
#include "tests/support/testing.h"

namespace tarn::test {

using enum DType;

inline constexpr int64_t kOpset = 17;

inline onnx::Node Microsoft(
    const std::string& text,
    const std::vector<onnx::Attribute>& attributes = {}) {
  onnx::Node node = NodeOf(text, attributes);
  node.set_domain("com.microsoft");
  return node;
}

inline void Expect(const onnx::Node& node, const std::vector<Tensor>& inputs,
                   const std::vector<Tensor>& expected) {
  ExpectOutputs(kOpset, node, inputs, expected);
}

inline Tensor Wave(DimsView dims, int phase) {
  std::vector<double> values(ElementCount(dims));
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = std::sin(1.7 * i + phase);
  return F32(dims, values);
}

inline Tensor Bytes(DType dtype, DimsView dims, int first) {
  std::vector<double> values(ElementCount(dims));
  for (int i = 0; i < std::ssize(values); ++i) {
    const int byte = (37 * i + first) % 256;
    values[i] = dtype == kI8 && byte > 127 ? byte - 256 : byte;
  }
  return MakeTensor(dtype, dims, values);
}

inline Tensor Scale(double value) { return F32({}, {value}); }
inline Tensor U8(double value) { return MakeTensor(kU8, {}, {value}); }
inline Tensor I8(double value) { return MakeTensor(kI8, {}, {value}); }

// The steps of the plan for nodes that make y from the inputs and constants.
inline std::vector<std::string> StepsOf(
    const std::vector<onnx::ValueInfo>& inputs,
    const std::vector<onnx::Node>& nodes,
    const std::vector<onnx::Tensor>& constants) {
  onnx::Model model = ModelOf(GraphOf(inputs, nodes, "y", constants), 20);
  ImportDomain("com.microsoft", model);
  const auto plan = Must(Must(Load(model)).MakePlan({}));
  std::vector<std::string> steps;
  steps.reserve(plan->steps.size());
  for (const Step& step : plan->steps)
    steps.push_back(step.op_with_parameters + " by " + step.kernel);
  return steps;
}

inline testing::AssertionResult Refuses(const onnx::Node& node,
                                        const std::vector<Tensor>& inputs,
                                        absl::string_view text) {
  return Fails(EvaluateNode(kOpset, node, inputs), text);
}

}  // namespace tarn::test

#endif  // TARN_TESTS_ONNX_MICROSOFT_H_
