#include "ops/einsum/einsum.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/composite/expansion.h"
#include "ops/einsum/contraction.h"
#include "ops/einsum/equation.h"

namespace tarn {
namespace {

// A position along every label.
using Position = std::array<int64_t, Equation::kLabelCount>;

// Steps through `labels` in row-major order. After the last position it returns
// to the first, and says false.
bool Advance(const Equation& equation, DimsView labels, Position& position) {
  for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
    if (++position[*label] < equation.sizes[*label]) return true;
    position[*label] = 0;
  }
  return false;
}

template <class T>
T ElementAt(const TensorView& x, DimsView labels, const Position& position) {
  int64_t offset = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dims[axis] > 1) offset += position[labels[axis]] * x.strides[axis];
  }
  return x.as<T>()[offset];
}

template <class T>
void SumProducts(const Equation& equation, const RunArgs& args) {
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  absl::InlinedVector<int64_t, Equation::kLabelCount> summed;
  for (int64_t label = 0; label < Equation::kLabelCount; ++label) {
    if (equation.sizes[label] > 1 &&
        std::ranges::count(equation.output, label) == 0) {
      summed.push_back(label);
    }
  }
  const bool has_terms = std::ranges::count(equation.sizes, 0) == 0;
  Position position = {};
  T* y = args.outputs[0].as<T>();
  do {
    Sum sum = 0;
    for (bool more = has_terms; more;
         more = Advance(equation, summed, position)) {
      Sum product = 1;
      for (size_t i = 0; i < args.inputs.size(); ++i) {
        product *= ElementAt<T>(args.inputs[i], equation.operands[i], position);
      }
      sum += product;
    }
    *y++ = static_cast<T>(sum);
  } while (Advance(equation, equation.output, position));
}

}  // namespace

absl::StatusOr<Inferred> Einsum::InferOutputAttrsFallible(Descs inputs) const {
  using enum DType;
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1, Equation::kMaxOperands));
  const DType dtype = inputs[0].dtype;
  TARN_RETURN_IF_ERROR(CheckDType("the first operand", inputs[0],
                                  {kF32, kF64, kI32, kI64, kU32, kU64}));
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("every operand", input, {dtype}));
    if (!input.shape) return Inferred::From(inputs, {{dtype}});
  }
  Equation::Lists shapes;
  for (const TensorDesc& input : inputs) shapes.push_back(*input.shape);
  TARN_ASSIGN_OR_RETURN(const Equation resolved,
                        Equation::Resolve(equation, shapes));
  Inferred inferred =
      Inferred::From(inputs, {{dtype, resolved.SizesOf(resolved.output)}});
  if (inferred.validated) {
    inferred.flops = static_cast<double>(inputs.size());
    for (const int64_t size : resolved.sizes) {
      inferred.flops *= static_cast<double>(size);
    }
  }
  return inferred;
}

absl::StatusOr<Vars> Einsum::ApplyOnVarNode(GraphBuilder& builder,
                                            VarsView inputs) const {
  TARN_ASSIGN_OR_RETURN(const bool expands, CanExpand(*this, inputs));
  // The best order of the products depends on the sizes.
  if (!expands) return builder.AddNode(*this, inputs);
  Equation::Lists shapes;
  for (const Var* input : inputs) shapes.push_back(*input->desc.shape);
  TARN_ASSIGN_OR_RETURN(const Equation resolved,
                        Equation::Resolve(equation, shapes));
  return Vars{Contract(resolved, builder, inputs)};
}

absl::Status Einsum::ApplyOnPhysicalTensor(const RunArgs& args) const {
  Equation::Lists shapes;
  for (const TensorView& input : args.inputs) shapes.push_back(input.dims);
  TARN_ASSIGN_OR_RETURN(const Equation resolved,
                        Equation::Resolve(equation, shapes));
  // Integers wrap around, so their signs make no difference.
  const DType dtype = args.outputs[0].dtype;
  if (dtype == DType::kF32) {
    SumProducts<float>(resolved, args);
  } else if (dtype == DType::kF64) {
    SumProducts<double>(resolved, args);
  } else if (SizeOf(dtype) == 4) {
    SumProducts<uint32_t>(resolved, args);
  } else {
    SumProducts<uint64_t>(resolved, args);
  }
  return absl::OkStatus();
}

}  // namespace tarn
