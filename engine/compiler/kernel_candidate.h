// A fast way to run an operator. The planner asks each candidate of a node to
// Match it, given the layouts that the inputs already have, and takes the
// cheapest, counting the copies that bring inputs into the layouts it asks for.
// Once every layout is final the winner Prepares its Kernel.
//
// If all decline, the operator's ApplyOnPhysicalTensor runs on plain tensors,
// and the plan calls that kernel "plain".

#ifndef TARN_ENGINE_COMPILER_KERNEL_CANDIDATE_H_
#define TARN_ENGINE_COMPILER_KERNEL_CANDIDATE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "engine/base/target.h"
#include "engine/compiler/weight_cache.h"
#include "engine/graph/op.h"
#include "engine/runtime/kernel.h"
#include "engine/tensor/layout.h"
#include "engine/tensor/tensor.h"

namespace tarn {

struct BandForm;
struct Catalog;

struct Operand {
  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return ElementCount(dims); }
  int64_t bytes() const { return size() * SizeOf(dtype); }

  DType dtype = DType::kF32;
  Dims dims;
  // In Match, the layout that an input has now; plain for an output. In
  // Prepare, the layout that the kernel will be given.
  Dims strides;
  // The elements of a constant input, plain; else null.
  const Tensor* constant = nullptr;
  // In Prepare: it lies in the arena, so its address is fixed for a session and
  // kAlignment bytes past its end may be read.
  bool in_arena = false;

  // Empty for a static operand. Otherwise `dims` are its largest, and these are
  // the same but open where a size varies; see size_names.h.
  Dims open_dims = {};
  bool is_bounded() const { return !open_dims.empty(); }
  const Dims& exact_dims() const { return is_bounded() ? open_dims : dims; }
};

// A validated node, at least one of whose outputs has elements. It lasts only
// while planning does.
struct KernelQuery {
  Op op;
  const Target& target;
  const Catalog& catalog;  // For a kernel that is made of others.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  // Some sizes are known only in the run, or must be checked there.
  bool is_bounded = false;
  bool bounds_agree = true;  // See KernelCandidate::takes_any_bounds.
};

// The layout in which a kernel wants one operand.
struct OperandLayout {
  static constexpr int kNoAxis = -1;
  static constexpr int kEveryAxis = -2;

  static OperandLayout Plain(const Operand& operand);

  // Contiguous and evenly spaced rows along `axis` (see RowPitch), at any
  // pitch: Rows(x, 1) is channels-last. An input that is so already stays put.
  static OperandLayout Rows(const Operand& operand, int axis);

  // Whatever strides the input has, or comes to have.
  static OperandLayout Any(const Operand& operand) {
    return {.strides = operand.strides, .slice_axis = kEveryAxis};
  }

  // A constant that Prepare packs or reads. Run sees a null pointer for it.
  static OperandLayout Consumed(const Operand& operand) {
    return {.strides = operand.strides, .consumed = true};
  }

  Dims strides;  // An output's must be dense, unless it is a view.
  // The planner may yet make the operand a slice of a wider tensor, along this
  // innermost axis. That is how a Concat comes to copy nothing.
  int slice_axis = kNoAxis;
  bool consumed = false;
  // The kernel only copies its bytes, so a constant may stay where a file has
  // it.
  bool may_be_unaligned = false;
};

struct KernelMatch {
  // Asks for every operand in the plain layout, at no cost.
  static KernelMatch AllPlain(const KernelQuery& query);

  std::vector<OperandLayout> inputs;
  std::vector<OperandLayout> outputs;

  // Estimated cycles on one core. It only ranks candidates and copies.
  double cost = 0;

  // Inputs that output 0 may overwrite, element for element. The planner takes
  // one that has the output's layout and is needed no more.
  std::vector<int> in_place_inputs = {};

  // If set, nothing runs: output i is a view of input 0 that starts this many
  // elements in, with the strides of outputs[i].
  std::vector<int64_t> view_offsets = {};

  // If set, output 0 is the inputs side by side along this axis. The planner
  // has inputs produced in their places where it can; Run skips those.
  int concat_axis = OperandLayout::kNoAxis;
};

// The cycles that one pass over `bytes` takes, and that the planner expects of
// a change of layout: the yardsticks for a memory-bound kernel's cost.
constexpr double StreamCost(int64_t bytes) {
  return static_cast<double>(bytes) / 16;
}
constexpr double RelayoutCost(int64_t bytes) {
  return 100 + 3 * StreamCost(bytes);
}

// Why a candidate does not apply. `tarn inspect --plan` can show it.
template <class... Parts>
absl::Status Decline(const Parts&... reason) {
  return Unsupported(reason...);
}

struct KernelCandidate {
  absl::string_view name;

  // Pure and cheap: allocates no tensor, and packs nothing.
  absl::StatusOr<KernelMatch> (*match)(const KernelQuery& query);

  // Null for a candidate that always matches as a view.
  absl::StatusOr<std::unique_ptr<Kernel>> (*prepare)(const KernelQuery& query,
                                                     WeightCache& weights);

  // How it computes a few rows of an image at a time, if it can. To the engine
  // this is opaque; see ops/band/band_kernel.h.
  const BandForm* band_form = nullptr;

  // Whether it is asked about a bounded query. One that runs the operator's own
  // hook always is. Every bounded operand must be dense, and so must a view.
  bool takes_bounded = false;
  // Whether it is asked even if the operands' bounds do not fit together, as a
  // mask's and a cache's may not. It must then go by the sizes of each run.
  bool takes_any_bounds = false;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_KERNEL_CANDIDATE_H_
