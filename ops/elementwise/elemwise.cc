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

// What is known of each of `count` entries of a short list of integers or
// bools, which may be broadcast. An open dimension stands for the unknown.
Dims KnownEntries(const TensorDesc& list, int64_t count) {
  Dims entries(count, kOpenDim);
  const std::optional<Tensor>& known =
      list.value ? list.value : list.partial_value;
  if (!known || (known->size() != count && known->size() != 1)) return entries;
  // A constant may lie unaligned in its file, so it is read through a copy.
  const Dims numbers = *known->ToInts();
  for (int64_t i = 0; i < count; ++i) entries[i] = numbers[i % known->size()];
  return entries;
}

// Exporters replace -1 among a shape's entries, by an Equal and a Where. No
// dimension is negative, so the result is as well known as the shape.
absl::Status FollowPartialValue(Mode mode, Descs inputs, TensorDesc& output) {
  if ((mode != Mode::kEqual && mode != Mode::kWhere) ||
      !inputs[0].partial_value || inputs[1].dtype != DType::kI64 ||
      !output.is_static() || output.shape != inputs[0].shape) {
    return absl::OkStatus();
  }
  const int64_t count = inputs[0].partial_value->size();
  Dims entries = KnownEntries(inputs[0], count);
  const Dims second = KnownEntries(inputs[1], count);
  const Dims last = KnownEntries(inputs.back(), count);
  for (int64_t i = 0; i < count; ++i) {
    int64_t& entry = entries[i];
    if (entry == kOpenDim) continue;
    if (mode == Mode::kWhere) {
      entry = entry != 0 ? second[i] : last[i];
    } else if (IsOpen(second[i]) || (IsOpen(entry) && second[i] >= 0)) {
      entry = kOpenDim;
    } else {
      entry = entry == second[i] ? 1 : 0;
    }
  }
  if (mode == Mode::kEqual && IsStatic(entries)) {
    const std::vector<uint8_t> flags(entries.begin(), entries.end());
    TARN_ASSIGN_OR_RETURN(
        output.value,
        Tensor::Copy(DType::kBool, *output.shape, flags.data(), count));
    return absl::OkStatus();
  }
  TARN_ASSIGN_OR_RETURN(
      (IsStatic(entries) ? output.value : output.partial_value),
      Tensor::Of<int64_t>(*output.shape, entries));
  return absl::OkStatus();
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
  TARN_RETURN_IF_ERROR(FollowPartialValue(mode, inputs, output));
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
