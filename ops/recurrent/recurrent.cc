#include "ops/recurrent/recurrent.h"

#include <algorithm>
#include <utility>

#include "engine/base/denormals.h"
#include "engine/base/status.h"
#include "ops/simd/recurrent/cells.h"

namespace tarn {
namespace {

using Mode = Recurrent::Mode;
using simd::kMaxStateRows;

constexpr const char* kModeNames[] = {"rnn", "gru", "lstm"};
constexpr const char* kDirectionNames[] = {"forward", "reverse", "both"};

constexpr GateFunction kUsualFunctions[] = {{GateFunction::Kind::kSigmoid},
                                            {GateFunction::Kind::kTanh},
                                            {GateFunction::Kind::kTanh}};

// The place of each optional input, or kAbsent.
struct InputPlaces {
  static constexpr int kAbsent = -1;

  explicit InputPlaces(const Recurrent& op)
      : lengths(Next(op.has_lengths)),
        hidden(Next(op.has_hidden)),
        cell(Next(op.has_cell)),
        peepholes(Next(op.has_peepholes)) {}

  int Next(bool present) { return present ? count++ : kAbsent; }

  int count = 3;
  int lengths;
  int hidden;
  int cell;
  int peepholes;
};

int64_t DimOf(const TensorDesc& desc, int axis) {
  return desc.shape ? (*desc.shape)[axis] : kOpenDim;
}

absl::Status CheckParameters(const Recurrent& op) {
  const int expected = op.direction_count() * op.functions_per_direction();
  if (!op.functions.empty() && std::ssize(op.functions) != expected) {
    return Invalid("it takes ", expected, " activations, not ",
                   op.functions.size());
  }
  for (const GateFunction& function : op.functions) {
    if (function.kind <= GateFunction::Kind::kClamp) continue;
    return Invalid("an activation is unknown");
  }
  if (!(op.clip > 0)) return Invalid("clip must be positive, not ", op.clip);
  if (!(op.cell_clip > 0)) {
    return Invalid("cell_clip must be positive, not ", op.cell_clip);
  }
  if (op.mode != Mode::kLstm && (op.has_cell || op.has_peepholes)) {
    return Invalid("only an LSTM has a cell state and peepholes");
  }
  return absl::OkStatus();
}

// A few sequences on their way through the layer, in one direction. The outputs
// for the last states hold the current ones.
class Sweep {
 public:
  Sweep(const Recurrent& op, const RunArgs& args, int64_t direction,
        int64_t first, int worker)
      : op_(op),
        args_(args),
        places_(op),
        steps_(args.inputs[0].dims[0]),
        batch_(args.inputs[0].dims[1]),
        size_(args.inputs[1].dims[1]),
        width_(args.inputs[1].dims[2]),
        direction_(direction),
        first_(first),
        rows_(std::min(kMaxStateRows, batch_ - first)),
        state_offset_((direction * batch_ + first) * size_),
        hidden_(args.outputs[1].as<float>() + state_offset_),
        sums_(args.WorkerScratch<float>(worker)) {}

  void Run() const {
    Initialize(places_.hidden, hidden_);
    if (op_.mode == Mode::kLstm) Initialize(places_.cell, cell());
    for (int64_t step = 0; step < steps_; ++step) {
      SumStates(step);
      for (int64_t row = 0; row < rows_; ++row) {
        if (step >= Length(row)) {
          std::fill_n(Output(step, row), size_, 0);
          continue;
        }
        Advance(step, row);
        std::copy_n(hidden_ + row * size_, size_, Output(Time(step, row), row));
      }
    }
  }

 private:
  const float* Input(int place) const {
    return args_.inputs[place].as<float>();
  }
  float* cell() const { return args_.outputs[2].as<float>() + state_offset_; }

  float* Output(int64_t time, int64_t row) const {
    return args_.outputs[0].as<float>() +
           time * op_.direction_count() * batch_ * size_ + state_offset_ +
           row * size_;
  }

