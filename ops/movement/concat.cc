#include "ops/movement/concat.h"

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "engine/tensor/layout.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {
namespace {

int64_t Sum(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return a + b;
  if (IsOpen(a) || IsOpen(b)) return kOpenDim;
  return (Checked(a) + b).value().value_or(INT64_MAX);
}

// Widens `joined` by `next`, and fills in the sizes that only `next` knows.
bool Join(Dims& joined, DimsView next, int axis) {
  if (joined.size() != next.size()) return false;
  for (int i = 0; i < std::ssize(joined); ++i) {
    if (i == axis) {
      joined[i] = Sum(joined[i], next[i]);
    } else if (!MayEqual(joined[i], next[i])) {
      return false;
    } else if (joined[i] == kOpenDim || !IsOpen(next[i])) {
      joined[i] = next[i];
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<Inferred> Concat::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1, INT32_MAX));
  for (const TensorDesc& input : inputs) {
    TARN_RETURN_IF_ERROR(CheckDType("every input", input, {inputs[0].dtype}));
  }
  const auto ranked =
      std::find_if(inputs.begin(), inputs.end(),
                   [](const TensorDesc& x) { return x.shape.has_value(); });
  if (ranked == inputs.end()) return CopiedFromFirst(inputs, std::nullopt);

  Dims dims = *ranked->shape;
  TARN_ASSIGN_OR_RETURN(const int along, NormalizeAxis(axis, std::ssize(dims)));
  dims[along] = 0;
  for (const TensorDesc& input : inputs) {
    if (!Join(dims, input.shape.value_or(Dims(dims.size(), kOpenDim)), along)) {
      return Invalid("the inputs must agree on all axes but ", along, ": ",
                     ToString(*ranked), " meets ", ToString(input));
    }
  }
  Inferred inferred = CopiedFromFirst(inputs, dims);
  inferred.copied_inputs = static_cast<int>(inputs.size());
  inferred.appends_along = along;
  return inferred;
}

// Takes any strides, so it is the kernel as well.
absl::Status Concat::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  const int along = FromFront(axis, y.rank());
  int64_t start = 0;
  for (const TensorView& x : args.inputs) {
    const TensorView place = Narrowed(y, along, start, x.dims[along]);
    start += x.dims[along];
    if (x.data != place.data || !SameLayout(x.dims, x.strides, place.strides)) {
      CopyTensor(x, place, args.threads);
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
