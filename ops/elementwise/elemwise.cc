#include "ops/elementwise/elemwise.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "ops/elementwise/block_function.h"
#include "ops/elementwise/modes.h"
#include "ops/elementwise/walk.h"

namespace tarn {
namespace {

using Kind = Activation::Kind;
using Mode = Elemwise::Mode;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr std::pair<Mode, Kind> kActivations[] = {
    {Mode::kClamp, Kind::kClamp},
    {Mode::kLeakyRelu, Kind::kLeakyRelu},
    {Mode::kHardSigmoid, Kind::kHardSigmoid},
    {Mode::kHardSwish, Kind::kHardSwish},
    {Mode::kSigmoid, Kind::kSigmoid},
    {Mode::kSilu, Kind::kSilu},
    {Mode::kGelu, Kind::kGelu},
    {Mode::kGeluTanh, Kind::kGeluTanh},
    {Mode::kTanh, Kind::kTanh},
};
constexpr Activation kReluClamp = {Kind::kClamp, 0, kInfinity};

absl::Status CheckDomain(const ModeTraits& traits, const TensorDesc& input) {
  const auto require = [&](bool holds, absl::string_view types) {
    return holds ? absl::OkStatus()
                 : Invalid(traits.name, " takes ", types, ", not ",
                           ToString(input));
  };
  switch (traits.domain) {
    case ModeTraits::Domain::kFloats:
      return require(IsFloat(input.dtype), "floats");
    case ModeTraits::Domain::kIntegers:
      return require(IsInteger(input.dtype), "integers");
    case ModeTraits::Domain::kNumbers:
      return require(input.dtype != DType::kBool, "numbers");
    case ModeTraits::Domain::kBits:
      return require(!IsFloat(input.dtype), "integers or bools");
    case ModeTraits::Domain::kAll:
      break;
  }
  return absl::OkStatus();
}

// Whether `list` is known to differ from the constant `other` in every entry.
// Exporters look for -1 among a shape's entries, and no dimension is negative.
bool DiffersEverywhere(const TensorDesc& list, const TensorDesc& other) {
  if (!list.partial_value || !other.value ||
      (other.shape != list.shape && other.value->size() != 1)) {
    return false;
  }
  // A constant may lie unaligned in its file, so it is read through a copy.
  const Dims numbers = *other.value->ToInts();
  for (int64_t i = 0; i < list.partial_value->size(); ++i) {
    const int64_t entry = list.partial_value->data<int64_t>()[i];
    const int64_t number = numbers[i % std::ssize(numbers)];
    if (IsOpen(entry) ? entry == kOpenDim || number >= 0 : entry == number) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Elemwise::Fields(FieldVisitor& visit) {
  visit("mode", mode, ModeNames());
  visit("alpha", alpha);
  visit("beta", beta);
  visit("activation", activation.kind, Activation::kKindNames);
  visit("activation_alpha", activation.alpha);
  visit("activation_beta", activation.beta);
}

absl::StatusOr<Inferred> Elemwise::InferOutputAttrsFallible(
    Descs inputs) const {
  const ModeTraits& traits = TraitsOf(mode);
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, traits.arity));
  if (std::isnan(alpha) || std::isnan(beta) || std::isnan(activation.alpha) ||
      std::isnan(activation.beta)) {
    return Invalid("a parameter of ", traits.name, " is NaN");
  }
  Descs values = inputs;
  if (mode == Mode::kWhere) {
    TARN_RETURN_IF_ERROR(
        CheckDType("the condition", inputs[0], {DType::kBool}));
    values.remove_prefix(1);
  }
  TARN_RETURN_IF_ERROR(CheckDomain(traits, values[0]));
  for (const TensorDesc& value : values) {
    if (value.dtype != values[0].dtype) {
      return Invalid("the inputs of ", traits.name, " must have one type, not ",
                     ToString(values[0]), " and ", ToString(value));
    }
  }

  TensorDesc output{traits.gives_bool ? DType::kBool : values[0].dtype};
  if (activation.kind != Kind::kNone && !IsFloat(output.dtype)) {
    return Invalid("an activation takes floats, not ", Name(output.dtype));
  }
  Dims shape;
  bool has_rank = true;
  for (const TensorDesc& input : inputs) {
    has_rank &= input.shape.has_value();
    if (!input.shape) continue;
    TARN_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, *input.shape));
  }
  if (has_rank) output.shape = shape;
  if (mode == Mode::kEqual && output.is_static() &&
      DiffersEverywhere(inputs[0], inputs[1])) {
    const std::vector<uint8_t> falses(ElementCount(shape), 0);
    TARN_ASSIGN_OR_RETURN(
        output.value,
        Tensor::Copy(DType::kBool, shape, falses.data(), std::ssize(falses)));
  }
  Inferred inferred = Inferred::From(inputs, {output});
  inferred.broadcasts = true;
  if (mode == Mode::kWhere) inferred.copied_inputs = traits.arity;
  return inferred;
}

// Takes any strides, so that the kernels can call it too.
absl::Status Elemwise::ApplyOnPhysicalTensor(const RunArgs& args) const {
  ForEachBlock(args, BlockFunction(*this, args.inputs.back().dtype));
  return absl::OkStatus();
}

std::optional<Activation> ToActivation(const Elemwise& op) {
  if (op.Is(Mode::kRelu)) return kReluClamp;
  for (const auto& [mode, kind] : kActivations) {
    if (op.Is(mode)) return Activation{kind, op.alpha, op.beta};
  }
  return std::nullopt;
}

Elemwise ToElemwise(const Activation& activation) {
  if (activation == kReluClamp) return {Mode::kRelu};
  for (const auto& [mode, kind] : kActivations) {
    if (kind == activation.kind) {
      return {mode, activation.alpha, activation.beta};
    }
  }
  return {Mode::kClamp, -kInfinity, kInfinity};
}

}  // namespace tarn
