// The lenient half of the importer. Where inference has to give up, it goes on
// with the types and shapes that the main graph declares.

#ifndef TARN_ENGINE_IO_ONNX_STAND_INS_H_
#define TARN_ENGINE_IO_ONNX_STAND_INS_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "engine/graph/builder.h"
#include "engine/io/onnx/values.h"
#include "engine/io/stand_in.h"
#include "proto/onnx.pb.h"

namespace tarn {

class OnnxStandIns {
 public:
  // `scope` is that of `proto`, the main graph, which `builder` turns into
  // `graph`.
  OnnxStandIns(const onnx::Graph& proto, const Graph& graph,
               GraphBuilder& builder, OnnxValues& values, OnnxScope& scope);

  // From now on, an output whose type is not declared gets a likely one, so
  // that the attributes of later nodes can still be checked.
  void GuessTypes() { guesses_types_ = true; }

  // Whether an input's type rests on a guess, in which case the outputs' do.
  // Call it for each node in turn.
  bool InheritGuess(const onnx::Node& node);

  // Defines an input of any type. `shape`, if given, closes the declared one,
  // and with it the dimensions of the same names in later declarations.
  absl::StatusOr<const OnnxValue*> DefineInput(const onnx::ValueInfo& input,
                                               const Dims* shape);

  // Defines the outputs of `node` as those of a StandIn.
  absl::Status Replace(const onnx::Node& node, std::string reason);

  // Fills what stand-ins left open in the shapes of an imported node's outputs.
  void CompleteShapes(const onnx::Node& node);

  // Whether a stand-in may be the cause that `node` lacks an input's rank.
  bool HideRankFrom(const onnx::Node& node) const;

  // Like OnnxValues::Lookup, but also gives a tensor of a foreign type.
  absl::StatusOr<OnnxValue*> Lookup(absl::string_view name);

 private:
  DeclaredTensor Declared(const onnx::Type& type) const;
  DeclaredTensor Declared(absl::string_view name) const;
  absl::StatusOr<Vars> Operands(const onnx::Node& node);
  OnnxValue* AddValue(Var* var, const DeclaredTensor& declared);

  const Graph& graph_;
  GraphBuilder& builder_;
  OnnxValues& values_;
  OnnxScope& scope_;
  absl::flat_hash_map<absl::string_view, const onnx::Type*> types_;
  absl::flat_hash_map<absl::string_view, int64_t> closed_dims_;
  absl::flat_hash_set<absl::string_view> guessed_;
  bool guesses_types_ = false;
  bool replaced_any_ = false;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_STAND_INS_H_
