// A Plan is a model with everything decided: a list of steps, each a prepared
// kernel and the places of its operands. It is immutable, knows no graph, and
// may be shared between threads. A Session runs it.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_RUNTIME_PLAN_H_
#define TARN_ENGINE_RUNTIME_PLAN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/target.h"
#include "engine/runtime/kernel.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// An input or output of a plan. Its layout is plain.
struct Port {
  std::string name;
  DType dtype = DType::kF32;
  Dims dims;
  // Set for an input whose value decided a shape. Run accepts no other.
  std::optional<Tensor> bound_value = std::nullopt;
};

// Where an operand lives.
struct Placement {
  enum class Region : uint8_t { kArena, kInput, kOutput, kConstant };

  Region region = Region::kArena;
  int index = 0;       // Which input, output or constant.
  int64_t offset = 0;  // Bytes into the region.
  DType dtype = DType::kF32;
  Dims dims;
  Dims strides;
};

// The usual reason in Step::declined.
inline constexpr char kEstimatedSlower[] = "it is estimated to be slower";

struct Step {
  std::string op;      // "Convolution"
  std::string kernel;  // "winograd_4x4"
  std::string node;    // The name that the model gave the node.
  std::string where;   // How an error names the node.
  // "Convolution{strides=[2,2]}": the operator as it is after fusion.
  std::string op_with_parameters;
  std::vector<std::string> stages;  // The kernels within a chain.
  std::vector<Placement> inputs;
  std::vector<Placement> outputs;
  int64_t flops = 0;  // Of the direct method, whatever the kernel does.
  int64_t bytes = 0;  // The operands' sizes together.
  // "kernel: reason" for each candidate that was passed over.
  std::vector<std::string> declined;
  std::unique_ptr<const Kernel> code;
};

struct Plan {
  // The arena holds the tensors between steps, then the kernels' scratch.
  int64_t ScratchBytes(int threads) const;
  int64_t ArenaBytes(int threads) const {
    return tensor_bytes + ScratchBytes(threads);
  }

  Isa isa = HostIsa();  // The only one that can run it.
  DotProduct dot = DotProduct::kNone;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Step> steps;
  std::vector<Tensor> constants;

  int64_t tensor_bytes = 0;
  // The most that is alive at one step: the floor for `tensor_bytes`.
  int64_t live_bytes = 0;
  // Constants and packed weights. The model's other plans share them.
  int64_t weight_bytes = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_RUNTIME_PLAN_H_
