// Resource variables and variable tensors, which a session keeps.

#include <cmath>
#include <string>

#include "api/tarn.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"
#include "tests/tflite/writer.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

int32_t HandleOfSum(TfliteWriter& w) {
  const int32_t handle = w.Inner("handle");
  w.subgraph().tensors[handle]->type = tflite::TensorType::RESOURCE;
  w.Add(tflite::BuiltinOperator::VAR_HANDLE, {}, {handle},
        tflite::VarHandleOptionsT{.shared_name = "sum"});
  return handle;
}

std::string RunningSum() {
  using enum tflite::BuiltinOperator;
  TfliteWriter w;
  w.Add(CALL_ONCE, {}, {}, tflite::CallOnceOptionsT{.init_subgraph_index = 1});
  const int32_t handle = HandleOfSum(w);
  const int32_t old = w.Inner("old");
  const int32_t y = w.Output("y");
  w.Add(READ_VARIABLE, {handle}, {old});
  w.Add(ADD, {old, w.Input("x", {2})}, {y});
  w.Add(ASSIGN_VARIABLE, {handle, y}, {});
  w.StartSubgraph();
  w.Add(ASSIGN_VARIABLE, {HandleOfSum(w), w.Constant(F32({2}, {100, 200}))},
        {});
  return w.File();
}

TEST(TfliteState, AVariableStartsFromItsInitialValue) {
  const std::string file = RunningSum();
  const Model imported = Must(LoadModelFromBuffer(AsBytes(file)));
  const std::string saved = Must(SerializeModel(imported));
  for (const Model& model :
       {imported, Must(LoadModelFromBuffer(AsBytes(saved)))}) {
    Runner runner(model);
    const auto add = [&] {
      const std::vector<Tensor> outputs = Must(runner.Run({F32({2}, {1, 2})}));
      EXPECT_EQ(outputs.size(), 1U);
      return Elements(outputs[0]);
    };
    EXPECT_THAT(add(), ElementsAre(101, 202));
    EXPECT_THAT(add(), ElementsAre(102, 204));
    runner.state().Reset();
    EXPECT_THAT(add(), ElementsAre(101, 202));
  }
}

TEST(TfliteState, ARecurrentLayerGoesOnWhereItStopped) {
  TfliteWriter w;
  const int32_t hidden = w.Inner("hidden");
  w.subgraph().tensors[hidden]->shape = {1, 1};
  w.subgraph().tensors[hidden]->is_variable = true;
  w.Add(tflite::BuiltinOperator::UNIDIRECTIONAL_SEQUENCE_RNN,
        {w.Input("x", {1, 1, 1}), w.Constant(F32({1, 1}, {1})),
         w.Constant(F32({1, 1}, {2})), w.Constant(F32({1}, {0})), hidden},
        {w.Output("y")},
        tflite::SequenceRNNOptionsT{.activation = tflite::Activation::TANH});
  const std::string file = w.File();
  Session session = Must(Session::Create(
      Must(Must(LoadModelFromBuffer(AsBytes(file))).MakePlan())));
  double expected = 0;
  for (const double x : {0.25, -1.0, 0.5}) {
    expected = std::tanh(x + 2 * expected);
    EXPECT_TRUE(Close(Must(session.Run({F32({1, 1, 1}, {x})}))[0],
                      F32({1, 1, 1}, {expected})));
  }
}

}  // namespace
}  // namespace tarn::test
