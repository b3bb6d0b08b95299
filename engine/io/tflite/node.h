// One operator of a .tflite file, as its mapping sees it. A mapping reads the
// options and the inputs, builds Tarn's operators, and returns a var for each
// output: its stored elements, or real numbers that are then quantized. A
// complex output takes two.
//
// Every input has a known rank, but dimensions may be open. Tensors are in the
// file's order of axes until the mapping asks for another; see values.h.

#ifndef TARN_ENGINE_IO_TFLITE_NODE_H_
#define TARN_ENGINE_IO_TFLITE_NODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/io/tflite/values.h"
#include "engine/io/tflite/variables.h"

namespace tarn {

class TfliteNode;

struct TfliteMapping {
  static constexpr int kMany = INT32_MAX;

  enum class Complex : uint8_t {
    kRefused,
    kPartByPart,  // It only moves elements, so it serves each part in turn.
    kWhole,
  };

  absl::string_view name;  // A builtin's in capitals, or else a custom code.
  int min_inputs;
  int max_inputs;
  absl::StatusOr<Vars> (*import)(TfliteNode& node);
  Complex complex = Complex::kRefused;
  absl::string_view limits = {};  // For the manual.
};

class TfliteNode {
 public:
  // An input that is left out is null. So is `variables`, where none can be
  // kept.
  TfliteNode(const tflite::Operator& op, absl::string_view custom_options,
             std::vector<TfliteValue*> inputs,
             std::vector<TfliteValue*> outputs, TfliteValues& values,
             TfliteVariables* variables)
      : op_(op),
        custom_options_(custom_options),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        values_(values),
        variables_(variables) {}

  // Runs the mapping, and defines the outputs.
  absl::Status Import(const TfliteMapping& mapping);

  GraphBuilder& builder() const { return values_.builder(); }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool HasInput(int i) const { return i < input_count() && inputs_[i]; }
  const TfliteType& input_type(int i) const { return inputs_[i]->type; }
  const TfliteType& output_type(int i = 0) const { return outputs_[i]->type; }

  // In the file's order, whichever was asked for.
  Dims shape(int i) const;
  int64_t rank(int i) const { return std::ssize(shape(i)); }
  absl::Status CheckRank(int i, int64_t least, int64_t most) const;

  // From now on, input() and stored() have the channels first, and so have the
  // outputs of this rank. Inputs of a lower one are made to broadcast.
  void PutChannelsFirst(int64_t rank);
  // The same if an input of the highest rank was made so, which lets a
  // convolution fuse with what follows it.
  void FollowInputOrder();
  // Where an axis of the file's order, which may count from the end, now is.
  absl::StatusOr<int64_t> Axis(int64_t axis, int64_t rank) const;

  Var* input(int i) { return values_.Real(*inputs_[i], OrderFor(i)); }
  Var* stored(int i);
  // The real numbers, by a permutation of the file's order.
  Var* input(int i, DimsView perm) { return values_.Real(*inputs_[i], perm); }
  // Null if the input is not complex.
  Var* imaginary(int i) const { return inputs_[i]->imaginary; }
  // The real numbers of `var`, which holds input i's stored elements
  // rearranged. The input must not have several scales.
  Var* Converted(int i, Var* var) { return values_.ToReal(var, input_type(i)); }
  // The stored elements in the file's order.
  Var* list(int i) { return values_.Stored(*inputs_[i]); }
  // The same as i64, for sizes or indices.
  Var* ints(int i) { return values_.AsI64(*inputs_[i]); }
  // The same where the mapping needs them on loading. `role` names them.
  absl::StatusOr<Dims> KnownInts(int i, absl::string_view role) const;
  absl::StatusOr<int64_t> KnownInt(int i, absl::string_view role) const;

  // If input i is a variable tensor: its real numbers as the last run kept
  // them, and zeros at first. Otherwise null.
  Var* State(int i);
  void KeepState(Var* state, Var* value) { variables_->Keep(state, value); }

  // A table of defaults if the operator has none.
  template <class Options>
  const Options& options() const {
    // An offset to the table, its empty vtable, and the table.
    alignas(4) static constexpr uint8_t kDefaults[] = {8, 0, 0, 0, 4, 0,
                                                       4, 0, 4, 0, 0, 0};
    const bool has_them = op_.builtin_options() != nullptr &&
                          op_.builtin_options_type() ==
                              tflite::BuiltinOptionsTraits<Options>::enum_value;
    return has_them ? *static_cast<const Options*>(op_.builtin_options())
                    : *flatbuffers::GetRoot<Options>(kDefaults);
  }

  // Custom options that are a C struct, which starts with so many ints.
  absl::StatusOr<Dims> CustomInts(int count) const;
  // One entry of custom options that are a FlexBuffers map.
  absl::StatusOr<double> CustomNumber(
      const char* key, std::optional<double> fallback = std::nullopt) const;

 private:
  DimsView OrderFor(int i) const;
  absl::Status CheckOperands(const TfliteMapping& mapping) const;
  absl::StatusOr<Vars> Build(const TfliteMapping& mapping);

  const tflite::Operator& op_;
  absl::string_view custom_options_;
  std::vector<TfliteValue*> inputs_;
  std::vector<TfliteValue*> outputs_;
  TfliteValues& values_;
  TfliteVariables* variables_;
  Dims order_;  // Empty for the file's.
  bool moves_imaginary_parts_ = false;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_NODE_H_
