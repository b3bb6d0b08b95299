#include "tests/onnx/node_case.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memory>
#include <vector>

#include "absl/strings/match.h"
#include "api/tarn.h"
#include "engine/base/buffer.h"
#include "engine/compiler/bounds.h"
#include "engine/io/onnx/file.h"
#include "engine/io/onnx/node.h"
#include "engine/io/onnx/tensors.h"
#include "tests/support/allocation_count.h"
#include "tests/support/graph_check.h"

namespace tarn::test {
namespace {

using Kind = Outcome::Kind;

// What ONNX's own runner grants any bf16 result.
constexpr double kLeastBf16Tolerance = 0x1p-6;

constexpr int kSecondsUntilHung = 60;

std::shared_ptr<Buffer> Borrow(const std::string& contents) {
  return Buffer::Borrow(contents.data(), std::ssize(contents));
}

absl::StatusOr<std::vector<Tensor>> ReadTensors(
    const std::map<int, std::string>& files) {
  std::vector<Tensor> tensors;
  for (const auto& [index, contents] : files) {
    const std::shared_ptr<Buffer> file = Borrow(contents);
    onnx::Tensor proto;
    TARN_RETURN_IF_ERROR(ParseOnnx(*file, proto));
    TARN_ASSIGN_OR_RETURN(const Tensor tensor,
                          OnnxTensorReader(file, "").Read(proto));
    TARN_ASSIGN_OR_RETURN(tensors.emplace_back(), tensor.Aligned());
  }
  return tensors;
}

bool ElementsAgree(const Tensor& actual, const Tensor& expected, int64_t i,
                   const NodeCase& test) {
  const int64_t width = SizeOf(expected.dtype());
  if (!IsFloat(expected.dtype())) {
    return std::memcmp(actual.data() + i * width, expected.data() + i * width,
                       width) == 0;
  }
  const double a = actual.DoubleAt(i);
  const double e = expected.DoubleAt(i);
  if (std::isnan(e)) return std::isnan(a);
  if (std::isinf(e)) return a == e;
  const double relative =
      std::max(test.relative_tolerance,
               expected.dtype() == DType::kBF16 ? kLeastBf16Tolerance : 0);
  return std::abs(a - e) <= test.absolute_tolerance + relative * std::abs(e);
}

absl::Status Compare(const Tensor& actual, const Tensor& expected,
                     const NodeCase& test) {
  if (actual.dtype() != expected.dtype() || actual.dims() != expected.dims()) {
    return Invalid("it is ", ToString(actual.dtype(), actual.dims()), ", not ",
                   ToString(expected.dtype(), expected.dims()));
  }
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (ElementsAgree(actual, expected, i, test)) continue;
    return Invalid("element ", i, " of ",
                   ToString(actual.dtype(), actual.dims()), " is ",
                   actual.DoubleAt(i), ", not ", expected.DoubleAt(i));
  }
  return absl::OkStatus();
}

absl::Status CheckAllocatesNothing(const std::shared_ptr<const Plan>& plan,
                                   absl::Span<const Tensor> inputs) {
  TARN_ASSIGN_OR_RETURN(Session session, Session::Create(plan));
  std::vector<Tensor> outputs;
  std::vector<TensorView> from;
  std::vector<TensorView> to;
  for (const Tensor& input : inputs) from.push_back(input.view());
  for (const Port& port : plan->outputs) {
    TARN_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          Tensor::Allocate(port.dtype, port.dims));
    to.push_back(outputs.back().view());
  }
  std::vector<Dims> shapes(to.size());
  const int64_t before = AllocationCount();
  TARN_RETURN_IF_ERROR(session.RunBounded(from, to, absl::MakeSpan(shapes)));
  const int64_t count = AllocationCount() - before;
  return count == 0 ? absl::OkStatus()
                    : Invalid("a run allocates ", count, " times");
}

absl::Status RunAndCompare(const std::shared_ptr<const Plan>& plan,
                           absl::Span<const Tensor> inputs,
                           const NodeCase& test) {
  TARN_RETURN_IF_ERROR(CheckAllocatesNothing(plan, inputs));
  TARN_ASSIGN_OR_RETURN(Session session, Session::Create(plan));
  TARN_ASSIGN_OR_RETURN(const auto actual, session.Run(inputs));
  TARN_RETURN_IF_ERROR(CheckEqualSizes(session));
  TARN_ASSIGN_OR_RETURN(const auto expected, ReadTensors(test.outputs));
  if (actual.size() != expected.size()) {
    return Invalid(actual.size(), " outputs, not ", expected.size());
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    TARN_RETURN_IF_ERROR(WithContext(Compare(actual[i], expected[i], test),
                                     absl::StrCat("output ", i)));
  }
  return absl::OkStatus();
}

