// Fuzzes ONNX files. Most changes of bytes end in the parser, so most mutations
// here change the parsed message, and so reach the operators.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/graph/printer.h"
#include "engine/io/onnx/importer.h"
#include "ops/builtin_onnx.h"
#include "proto/onnx.pb.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/libfuzzer.h"

namespace tarn::test {
namespace {

// AttributeProto.AttributeType.
constexpr int kGraph = 5;
constexpr int kFloats = 6;
constexpr int kInts = 7;

// The attributes that each operator has been seen with, by name and text.
using Vocabulary = std::map<std::string, std::vector<onnx::Attribute>>;

void Learn(const onnx::Node& node, Vocabulary& vocabulary) {
  constexpr size_t kMaxAttributes = 48;
  std::vector<onnx::Attribute>& known = vocabulary[node.op_type()];
  for (const onnx::Attribute& attribute : node.attribute()) {
    const auto is_alike = [&](const onnx::Attribute& other) {
      return other.name() == attribute.name() && other.s() == attribute.s();
    };
    if (known.size() < kMaxAttributes &&
        std::none_of(known.begin(), known.end(), is_alike)) {
      known.push_back(attribute);
    }
  }
}

DType TypeOf(const onnx::Tensor& tensor) {
  return DTypeFromOnnx(tensor.data_type()).value_or(DType::kU8);
}

void Refit(onnx::Tensor& tensor) {
  if (!tensor.has_raw_data()) return;
  FitElements(TypeOf(tensor), tensor.dims(), *tensor.mutable_raw_data());
}

onnx::Type::TensorType& TypeOf(onnx::ValueInfo& value) {
  return *value.mutable_type()->mutable_tensor_type();
}

// Open dimensions count as 1.
Dims ShapeOf(const onnx::ValueInfo& value) {
  Dims dims;
  for (const auto& dim : value.type().tensor_type().shape().dim()) {
    dims.push_back(dim.has_dim_value() ? dim.dim_value() : 1);
  }
  return dims;
}

void SetShape(DimsView dims, onnx::ValueInfo& value) {
  onnx::Type::Shape& shape = *TypeOf(value).mutable_shape();
  shape.Clear();
  for (const int64_t size : dims) shape.add_dim()->set_dim_value(size);
}

class Mutator {
 public:
  Mutator(onnx::Model& model, Dice& dice)
      : model_(model), graph_(*model.mutable_graph()), dice_(dice) {}

  void Mutate() {
    (this->*dice_.OneOf({&Mutator::ChangeNode, &Mutator::ChangeAttribute,
                         &Mutator::ChangeAttribute, &Mutator::BorrowAttribute,
                         &Mutator::ChangeInput, &Mutator::ChangeConstant,
                         &Mutator::ChangeConstant, &Mutator::ChangeAllShapes,
                         &Mutator::ChangeAllShapes,
                         &Mutator::ChangeStructure}))();
  }

 private:
  int AnyType() { return dice_.Below(18); }

  std::string AnyTensorName() {
    const onnx::ValueInfo* input = dice_.AnyOf(*graph_.mutable_input());
    if (input != nullptr && dice_.OneIn(2)) return input->name();
    const onnx::Tensor* constant = dice_.AnyOf(*graph_.mutable_initializer());
    if (constant != nullptr && dice_.OneIn(2)) return constant->name();
    const onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    return node == nullptr || node->output().empty() ? "" : node->output(0);
  }

  void ChangeNode() {
    static const auto& mappings = *new std::vector(BuiltinOnnxMappings());
    onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    if (node == nullptr) return;
    std::string* input = dice_.AnyOf(*node->mutable_input());
    switch (input == nullptr ? 0 : dice_.Below(7)) {
      case 0:
        return node->add_input(AnyTensorName());
      case 1:
        *input = dice_.OneIn(3) ? "" : AnyTensorName();
        return;
      case 2:
        return dice_.Rearrange(*node->mutable_input());
      case 3:
        return dice_.Rearrange(*node->mutable_output());
      case 4:
        node->add_output(absl::StrCat("extra", dice_.Below(100)));
        return graph_.add_output()->set_name(*node->output().rbegin());
      case 5:
        return dice_.Rearrange(*node->mutable_attribute());
      default:
        const OnnxMapping& mapping = *dice_.AnyOf(mappings);
        node->set_op_type(std::string(mapping.op_type));
        node->set_domain(std::string(mapping.domain));
        if (dice_.OneIn(2)) node->clear_attribute();
        if (mapping.domain.empty()) return;
        model_.add_opset_import()->set_domain(node->domain());
    }
  }

