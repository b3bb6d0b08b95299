#include "engine/graph/verifier.h"

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph)
      : graph_(graph), defined_(graph.var_count()) {}

  absl::Status Run() {
    absl::flat_hash_set<absl::string_view> names;
    for (const Var* input : graph_.inputs()) {
      if (!names.insert(input->name).second) {
        return Invalid("two inputs are named ", Quote(input->name));
      }
      defined_[input->id] = true;
    }
    for (const Node& node : graph_.nodes()) {
      if (const absl::Status status = Check(node); !status.ok()) {
        return WithContext(status, Describe(node.origin));
      }
    }
    TARN_RETURN_IF_ERROR(CheckForStrayUses());
    return CheckOutputs();
  }

 private:
  // Every operand is listed as a use, so any further use is a stranger's.
  absl::Status CheckForStrayUses() const {
    int64_t surplus = 0;
    for (const Var& var : graph_.vars()) surplus += std::ssize(var.uses);
    for (const Node& node : graph_.nodes()) surplus -= std::ssize(node.inputs);
    if (surplus == 0) return absl::OkStatus();
    return Invalid("a node outside the graph reads one of its tensors");
  }

  absl::Status CheckOutputs() const {
    absl::flat_hash_map<absl::string_view, const Var*> by_name;
    for (const auto& [name, var] : graph_.outputs()) {
      if (!IsDefined(var) || !var->is_output()) {
        return Invalid("output ", Quote(name),
                       " is not defined; see the builder's status");
      }
      // Some files list an output twice, which is not ambiguous.
      if (by_name.try_emplace(name, var).first->second != var) {
        return Invalid("two outputs are named ", Quote(name));
      }
    }
    return absl::OkStatus();
  }

  bool IsDefined(const Var* var) const {
    const bool ours =
        var->id < graph_.var_count() && &graph_.vars()[var->id] == var;
    return ours && (defined_[var->id] || var->is_constant());
  }

  absl::Status Check(const Node& node) {
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const Var* input = node.inputs[i];
      if (!IsDefined(input)) {
        return Invalid("input ", i, " is used before it is defined");
      }
      const int index = node.use_indices[i];
      if (index >= std::ssize(input->uses) ||
          input->uses[index].node != &node || input->uses[index].operand != i) {
        return Invalid("input ", i, " does not list this use");
      }
    }
    TARN_ASSIGN_OR_RETURN(const Inferred inferred,
                          node.op.InferOutputAttrsFallible(node.InputDescs()));
    if (inferred.outputs.size() != node.outputs.size()) {
      return Invalid("it has ", node.outputs.size(), " outputs instead of ",
                     inferred.outputs.size());
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Var* output = node.outputs[i];
      if (output->producer != &node || defined_[output->id]) {
        return Invalid("output ", i, " has another producer");
      }
      defined_[output->id] = true;
      const TensorDesc& expected = inferred.outputs[i];
      TARN_RETURN_IF_ERROR(
          CheckDType("the output", output->desc, {expected.dtype}));
      if (expected.shape) {
        TARN_RETURN_IF_ERROR(
            CheckDims("the output", output->desc, *expected.shape));
      }
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  std::vector<bool> defined_;
};

}  // namespace

absl::Status Verify(const Graph& graph) { return Verifier(graph).Run(); }

}  // namespace tarn
