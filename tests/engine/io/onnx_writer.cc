#include "tests/engine/io/onnx_writer.h"

#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/str_split.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// In the order of DType.
constexpr int kOnnxTypes[] = {1, 11, 10, 16, 3, 5, 6, 7, 2, 4, 12, 13, 9};

std::vector<std::string> Words(const std::string& text) {
  std::vector<std::string> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  for (std::string& word : words) {
    if (word == "_") word.clear();
  }
  return words;
}

onnx::Attribute Named(const std::string& name) {
  onnx::Attribute attribute;
  attribute.set_name(name);
  return attribute;
}

}  // namespace

onnx::ValueInfo Input(const std::string& name, DimsView dims, int type) {
  onnx::ValueInfo info;
  info.set_name(name);
  onnx::Type::TensorType& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  onnx::Type::Shape& shape = *tensor.mutable_shape();
  for (const int64_t dim : dims) {
    if (IsOpen(dim)) {
      shape.add_dim()->set_dim_param("n");
    } else {
      shape.add_dim()->set_dim_value(dim);
    }
  }
  return info;
}

onnx::Tensor Initializer(const std::string& name, const Tensor& value) {
  onnx::Tensor tensor;
  tensor.set_name(name);
  tensor.set_data_type(kOnnxTypes[static_cast<int>(value.dtype())]);
  tensor.mutable_dims()->Add(value.dims().begin(), value.dims().end());
  tensor.set_raw_data(value.data(), value.bytes());
  return tensor;
}

onnx::Attribute IntAttribute(const std::string& name, int64_t value) {
  onnx::Attribute attribute = Named(name);
  attribute.set_i(value);
  return attribute;
}

onnx::Attribute IntsAttribute(const std::string& name, DimsView values) {
  onnx::Attribute attribute = Named(name);
  attribute.mutable_ints()->Add(values.begin(), values.end());
  return attribute;
}

onnx::Attribute FloatAttribute(const std::string& name, float value) {
  onnx::Attribute attribute = Named(name);
  attribute.set_f(value);
  return attribute;
}

onnx::Attribute FloatsAttribute(const std::string& name,
                                const std::vector<float>& values) {
  onnx::Attribute attribute = Named(name);
  attribute.mutable_floats()->Add(values.begin(), values.end());
  return attribute;
}

onnx::Attribute StringAttribute(const std::string& name,
                                const std::string& value) {
  onnx::Attribute attribute = Named(name);
  attribute.set_s(value);
  return attribute;
}

onnx::Attribute GraphAttribute(const std::string& name,
                               const onnx::Graph& value) {
  onnx::Attribute attribute = Named(name);
  *attribute.mutable_g() = value;
  return attribute;
}

onnx::Node NodeOf(const std::string& text,
                  const std::vector<onnx::Attribute>& attributes) {
  const std::pair<std::string, std::string> sides = absl::StrSplit(text, " = ");
  onnx::Node node;
  for (const std::string& output : Words(sides.first)) node.add_output(output);
  const std::vector<std::string> words = Words(sides.second);
  const std::vector<std::string> type = absl::StrSplit(words.front(), ':');
  node.set_op_type(type.back());
  if (type.size() > 1) node.set_domain(type.front());
  for (size_t i = 1; i < words.size(); ++i) node.add_input(words[i]);
  node.mutable_attribute()->Add(attributes.begin(), attributes.end());
  return node;
}

onnx::Graph GraphOf(const std::vector<onnx::ValueInfo>& inputs,
                    const std::vector<onnx::Node>& nodes,
                    const std::string& outputs,
                    const std::vector<onnx::Tensor>& initializers) {
  onnx::Graph graph;
  graph.mutable_input()->Add(inputs.begin(), inputs.end());
  graph.mutable_node()->Add(nodes.begin(), nodes.end());
  for (const std::string& name : Words(outputs)) {
    graph.add_output()->set_name(name);
  }
  graph.mutable_initializer()->Add(initializers.begin(), initializers.end());
  return graph;
}

onnx::Model ModelOf(const onnx::Graph& graph, int64_t opset) {
  onnx::Model model;
  model.set_ir_version(10);
  *model.mutable_graph() = graph;
  model.add_opset_import()->set_version(opset);
  return model;
}

void ImportDomain(const std::string& domain, onnx::Model& model) {
  onnx::Opset& opset = *model.add_opset_import();
  opset.set_domain(domain);
  opset.set_version(1);
}

std::string WriteFile(const std::string& name, const std::string& contents) {
  const auto path = std::filesystem::path(testing::TempDir()) / name;
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // An earlier model may still map it.
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

absl::StatusOr<Model> Load(const onnx::Model& model,
                           const LoadOptions& options) {
  return LoadModel(WriteFile("model.onnx", model.SerializeAsString()), options);
}

absl::StatusOr<std::vector<Tensor>> Evaluate(
    const absl::StatusOr<Model>& model, const std::vector<Tensor>& inputs) {
  TARN_RETURN_IF_ERROR(model.status());
  Bindings bindings;
  for (size_t i = 0; i < inputs.size(); ++i) {
    bindings.values[model->graph().inputs().at(i)->name] = inputs[i];
  }
  TARN_ASSIGN_OR_RETURN(auto plan, model->MakePlan(bindings));
  TARN_ASSIGN_OR_RETURN(Session session, Session::Create(std::move(plan)));
  return session.Run(inputs);
}

}  // namespace tarn::test