  void ChangeAttribute() {
    onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    if (node == nullptr) return;
    onnx::Attribute* attribute = dice_.AnyOf(*node->mutable_attribute());
    if (attribute == nullptr) return BorrowAttribute();
    if (attribute->has_t()) {
      ChangeTensor(*attribute->mutable_t());
    } else if (attribute->has_g()) {
      Mutator(model_, *attribute->mutable_g(), dice_).Mutate();
    } else if (attribute->has_s()) {
      MutateBytes(*attribute->mutable_s());
    } else if (attribute->has_f()) {
      attribute->set_f(dice_.RealFor(attribute->f()));
    } else if (attribute->type() == kFloats) {
      dice_.ChangeReals(*attribute->mutable_floats());
    } else if (attribute->type() == kInts) {
      dice_.ChangeIntegers(*attribute->mutable_ints());
    } else if (attribute->has_i()) {
      attribute->set_i(dice_.IntegerFor(attribute->i()));
    } else {
      dice_.Rearrange(*attribute->mutable_strings());
    }
  }

  void BorrowAttribute() {
    static auto& vocabulary = *new Vocabulary;
    onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    if (node == nullptr) return;
    Learn(*node, vocabulary);
    const onnx::Attribute* borrowed = dice_.AnyOf(vocabulary[node->op_type()]);
    if (borrowed == nullptr) return;
    for (onnx::Attribute& attribute : *node->mutable_attribute()) {
      if (attribute.name() != borrowed->name()) continue;
      attribute = *borrowed;
      return;
    }
    *node->add_attribute() = *borrowed;
  }

  void ChangeInput() {
    onnx::ValueInfo* input = dice_.AnyOf(*graph_.mutable_input());
    if (input == nullptr) return;
    onnx::Type::TensorType& type = TypeOf(*input);
    auto* dim = dice_.AnyOf(*type.mutable_shape()->mutable_dim());
    switch (dice_.Below(dim == nullptr ? 4 : 6)) {
      case 0:
        return type.set_elem_type(AnyType());
      case 1:
        return type.clear_shape();
      case 2:
        return MakeConstant(*input);
      case 3:
        return SetShape(
            ShapeChange(dice_, ShapeOf(*input)).Changed(ShapeOf(*input)),
            *input);
      case 4:
        return dim->set_dim_value(dice_.IntegerFor(dim->dim_value()));
      default:
        dim->Clear();
        if (dice_.OneIn(2)) dim->set_dim_param(dice_.OneOf({"m", "n"}));
    }
  }

  void MakeConstant(onnx::ValueInfo& input) {
    onnx::Tensor& tensor = *graph_.add_initializer();
    tensor.set_name(input.name());
    tensor.set_data_type(TypeOf(input).elem_type());
    for (const int64_t size : ShapeOf(input)) tensor.add_dims(size);
    tensor.set_raw_data(dice_.Elements(TypeOf(tensor), 16));
    Refit(tensor);
  }

  void ChangeTensor(onnx::Tensor& tensor) {
    if (dice_.OneIn(4)) {
      ShapeChange(dice_, tensor.dims()).ApplyTo(*tensor.mutable_dims());
    } else if (!tensor.int64_data().empty()) {
      dice_.ChangeIntegers(*tensor.mutable_int64_data());
    } else if (!tensor.float_data().empty()) {
      dice_.ChangeReals(*tensor.mutable_float_data());
    } else if (dice_.OneIn(4)) {
      if (dice_.OneIn(2)) tensor.set_data_type(AnyType());
      tensor.set_raw_data(dice_.Elements(TypeOf(tensor), 16));
    } else {
      dice_.ChangeOneElement(TypeOf(tensor), *tensor.mutable_raw_data());
    }
    Refit(tensor);
  }

  void ChangeConstant() {
    onnx::Tensor* constant = dice_.AnyOf(*graph_.mutable_initializer());
    if (constant == nullptr) return ChangeInput();
    ChangeTensor(*constant);
  }

  void ChangeAllShapes() {
    const onnx::ValueInfo* example = dice_.AnyOf(*graph_.mutable_input());
    if (example == nullptr) return;
    const ShapeChange change(dice_, ShapeOf(*example));
    for (onnx::ValueInfo& input : *graph_.mutable_input()) {
      SetShape(change.Changed(ShapeOf(input)), input);
    }
    for (onnx::Tensor& constant : *graph_.mutable_initializer()) {
      change.ApplyTo(*constant.mutable_dims());
      Refit(constant);
    }
  }

  void ChangeAllTypes() {
    if (graph_.input().empty()) return;
    const int from = TypeOf(*graph_.mutable_input(0)).elem_type();
    const int to = AnyType();
    for (onnx::ValueInfo& input : *graph_.mutable_input()) {
      if (TypeOf(input).elem_type() == from) TypeOf(input).set_elem_type(to);
    }
    for (onnx::Tensor& constant : *graph_.mutable_initializer()) {
      if (constant.data_type() == from) constant.set_data_type(to);
      Refit(constant);
    }
  }

  void ChangeStructure() {
    switch (dice_.Below(10)) {
      case 0:
        return dice_.Rearrange(*graph_.mutable_node());
      case 1:
        return dice_.Rearrange(*graph_.mutable_input());
      case 2:
        return dice_.Rearrange(*graph_.mutable_output());
      case 3:
        return graph_.add_output()->set_name(AnyTensorName());
      case 4:
        return WrapInFunction();
      case 5:
        return ChangeAllTypes();
      case 6:
      case 7:
        return WrapInBranchOrLoop();
      default:
        for (onnx::Opset& opset : *model_.mutable_opset_import()) {
          opset.set_version(dice_.Below(27));
        }
    }
  }