  int64_t Length(int64_t row) const {
    if (!op_.has_lengths) return steps_;
    return args_.inputs[places_.lengths].as<int32_t>()[first_ + row];
  }

  int64_t Time(int64_t step, int64_t row) const {
    const bool reverse =
        direction_ == 1 || op_.direction == Recurrent::Direction::kReverse;
    return reverse ? Length(row) - 1 - step : step;
  }

  void Initialize(int place, float* state) const {
    if (place == InputPlaces::kAbsent) {
      std::fill_n(state, rows_ * size_, 0);
    } else {
      std::copy_n(Input(place) + state_offset_, rows_ * size_, state);
    }
  }

  simd::CellStep CellStep(int64_t step, int64_t row) const {
    const GateFunction* functions =
        op_.functions.empty()
            ? &kUsualFunctions[op_.mode == Mode::kRnn ? 1 : 0]
            : &op_.functions[direction_ * op_.functions_per_direction()];
    const int64_t position = Time(step, row) * batch_ + first_ + row;
    return {size_,
            functions,
            op_.clip,
            Input(0) + (position * op_.direction_count() + direction_) * width_,
            sums_ + row * width_,
            hidden_ + row * size_};
  }

  void SumGates(const float* states, int64_t first_gate, int64_t gates) const {
    const int64_t column = first_gate * size_;
    simd::Multiply({.rows = rows_,
                    .depth = size_,
                    .columns = gates * size_,
                    .states = states,
                    .weights = Input(1) + direction_ * size_ * width_ + column,
                    .bias = Input(2) + direction_ * width_ + column,
                    .sums = sums_ + column,
                    .pitch = width_});
  }

  void SumStates(int64_t step) const {
    if (op_.mode != Mode::kGru || op_.reset_after) {
      SumGates(hidden_, 0, op_.gate_count());
      return;
    }
    SumGates(hidden_, 0, 2);
    float* reset_states = sums_ + kMaxStateRows * width_;
    for (int64_t row = 0; row < rows_; ++row) {
      float* reset_state = reset_states + row * size_;
      if (step < Length(row)) {
        simd::ResetGruState(CellStep(step, row), reset_state);
      } else {
        std::fill_n(reset_state, size_, 0);
      }
    }
    SumGates(reset_states, 2, 1);
  }

  void Advance(int64_t step, int64_t row) const {
    switch (op_.mode) {
      case Mode::kRnn:
        return simd::StepRnn(CellStep(step, row));
      case Mode::kGru:
        return simd::StepGru(CellStep(step, row), op_.reset_after);
      case Mode::kLstm:
        return simd::StepLstm(CellStep(step, row), cell() + row * size_,
                              op_.has_peepholes ? Input(places_.peepholes) +
                                                      direction_ * 3 * size_
                                                : nullptr,
                              op_.coupled_gates, op_.cell_clip);
    }
  }

