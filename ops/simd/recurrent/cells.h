// One time step of a recurrent layer: the product of the state and the weights,
// then the cell, which turns the gates' sums into the next state.

#ifndef TARN_OPS_SIMD_RECURRENT_CELLS_H_
#define TARN_OPS_SIMD_RECURRENT_CELLS_H_

#include <cstdint>

#include "ops/activation/gate_function.h"

namespace tarn::simd {

// So many sequences share one pass over the weights.
inline constexpr int64_t kMaxStateRows = 4;

// sums = bias + states * weights. The weights are read where they lie.
struct StateProduct {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  const float* states;  // [rows][depth]
  const float* weights;
  const float* bias;
  float* sums;
  int64_t pitch;  // Of the weights and of the sums.
};
void Multiply(const StateProduct& product);

// One sequence. `from_input` and `from_state` hold `size` sums for each gate.
struct CellStep {
  int64_t size;
  const GateFunction* functions;
  float clip;
  const float* from_input;
  const float* from_state;
  float* hidden;
};

void StepRnn(const CellStep& step);

// The hidden state times the reset gate, for a GRU that resets first.
void ResetGruState(const CellStep& step, float* reset_state);
void StepGru(const CellStep& step, bool reset_after);

// `peepholes` may be null.
void StepLstm(const CellStep& step, float* cell, const float* peepholes,
              bool coupled_gates, float cell_clip);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_RECURRENT_CELLS_H_
