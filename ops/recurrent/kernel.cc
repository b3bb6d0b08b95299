#include "ops/recurrent/kernel.h"

#include <memory>
#include <utility>
#include <vector>

namespace tarn {
namespace {

absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
  KernelMatch match;
  for (const Operand& input : query.inputs) {
    match.inputs.push_back(OperandLayout::Plain(input));
  }
  for (const Operand& output : query.outputs) {
    match.outputs.push_back(OperandLayout::Plain(output));
  }
  // Each step reads all of the weights.
  match.cost = static_cast<double>(query.inputs[0].dims[0]) *
               StreamCost(query.inputs[1].bytes());
  return match;
}

class SweepKernel final : public Kernel {
 public:
  SweepKernel(Op op, ScratchSize scratch)
      : op_(std::move(op)), scratch_(scratch) {}

  ScratchSize scratch_size() const override { return scratch_; }

  absl::Status Run(const RunArgs& args) const override {
    return op_.ApplyOnPhysicalTensor(args);
  }

 private:
  Op op_;
  ScratchSize scratch_;
};

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& /*weights*/) {
  std::vector<TensorDesc> inputs;
  inputs.reserve(query.inputs.size());
  for (const Operand& input : query.inputs) {
    inputs.push_back({input.dtype, input.dims});
  }
  TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                        query.op.InferOutputAttrsFallible(inputs));
  return std::make_unique<SweepKernel>(query.op, inferred.scratch_size);
}

}  // namespace

const KernelCandidate kRecurrentSweep = {"recurrent_sweep", Match, Prepare};

}  // namespace tarn
