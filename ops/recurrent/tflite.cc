// The layers compute in f32, however their operands are quantized, and keep
// their states in f32 too.

#include "ops/recurrent/tflite.h"

#include <vector>

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshaped.h"
#include "ops/movement/shape.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/tflite.h"
#include "ops/recurrent/recurrent.h"

namespace tarn {
namespace {

// Where an LSTM's operands start. Each has its gates in the order below.
enum LstmInput : uint8_t {
  kLstmWeights = 1,
  kLstmRecurrence = 5,
  kLstmPeepholes = 9,  // The candidate has none.
  kLstmBiases = 12,
  kLstmProjection = 16,
  kLstmStates = 18,  // The hidden state, then the cell.
  kLstmLayerNorms = 20,
};
enum LstmGate : uint8_t {
  kInputGate,
  kForgetGate,
  kCandidateGate,
  kOutputGate
};

absl::StatusOr<GateFunction> GateFunctionOf(tflite::Activation activation) {
  using Kind = GateFunction::Kind;
  if (activation == tflite::Activation::TANH) return GateFunction{Kind::kTanh};
  if (activation == tflite::Activation::RELU) return GateFunction{Kind::kRelu};
  if (activation == tflite::Activation::NONE) {
    return GateFunction{Kind::kAffine, 1, 0};
  }
  if (activation == tflite::Activation::RELU6) {
    return GateFunction{Kind::kClamp, 0, 6};
  }
  if (activation == tflite::Activation::RELU_N1_TO_1) {
    return GateFunction{Kind::kClamp, -1, 1};
  }
  return Unsupported("the activation ", static_cast<int>(activation),
                     " is not supported");
}

// Each operand has the rows of all gates, one gate after another.
struct LayerOperands {
  Var* weights;
  Var* recurrence;
  Var* bias;
  Var* peepholes = nullptr;
};

// A variable tensor as [1, batch, units]. A batch that may differ from the
// file's, which LiteRT would refuse, then starts from zero in every run.
class LayerState {
 public:
  LayerState(TfliteNode& node, int input, Var* from_input)
      : node_(node), variable_(node.State(input)), from_input_(from_input) {}

  bool exists() const { return variable_ != nullptr; }

  Var* Initial() const {
    GraphBuilder& builder = node_.builder();
    Formula state =
        Formula(builder, variable_).Then(Regroup{.sizes = {1, -1, units()}});
    if (!is_open()) return state;
    return Formula(builder,
                   builder.Apply(Gather{1}, {state, Rows(batch(), rows())})) *
           Fits();
  }

  void Keep(Var* last) const {
    GraphBuilder& builder = node_.builder();
    if (is_open()) {
      last = builder.Apply(Gather{1}, {last, Rows(rows(), batch())});
      last = Formula(builder, last) * Fits();
    }
    node_.KeepState(variable_, Reshaped(builder, last, *variable_->desc.shape));
  }

 private:
  bool is_open() const { return IsOpen((*from_input_->desc.shape)[1]); }
  int64_t units() const {
    const Dims& dims = *variable_->desc.shape;
    return dims.empty() ? 1 : std::max<int64_t>(dims.back(), 1);
  }
  Var* rows() const {
    return node_.builder().Ints(
        {ElementCount(*variable_->desc.shape) / units()});
  }
  Var* batch() const {
    return node_.builder().Apply(Shape{1, 2}, {from_input_});
  }
  // 1 if the batch is the file's, else 0.
  Var* Fits() const {
    return Formula(node_.builder(), batch())
        .With(Elemwise::Mode::kEqual, rows())
        .To(DType::kF32);
  }
  // `count` indices, all below `limit`.
  Var* Rows(Var* count, Var* limit) const {
    GraphBuilder& builder = node_.builder();
    Var* all =
        builder.Apply(Range{}, {builder.Ints({0}), count, builder.Ints({1})});
    return Formula(builder, all).With(Elemwise::Mode::kMod, limit);
  }

  TfliteNode& node_;
  Var* variable_;
  Var* from_input_;
};

absl::StatusOr<Vars> RunLayer(TfliteNode& node, Recurrent op,
                              const LayerOperands& operands, bool time_major) {
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 3, 3));
  GraphBuilder& builder = node.builder();
  const Dims swap = {1, 0, 2};
  const Regroup one_direction = {.last = 0, .sizes = {1}};
  Vars inputs = {builder.Apply(MatMul{.transpose_b = true},
                               {node.input(0, time_major ? Dims{} : swap),
                                operands.weights}),
                 Formula(builder, operands.recurrence)
                     .Then(Transpose{})
                     .Then(one_direction),
                 builder.Apply(one_direction, {operands.bias})};
  const bool is_lstm = op.mode == Recurrent::Mode::kLstm;
  std::vector<LayerState> kept = {
      {node, is_lstm ? int{kLstmStates} : 4, inputs[0]}};
  if (is_lstm) kept.emplace_back(node, kLstmStates + 1, inputs[0]);
  TARN_RETURN_IF_ERROR(builder.status());
  op.has_hidden = kept[0].exists();
  op.has_cell = is_lstm && kept[1].exists();
  for (const LayerState& state : kept) {
    if (state.exists()) inputs.push_back(state.Initial());
  }
  if (op.has_peepholes) {
    inputs.push_back(builder.Apply(one_direction, {operands.peepholes}));
  }
  TARN_ASSIGN_OR_RETURN(const Vars results, builder.ApplyAll(op, inputs));
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i].exists()) kept[i].Keep(results[1 + i]);
  }
  const Formula states = Formula(builder, results[0]).Then(Regroup{1, 3});
  return Vars{time_major ? states : states.Then(Transpose{swap})};
}