  const Recurrent& op_;
  const RunArgs& args_;
  InputPlaces places_;
  int64_t steps_;
  int64_t batch_;
  int64_t size_;   // H
  int64_t width_;  // G * H
  int64_t direction_;
  int64_t first_;
  int64_t rows_;
  int64_t state_offset_;
  float* hidden_;
  float* sums_;
};

}  // namespace

void Recurrent::Fields(FieldVisitor& visit) {
  visit("mode", mode, kModeNames);
  visit("direction", direction, kDirectionNames);

  // A visitor knows lists of numbers, not of structs.
  Dims kinds;
  std::vector<float> alphas;
  std::vector<float> betas;
  for (const GateFunction& function : functions) {
    kinds.push_back(static_cast<int64_t>(function.kind));
    alphas.push_back(function.alpha);
    betas.push_back(function.beta);
  }
  visit("functions", kinds);
  visit("alphas", alphas);
  visit("betas", betas);
  alphas.resize(kinds.size());
  betas.resize(kinds.size());
  functions.clear();
  for (size_t i = 0; i < kinds.size(); ++i) {
    const uint64_t kind = std::min<uint64_t>(kinds[i], UINT8_MAX);
    functions.push_back(
        {static_cast<GateFunction::Kind>(kind), alphas[i], betas[i]});
  }

  visit("clip", clip);
  visit("reset_after", reset_after);
  visit("coupled_gates", coupled_gates);
  visit("has_lengths", has_lengths);
  visit("has_hidden", has_hidden);
  visit("has_cell", has_cell);
  visit("has_peepholes", has_peepholes);
  visit("cell_clip", cell_clip);
}

absl::StatusOr<Inferred> Recurrent::InferOutputAttrsFallible(
    Descs inputs) const {
  const InputPlaces places(*this);
  TARN_RETURN_IF_ERROR(CheckParameters(*this));
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, places.count));
  TARN_RETURN_IF_ERROR(CheckRank("the input", inputs[0], 3, 3));
  TARN_RETURN_IF_ERROR(CheckRank("the recurrent weights", inputs[1], 3, 3));

  const int64_t steps = DimOf(inputs[0], 0);
  const int64_t batch = DimOf(inputs[0], 1);
  const int64_t size = DimOf(inputs[1], 1);
  const int64_t directions = direction_count();
  const auto sizes = [size](int64_t count) {
    return IsOpen(size) ? kOpenDim : count * size;
  };
  const Dims state = {directions, batch, size};
  const struct {
    int place;
    absl::string_view role;
    Dims dims;
    DType dtype = DType::kF32;
  } expectations[] = {
      {1, "the recurrent weights", {directions, size, sizes(gate_count())}},
      {0, "the gates' input", {steps, batch, sizes(directions * gate_count())}},
      {2, "the bias", {directions, sizes(gate_count())}},
      {places.lengths, "the lengths", {batch}, DType::kI32},
      {places.hidden, "the initial hidden state", state},
      {places.cell, "the initial cell state", state},
      {places.peepholes, "the peepholes", {directions, sizes(3)}},
  };
  for (const auto& [place, role, dims, dtype] : expectations) {
    if (place == InputPlaces::kAbsent) continue;
    TARN_RETURN_IF_ERROR(CheckDType(role, inputs[place], {dtype}));
    TARN_RETURN_IF_ERROR(CheckDims(role, inputs[place], dims));
  }

  DescList outputs = {{DType::kF32, Dims{steps, directions, batch, size}},
                      {DType::kF32, state}};
  if (mode == Mode::kLstm) outputs.push_back({DType::kF32, state});
  Inferred inferred = Inferred::From(inputs, std::move(outputs));
  if (inferred.validated) {
    // The gates' sums, and a GRU's reset state.
    inferred.scratch_size.per_worker =
        kMaxStateRows * sizes(gate_count() + 1) * SizeOf(DType::kF32);
    inferred.flops = 2 * static_cast<double>(ElementCount(*inputs[0].shape)) *
                     static_cast<double>(size);
  }
  return inferred;
}

absl::Status Recurrent::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const int64_t steps = args.inputs[0].dims[0];
  const int64_t batch = args.inputs[0].dims[1];
  for (int64_t i = 0; has_lengths && i < batch; ++i) {
    const int32_t length =
        args.inputs[InputPlaces(*this).lengths].as<int32_t>()[i];
    if (length >= 0 && length <= steps) continue;
    return Invalid("sequence ", i, " has length ", length, ", but there are ",
                   steps, " steps");
  }
  const ScopedFlushDenormals flush;
  const int64_t blocks = CeilDiv(batch, kMaxStateRows);
  args.threads.ParallelFor(
      direction_count() * blocks, [&](int64_t task, int worker) {
        Sweep(*this, args, task / blocks, task % blocks * kMaxStateRows, worker)
            .Run();
      });
  return absl::OkStatus();
}

}  // namespace tarn