Outcome Ended(Kind kind, const absl::Status& status) {
  return {kind, std::string(status.message())};
}

Bindings BindingsFor(const Graph& graph, absl::Span<const Tensor> inputs,
                     Told told) {
  Bindings bindings;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Var* input = graph.inputs()[i];
    if (told == Told::kValues) {
      bindings.values[input->name] = inputs[i];
      continue;
    }
    const Dims& dims = inputs[i].dims();
    bindings.shapes[input->name] = dims;
    for (size_t axis = 0; input->desc.shape && axis < dims.size(); ++axis) {
      if (!IsOpen((*input->desc.shape)[axis])) continue;
      // Only the outermost and the innermost often can be larger.
      bindings.max_dims[NameOfInputBound(graph, input, axis)] =
          dims[axis] * (axis == 0 || axis + 1 == dims.size() ? 2 : 1);
    }
  }
  return bindings;
}

Outcome RunHere(const NodeCase& test, const std::string& model_path,
                Told told) {
  std::ofstream(model_path, std::ios::binary) << test.model;
  const absl::StatusOr<Model> model = LoadModel(model_path);
  if (!model.ok()) return Ended(Kind::kRefused, model.status());

  const auto inputs = ReadTensors(test.inputs);
  if (!inputs.ok()) return Ended(Kind::kWrong, inputs.status());
  if (inputs->size() != model->graph().inputs().size()) {
    return {Kind::kWrong, "the model has another number of inputs"};
  }
  const auto plan =
      PlanWithRoom(*model, BindingsFor(model->graph(), *inputs, told), *inputs);
  if (!plan.ok()) return Ended(Kind::kRefused, plan.status());

  const absl::Status status = RunAndCompare(*plan, *inputs, test);
  return Ended(status.ok() ? Kind::kRight : Kind::kWrong, status);
}

bool IsPlainTensor(const onnx::ValueInfo& info) {
  return DTypeFromOnnx(info.type().tensor_type().elem_type()).ok();
}

bool Trains(const onnx::Node& node) {
  return absl::StrContains(node.domain(), "training");
}

}  // namespace

Outcome RunNodeCase(const NodeCase& test, const std::string& model_path,
                    Told told) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) return {Kind::kCrashed, "cannot start a process"};
  if (child == 0) {
    alarm(kSecondsUntilHung);
    const Outcome outcome = RunHere(test, model_path, told);
    const std::string report =
        static_cast<char>(outcome.kind) + outcome.message;
    _exit(write(ends[1], report.data(), report.size()) > 0 ? 0 : 1);
  }
  close(ends[1]);
  std::string report;
  char chunk[1024];
  for (ssize_t size = 0; (size = read(ends[0], chunk, sizeof(chunk))) > 0;) {
    report.append(chunk, size);
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return {Kind::kCrashed, strsignal(WTERMSIG(status))};
  if (report.empty()) return {Kind::kCrashed, "it exited early"};
  return {static_cast<Kind>(report.front()), report.substr(1)};
}

NodeCase Without(Hidden hidden, NodeCase test) {
  onnx::Model model;
  model.ParseFromString(test.model);
  for (onnx::ValueInfo& input : *model.mutable_graph()->mutable_input()) {
    auto& tensor = *input.mutable_type()->mutable_tensor_type();
    for (auto& dim : *tensor.mutable_shape()->mutable_dim()) dim.Clear();
    if (hidden == Hidden::kRanks) tensor.clear_shape();
    if (hidden == Hidden::kSizesOfFirst) break;
  }
  test.model = model.SerializeAsString();
  return test;
}

bool IsEligible(const std::string& name, const NodeCase& test) {
  onnx::Model model;
  // Counting a test that cannot be read counts it against Tarn.
  if (!ParseOnnx(*Borrow(test.model), model).ok()) return true;
  const onnx::Graph& graph = model.graph();
  return !absl::StrContains(name, "training") &&
         std::ranges::all_of(graph.input(), IsPlainTensor) &&
         std::ranges::all_of(graph.output(), IsPlainTensor) &&
         std::ranges::none_of(graph.node(), Trains);
}

}  // namespace tarn::test
