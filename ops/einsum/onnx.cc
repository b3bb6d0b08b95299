#include "ops/einsum/onnx.h"

#include "engine/base/status.h"
#include "ops/einsum/einsum.h"
#include "ops/einsum/equation.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportEinsum(OnnxNode& node) {
  if (!node.Has("equation")) return Invalid("the equation is missing");
  return node.builder().ApplyAll(Einsum::Of(node.String("equation", "")),
                                 node.inputs());
}

constexpr OnnxMapping kMappings[] = {
    {.op_type = "Einsum",
     .min_inputs = 1,
     .max_inputs = Equation::kMaxOperands,
     .import = ImportEinsum,
     .limits = "at most 32 operands; no 8-bit or 16-bit integers"},
};

}  // namespace

absl::Span<const OnnxMapping> EinsumOnnxMappings() { return kMappings; }

}  // namespace tarn
