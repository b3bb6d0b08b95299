#include "engine/graph/variable.h"

#include <algorithm>

#include "engine/base/status.h"

namespace tarn {
namespace {

absl::Status CopyFirstInput(const RunArgs& args) {
  const TensorView& y = args.outputs[0];
  std::copy_n(args.inputs[0].as<std::byte>(), y.bytes(), y.as<std::byte>());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Inferred> Variable::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  if (!inputs[0].value) return Invalid("the initial value must be a constant");
  // Never validated, so that nothing takes it for that constant.
  return Inferred::Awaiting({}, {{inputs[0].dtype, inputs[0].shape}});
}

absl::Status Variable::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyFirstInput(args);
}

absl::StatusOr<Inferred> KeepVariable::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 3));
  TARN_RETURN_IF_ERROR(CheckDType("the value", inputs[2], {inputs[1].dtype}));
  if (inputs[1].shape) {
    TARN_RETURN_IF_ERROR(CheckDims("the value", inputs[2], *inputs[1].shape));
  }
  return Inferred::From(inputs, {{inputs[0].dtype, inputs[0].shape}});
}

absl::Status KeepVariable::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyFirstInput(args);
}

}  // namespace tarn