  std::string NewScalarInput(DType dtype) {
    onnx::ValueInfo& input = *model_.mutable_graph()->add_input();
    input.set_name(absl::StrCat("steer", model_.graph().input_size()));
    TypeOf(input).set_elem_type(dtype == DType::kBool ? 9 : 7);
    SetShape({}, input);
    return input.name();
  }

  void WrapInBranchOrLoop() {
    onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    if (node == nullptr || node->input().empty()) return;
    const bool loops = dice_.OneIn(2);
    onnx::Graph body;
    onnx::Node& inner = *body.add_node() = *node;
    node->Clear();
    node->set_op_type(loops ? "Loop" : "If");
    *node->mutable_output() = inner.output();
    if (loops) {
      // The first result takes the first operand's place, and the rest stack.
      node->add_input(NewScalarInput(DType::kI64));
      for (const char* name : {"trip", "goes_on", "carried"})
        body.add_input()->set_name(name);
      body.add_output()->set_name("goes_on");
    }
    node->add_input(NewScalarInput(DType::kBool));
    if (loops)
      node->add_input(std::exchange(*inner.mutable_input(0), "carried"));
    for (std::string& name : *inner.mutable_output())
      body.add_output()->set_name(name += "_inner");
    for (const char* name : {loops ? "body" : "then_branch", "else_branch"}) {
      onnx::Attribute& attribute = *node->add_attribute();
      attribute.set_name(name);
      attribute.set_type(kGraph);
      *attribute.mutable_g() = body;
      if (loops) break;
    }
  }

  // The node tests have no function of their own.
  void WrapInFunction() {
    onnx::Node* node = dice_.AnyOf(*graph_.mutable_node());
    if (node == nullptr) return;
    onnx::Function& function = *model_.add_functions();
    function.set_name(absl::StrCat("F", dice_.Below(4)));
    function.set_domain("local");
    *function.mutable_opset_import() = model_.opset_import();
    *function.mutable_input() = node->input();
    *function.mutable_output() = node->output();
    onnx::Node& body = *function.add_node() = *node;
    for (onnx::Attribute& attribute : *body.mutable_attribute()) {
      attribute.set_ref_attr_name(attribute.name());
    }
    node->set_op_type(function.name());
    node->set_domain(function.domain());
  }

  Mutator(onnx::Model& model, onnx::Graph& graph, Dice& dice)
      : model_(model), graph_(graph), dice_(dice) {}

  onnx::Model& model_;
  onnx::Graph& graph_;
  Dice& dice_;
};

// Feeds the first output of `graph` to the first input of `next`.
void Append(onnx::Graph next, const std::string& prefix, onnx::Graph& graph) {
  if (graph.output().empty() || next.input().empty()) return;
  const std::string joint = next.input(0).name();
  const auto rename = [&](std::string& name) {
    if (name.empty()) return;
    name = name == joint ? graph.output(0).name() : prefix + name;
  };
  next.mutable_input()->DeleteSubrange(0, 1);
  for (onnx::Node& node : *next.mutable_node()) {
    for (std::string& name : *node.mutable_input()) rename(name);
    for (std::string& name : *node.mutable_output()) rename(name);
  }
  for (auto& input : *next.mutable_input()) rename(*input.mutable_name());
  for (auto& output : *next.mutable_output()) rename(*output.mutable_name());
  for (auto& value : *next.mutable_initializer()) rename(*value.mutable_name());
  graph.mutable_output()->DeleteSubrange(0, 1);
  graph.MergeFrom(next);
}

// As `tarn inspect` does with a model that cannot run.
void ImportForShow(const uint8_t* data, size_t size) {
  const absl::StatusOr<ImportedOnnx> imported = ImportOnnx(
      Buffer::Borrow(data, static_cast<int64_t>(size)), BuiltinOnnxMappings(),
      {.limits = kFuzzLimits, .lenient = true});
  if (imported.ok()) ToString(imported->graph);
}

bool Parse(const uint8_t* data, size_t size, onnx::Model& model) {
  return model.ParseFromArray(data, static_cast<int>(size));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ExerciseModel({data, size});
  if (size % 8 == 0) ImportForShow(data, size);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  Dice dice(seed);
  onnx::Model model;
  if (dice.OneIn(10) || !Parse(data, size, model)) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  do {
    Mutator(model, dice).Mutate();
  } while (dice.OneIn(3));
  return Deliver(model.SerializeAsString(), data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first,
                                            size_t first_size,
                                            const uint8_t* second,
                                            size_t second_size, uint8_t* data,
                                            size_t max_size, unsigned seed) {
  onnx::Model model;
  onnx::Model next;
  // libFuzzer would make every other mutant this way.
  if (!Dice(seed).OneIn(8) || !Parse(first, first_size, model) ||
      !Parse(second, second_size, next)) {
    return 0;
  }
  Append(next.graph(), absl::StrCat(seed % 100), *model.mutable_graph());
  return Deliver(model.SerializeAsString(), data, max_size);
}

}  // namespace tarn::test
