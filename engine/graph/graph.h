// The graph IR: nodes, which apply operators, joined by vars, which carry what
// is known of each tensor.
//
// Invariants, which Verify checks: nodes are in an order in which they can run;
// a var is a graph input, a constant, or an output of exactly one node; its
// `uses` list the operands that read it; its descriptor agrees with inference.
//
// GraphBuilder adds to a graph. The few edits here keep the invariants, in
// constant time per operand, so passes stay linear in the graph's size.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_GRAPH_H_
#define TARN_ENGINE_GRAPH_GRAPH_H_

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/limits.h"
#include "engine/graph/op.h"
#include "engine/tensor/tensor_desc.h"

namespace tarn {

class SizeNames;
struct Node;

struct Use {
  Node* node;
  int operand;
};

struct Var {
  bool is_constant() const { return producer == nullptr && desc.value; }

  // Whether one operand alone reads it, so that a fusion may swallow it.
  bool has_one_use() const { return uses.size() == 1 && !is_output(); }
  bool is_used() const { return !uses.empty() || is_output(); }
  bool is_output() const { return !output_indices.empty(); }

  int id = 0;        // Below Graph::var_count(); for side tables.
  std::string name;  // As in the model file; may be empty.
  TensorDesc desc;
  Node* producer = nullptr;
  std::vector<Use> uses;            // In no particular order.
  std::vector<int> output_indices;  // Which of the graph's outputs it is.
};

// The node of the model file that a node came from.
struct Origin {
  std::string name;
  std::string op_type;
};

// `node "/features/pool3" (MaxPool)`.
std::string Describe(const Origin& origin);

struct Node {
  std::vector<TensorDesc> InputDescs() const;

  Op op;
  Origin origin;
  Vars inputs;
  Vars outputs;
  bool validated = false;

  // Bookkeeping: the node's place in the graph, and in each input's `uses`.
  std::list<Node>::iterator position = {};
  std::vector<int> use_indices = {};
};

// The parameters of the node that makes `var`, if it is a T.
template <Operator T>
const T* ProducedBy(const Var* var) {
  return var->producer == nullptr ? nullptr : var->producer->op.As<T>();
}

// See Inferred::appends_along.
std::optional<int> AppendedAxis(const Node& node);

struct GraphOutput {
  std::string name;
  Var* var;
};

class Graph {
 public:
  Graph() = default;
  explicit Graph(const Limits& limits) : limits_(limits) {}
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  const std::list<Node>& nodes() const { return nodes_; }
  const Vars& inputs() const { return inputs_; }
  const std::vector<GraphOutput>& outputs() const { return outputs_; }
  const std::deque<Var>& vars() const { return vars_; }
  int var_count() const { return static_cast<int>(vars_.size()); }

  // The names of open dimensions; see NamedDim.
  const std::vector<std::string>& dim_names() const { return dim_names_; }

  // They hold for this graph, and for all that is made of it.
  const Limits& limits() const { return limits_; }

  // From now on, each new open dimension gets a code; see size_names.h.
  void NameOpenSizes();
  bool names_open_sizes() const { return size_names_ != nullptr; }

  // Makes all that read `from` read `to`, which must be defined before them.
  void ReplaceUses(Var* from, Var* to);

  // Removes `node` if nothing uses it, then whatever only it needed.
  void RemoveIfDead(Node* node);

  // The same for every node, and drops the elements of unused constants.
  void RemoveDeadCode();

 private:
  friend class GraphBuilder;

  Var* NewVar(TensorDesc desc);
  Node* Insert(std::list<Node>::const_iterator before, Node node);

  Limits limits_;
  std::list<Node> nodes_;
  std::deque<Var> vars_;  // Never shrinks, so pointers stay valid.
  Vars inputs_;
  std::vector<GraphOutput> outputs_;
  std::vector<std::string> dim_names_;
  std::shared_ptr<SizeNames> size_names_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_GRAPH_H_