absl::StatusOr<Vars> ImportRnn(TfliteNode& node) {
  const auto& options = node.options<tflite::SequenceRNNOptions>();
  TARN_ASSIGN_OR_RETURN(const GateFunction function,
                        GateFunctionOf(options.activation()));
  const auto weights = [&](int i) {
    return TfliteProduct{.node = node, .weights = i}.Weights();
  };
  return RunLayer(
      node, {.mode = Recurrent::Mode::kRnn, .functions = {function}},
      {weights(1), weights(2), node.input(3)}, options.time_major());
}

absl::Status CheckIsPlainLstm(const TfliteNode& node) {
  if (node.HasInput(kLstmProjection) ||
      node.HasInput(kLstmLayerNorms + int{kForgetGate}) ||
      node.options<tflite::UnidirectionalSequenceLSTMOptions>()
          .diagonal_recurrent_tensors()) {
    return Unsupported(
        "a projection, layer norms and diagonal weights are not supported");
  }
  return absl::OkStatus();
}

absl::StatusOr<LayerOperands> GateOperands(TfliteNode& node, int gate,
                                           bool has_peephole) {
  const int peephole = kLstmPeepholes + std::min(gate, 2);
  for (const int i : {kLstmWeights + gate, kLstmRecurrence + gate,
                      kLstmBiases + gate, has_peephole ? peephole : 0}) {
    if (!node.HasInput(i)) return Invalid("input ", i, " is left out");
  }
  const auto product = [&](int weights) {
    return TfliteProduct{node, 0, weights, kLstmBiases + gate};
  };
  TARN_ASSIGN_OR_RETURN(Var * bias, product(kLstmWeights + gate).Bias());
  return LayerOperands{product(kLstmWeights + gate).Weights(),
                       product(kLstmRecurrence + gate).Weights(), bias,
                       has_peephole ? product(peephole).Weights() : nullptr};
}

absl::StatusOr<Vars> ImportLstm(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(CheckIsPlainLstm(node));
  const auto& options =
      node.options<tflite::UnidirectionalSequenceLSTMOptions>();
  TARN_ASSIGN_OR_RETURN(const GateFunction function,
                        GateFunctionOf(options.activation()));
  Recurrent op = {
      .functions = {{GateFunction::Kind::kSigmoid}, function, function},
      .has_peepholes = node.HasInput(kLstmPeepholes + int{kForgetGate})};
  if (options.cell_clip() > 0) op.cell_clip = options.cell_clip();

  GraphBuilder& builder = node.builder();
  constexpr Var* LayerOperands::* kKinds[] = {
      &LayerOperands::weights, &LayerOperands::recurrence, &LayerOperands::bias,
      &LayerOperands::peepholes};
  Vars parts[std::size(kKinds)];
  for (const int gate :
       {kInputGate, kOutputGate, kForgetGate, kCandidateGate}) {
    // A coupled input gate is 1 - sigmoid(forget), which is sigmoid(-forget).
    const bool is_coupled = gate == kInputGate && !node.HasInput(kLstmWeights);
    TARN_ASSIGN_OR_RETURN(
        const LayerOperands own,
        GateOperands(node, is_coupled ? kForgetGate : gate,
                     op.has_peepholes && gate != kCandidateGate));
    for (size_t k = 0; k < std::size(kKinds); ++k) {
      if (own.*kKinds[k] == nullptr) continue;
      const Formula part(builder, own.*kKinds[k]);
      parts[k].push_back(is_coupled ? part.Then(Elemwise::Mode::kNeg) : part);
    }
  }
  LayerOperands all = {};
  for (size_t k = 0; k < std::size(kKinds); ++k) {
    if (!parts[k].empty()) all.*kKinds[k] = builder.Apply(Concat{}, parts[k]);
  }
  return RunLayer(node, op, all, options.time_major());
}

constexpr TfliteMapping kRecurrentMappings[] = {
    {.name = "UNIDIRECTIONAL_SEQUENCE_LSTM",
     .min_inputs = 1,
     .max_inputs = 24,
     .import = ImportLstm,
     .limits = "no projection or layer norms"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 4, 5, ImportRnn},
};

}  // namespace

absl::Span<const TfliteMapping> RecurrentTfliteMappings() {
  return kRecurrentMappings;
}

}  // namespace tarn
