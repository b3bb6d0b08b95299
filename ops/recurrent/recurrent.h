// The sequential part of an RNN, GRU or LSTM layer. What the input adds to the
// gates waits for no earlier step, so that is a MatMul in front.
//
// With T steps, B sequences, D directions, H units and G gates, in f32:
//
//   from_input  [T, B, D * G * H]
//   weights     [D, H, G * H]      Multiply the hidden state.
//   bias        [D, G * H]         Is added to that product.
//   lengths     [B], i32           Optional, like the rest; see the flags.
//   hidden      [D, B, H]          The states before the first step, else 0.
//   cell        [D, B, H]
//   peepholes   [D, 3 * H]
//
// It gives every hidden state, [T, D, B, H], which is 0 past a sequence's
// length; the last hidden state; and, for an LSTM, the last cell state.

#ifndef TARN_OPS_RECURRENT_RECURRENT_H_
#define TARN_OPS_RECURRENT_RECURRENT_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "engine/graph/op.h"
#include "ops/activation/gate_function.h"

namespace tarn {

struct Recurrent {
  static constexpr absl::string_view kName = "Recurrent";

  enum class Mode : uint8_t {
    kRnn,   // One gate.
    kGru,   // Update, reset, new.
    kLstm,  // Input, output, forget, candidate.
  };
  enum class Direction : uint8_t { kForward, kReverse, kBoth };

  void Fields(FieldVisitor& visit);
  bool operator==(const Recurrent&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int direction_count() const { return direction == Direction::kBoth ? 2 : 1; }
  int gate_count() const {
    return mode == Mode::kRnn ? 1 : mode == Mode::kGru ? 3 : 4;
  }
  int functions_per_direction() const { return static_cast<int>(mode) + 1; }

  Mode mode = Mode::kLstm;
  Direction direction = Direction::kForward;

  // For each direction in turn: that of the gates (an RNN has none), that of
  // the new value, and that of an LSTM's output. If empty: sigmoid, tanh, tanh.
  std::vector<GateFunction> functions = {};

  // Bounds the sum of each gate.
  float clip = std::numeric_limits<float>::infinity();

  // A GRU resets after the product, as PyTorch's does, rather than before.
  bool reset_after = false;
  // An LSTM's forget gate is 1 less its input gate.
  bool coupled_gates = false;

  bool has_lengths = false;
  bool has_hidden = false;
  bool has_cell = false;
  bool has_peepholes = false;
  // Bounds an LSTM's cell state.
  float cell_clip = std::numeric_limits<float>::infinity();
};

}  // namespace tarn

#endif  // TARN_OPS_RECURRENT_RECURRENT_H_
