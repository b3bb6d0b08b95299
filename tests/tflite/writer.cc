#include "tests/tflite/writer.h"

namespace tarn::test {
namespace {

template <class T>
T& Append(std::vector<std::unique_ptr<T>>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

template <class T>
int32_t LastIndex(const std::vector<T>& list) {
  return static_cast<int32_t>(list.size()) - 1;
}

}  // namespace

std::unique_ptr<tflite::ModelT> UnpackTflite(const std::string& file) {
  return tflite::UnPackModel(file.data());
}

std::string PackTflite(const tflite::ModelT& model) {
  flatbuffers::FlatBufferBuilder builder;
  tflite::FinishModelBuffer(builder, tflite::Model::Pack(builder, &model));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()),
          builder.GetSize()};
}

TfliteWriter::TfliteWriter() {
  model_.version = 3;
  Append(model_.buffers);
  StartSubgraph();
}

void TfliteWriter::StartSubgraph() { Append(model_.subgraphs); }

int32_t TfliteWriter::Inner(const std::string& name) {
  Append(subgraph().tensors).name = name;
  return LastIndex(subgraph().tensors);
}

int32_t TfliteWriter::Input(const std::string& name, const Indices& shape) {
  const int32_t index = subgraph().inputs.emplace_back(Inner(name));
  subgraph().tensors[index]->shape = shape;
  return index;
}

int32_t TfliteWriter::Output(const std::string& name) {
  return subgraph().outputs.emplace_back(Inner(name));
}

int32_t TfliteWriter::Constant(const Tensor& value) {
  Append(model_.buffers)
      .data.assign(value.data<uint8_t>(),
                   value.data<uint8_t>() + value.bytes());
  tflite::TensorT& tensor = Append(subgraph().tensors);
  tensor.shape.assign(value.dims().begin(), value.dims().end());
  tensor.buffer = LastIndex(model_.buffers);
  if (value.dtype() == DType::kI32) tensor.type = tflite::TensorType::INT32;
  return LastIndex(subgraph().tensors);
}

tflite::OperatorT& TfliteWriter::Add(tflite::BuiltinOperator code,
                                     const Indices& inputs,
                                     const Indices& outputs) {
  Append(model_.operator_codes).builtin_code = code;
  tflite::OperatorT& op = Append(subgraph().operators);
  op.opcode_index = LastIndex(model_.operator_codes);
  op.inputs = inputs;
  op.outputs = outputs;
  return op;
}

void TfliteWriter::AddCustom(const std::string& code, const Indices& inputs,
                             const Indices& outputs) {
  Add(tflite::BuiltinOperator::CUSTOM, inputs, outputs);
  model_.operator_codes.back()->custom_code = code;
}

}  // namespace tarn::test
