// Fuzzes .tflite files. Most mutations change one field and keep the flatbuffer
// sound, so that they get past its verifier.

#include <algorithm>
#include <iterator>

#include "engine/io/tflite/file.h"
#include "engine/io/tflite/lists.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/libfuzzer.h"
#include "tests/tflite/writer.h"

namespace tarn::test {
namespace {

template <class T>
void ChangeNumbers(std::vector<T>& list, Dice& dice) {
  if (list.empty() || dice.OneIn(6)) {
    list.insert(list.begin() + dice.Below(std::ssize(list) + 1), dice.Below(3));
  } else if (dice.OneIn(6)) {
    list.erase(list.begin() + dice.Below(std::ssize(list)));
  } else if constexpr (std::is_floating_point_v<T>) {
    T& entry = *dice.AnyOf(list);
    entry = dice.RealFor(entry);
  } else {
    T& entry = *dice.AnyOf(list);
    entry = static_cast<T>(dice.IntegerFor(entry));
  }
}

void ChangeBytes(std::vector<uint8_t>& data, Dice& dice) {
  std::string bytes(data.begin(), data.end());
  if (dice.OneIn(3)) {
    MutateBytes(bytes);
  } else {
    dice.ChangeOneElement(dice.OneOf({DType::kI32, DType::kI32, dice.Type()}),
                          bytes);
  }
  data.assign(bytes.begin(), bytes.end());
}

// Every tensor changes alike, and a buffer grows to fit.
void ChangeShapes(tflite::ModelT& model, tflite::SubGraphT& subgraph,
                  const tflite::TensorT& example, Dice& dice) {
  const ShapeChange change(dice,
                           Dims(example.shape.begin(), example.shape.end()));
  for (const auto& tensor : subgraph.tensors) {
    const Dims dims =
        change.Changed({tensor->shape.begin(), tensor->shape.end()});
    tensor->shape.assign(dims.begin(), dims.end());
    if (tensor->buffer == 0 || tensor->buffer >= model.buffers.size()) continue;
    std::vector<uint8_t>& data = model.buffers[tensor->buffer]->data;
    std::string bytes(data.begin(), data.end());
    FitElements(DType::kI64, dims, bytes);
    data.assign(bytes.begin(), bytes.end());
  }
}

void ChangeTensor(tflite::TensorT& tensor, Dice& dice) {
  if (tensor.quantization == nullptr) {
    tensor.quantization = std::make_unique<tflite::QuantizationParametersT>();
  }
  switch (dice.Below(8)) {
    case 0:
      return ChangeNumbers(tensor.shape, dice);
    case 1:
      tensor.shape_signature = tensor.shape;
      if (int32_t* size = dice.AnyOf(tensor.shape_signature)) *size = -1;
      return;
    case 2:
      tensor.type = static_cast<tflite::TensorType>(dice.Below(20));
      return;
    case 3:
      return ChangeNumbers(tensor.quantization->scale, dice);
    case 4:
      return ChangeNumbers(tensor.quantization->zero_point, dice);
    case 5:
      tensor.quantization->quantized_dimension = dice.Below(5);
      tensor.quantization->scale.resize(
          std::clamp(tensor.shape.empty() ? 1 : *dice.AnyOf(tensor.shape), 0,
                     64),
          0.5F);
      return;
    case 6:
      tensor.buffer = dice.Below(4);
      return;
    default:
      tensor.is_variable = !tensor.is_variable;
  }
}

void ChangeOperator(tflite::ModelT& model, tflite::OperatorT& op, Dice& dice) {
  if (!op.custom_options.empty() && dice.OneIn(2)) {
    ChangeBytes(op.custom_options, dice);
  } else if (dice.OneIn(3) && op.opcode_index < model.operator_codes.size()) {
    *model.operator_codes[op.opcode_index] = {
        .builtin_code = static_cast<tflite::BuiltinOperator>(dice.Below(162))};
  } else {
    ChangeNumbers(dice.OneIn(4) ? op.outputs : op.inputs, dice);
  }
}

void Mutate(tflite::ModelT& model, Dice& dice) {
  if (model.subgraphs.empty()) return;
  tflite::SubGraphT& subgraph = **dice.AnyOf(model.subgraphs);
  if (subgraph.tensors.empty() || subgraph.operators.empty()) return;
  tflite::TensorT& tensor = **dice.AnyOf(subgraph.tensors);
  switch (dice.Below(8)) {
    case 0:
    case 1:
      return ChangeShapes(model, subgraph, tensor, dice);
    case 2:
    case 3:
      return ChangeOperator(model, **dice.AnyOf(subgraph.operators), dice);
    case 4:
      if (auto* buffer = dice.AnyOf(model.buffers))
        ChangeBytes((*buffer)->data, dice);
      return;
    case 5:
      return ChangeNumbers(dice.OneIn(2) ? subgraph.inputs : subgraph.outputs,
                           dice);
    default:
      return ChangeTensor(tensor, dice);
  }
}

bool HasAlignedZeroPoints(const tflite::Model& model) {
  for (const tflite::SubGraph* subgraph : tflite::Each(model.subgraphs())) {
    for (const tflite::Tensor* tensor : tflite::Each(subgraph->tensors())) {
      const auto* stated = tensor->quantization();
      if (stated != nullptr && stated->zero_point() != nullptr &&
          reinterpret_cast<uintptr_t>(stated->zero_point()->Data()) % 8 != 0) {
        return false;
      }
    }
  }
  return true;
}

// A union may state a type and lack its table, which packing would follow.
bool CanBeRepacked(const std::string& bytes) {
  const auto file = TfliteFile::Open(
      Buffer::Borrow(bytes.data(), std::ssize(bytes)), kFuzzLimits);
  if (!file.ok() || !HasAlignedZeroPoints(*tflite::GetModel(bytes.data()))) {
    return false;
  }
  const auto is_whole = [](auto type, const void* table) {
    return static_cast<int>(type) == 0 || table != nullptr;
  };
  const std::unique_ptr<tflite::ModelT> model = UnpackTflite(bytes);
  for (const auto& subgraph : model->subgraphs) {
    for (const auto& op : subgraph->operators) {
      if (!is_whole(op->builtin_options.type, op->builtin_options.value) ||
          !is_whole(op->builtin_options_2.type, op->builtin_options_2.value)) {
        return false;
      }
    }
    for (const auto& tensor : subgraph->tensors) {
      if (tensor->sparsity != nullptr) return false;
    }
  }
  return true;
}

size_t MutateFile(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Dice dice(seed);
  std::string bytes(reinterpret_cast<const char*>(data), size);
  if (dice.OneIn(3) || !CanBeRepacked(bytes)) {
    // Options and sparse formats are reached in place.
    dice.ChangeOneElement(dice.OneOf({DType::kI32, DType::kI8}), bytes);
    if (dice.OneIn(4)) MutateBytes(bytes);
    return Deliver(bytes, data, max_size);
  }
  const std::unique_ptr<tflite::ModelT> model = UnpackTflite(bytes);
  Mutate(*model, dice);
  return Deliver(PackTflite(*model), data, max_size);
}

}  // namespace
}  // namespace tarn::test

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  return tarn::test::MutateFile(data, size, max_size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tarn::test::ExerciseModel({data, size});
  return 0;
}
