#include "tests/plans/grower.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/graph/eager.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// Both are fractions of a tensor's largest magnitude.
constexpr float kDisturbance = 1e-6F;
constexpr float kMaxDrift = 2e-5F;

// The largest magnitude stays where activations are neither flat nor overflow.
constexpr float kLeastMagnitude = 1e-2F;
constexpr float kMostMagnitude = 1e3F;

// These keep a graph to a fraction of a second on the plain hooks.
constexpr int64_t kMaxTensorElements = 1 << 20;
constexpr double kMaxWork = 1e8;
constexpr double kWorkPerElement = 10;

absl::Span<const float> Floats(const Tensor& tensor) {
  return {tensor.data<float>(), static_cast<size_t>(tensor.size())};
}

// Of the finite elements.
float Magnitude(const Tensor& tensor) {
  float largest = 0;
  for (const float value : Floats(tensor)) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

bool IsFinite(const Tensor& tensor) {
  return tensor.dtype() != DType::kF32 ||
         std::ranges::all_of(Floats(tensor),
                             [](float value) { return std::isfinite(value); });
}

bool IsModerate(const Tensor& tensor) {
  const float magnitude = Magnitude(tensor);
  return tensor.size() == 0 ||
         (magnitude >= kLeastMagnitude && magnitude <= kMostMagnitude);
}

bool IsStable(const Expectation& expected, const Tensor& disturbed) {
  const Tensor& value = expected.value;
  if (value.dtype() != DType::kF32) return true;
  const float drift = kMaxDrift * Magnitude(value);
  return IsModerate(value) &&
         std::ranges::equal(Floats(value), Floats(disturbed),
                            [&](float a, float b) {
                              return a == b || std::abs(a - b) <= drift ||
                                     (std::isnan(a) && std::isnan(b));
                            });
}

// How far NaN spreads in these depends on the algorithm, as in Winograd's.
bool NeedsFiniteOperands(const Op& op, absl::Span<const Expectation> operands) {
  return (op.name() == "Convolution" && !IsPointwise(op, operands)) ||
         op.name() == "TransposedConvolution" || op.name() == "Resize";
}

// What the operator costs to run; infinite if it cannot or should not.
double WorkOf(const Op& op, absl::Span<const Tensor> inputs) {
  std::vector<TensorDesc> descs;
  for (const Tensor& input : inputs) descs.push_back(TensorDesc::Of(input));
  const absl::StatusOr<Inferred> inferred = op.InferOutputAttrsFallible(descs);
  if (!inferred.ok()) return INFINITY;
  const int64_t elements = ElementCount(*inferred->outputs.front().shape);
  if (elements > kMaxTensorElements) return INFINITY;
  return inferred->flops + kWorkPerElement * static_cast<double>(elements);
}

}  // namespace

Grower::Grower(uint64_t seed) : random_(seed) {}

int64_t Grower::Between(int64_t least, int64_t most) {
  if (most <= least) return least;
  return least + static_cast<int64_t>(random_() % (most - least + 1));
}

int64_t Grower::ChannelCount() {
  return Chance(50) ? Between(1, 12)
                    : OneOf({8, 15, 16, 17, 24, 32, 33, 48, 64, 67});
}

Var* Grower::Input(const Tensor& value) {
  Var* var = builder_.Input(absl::StrCat("x", inputs_.size()),
                            {value.dtype(), value.dims()});
  inputs_.push_back(value);
  values_[var] = {{value}, value};
  return var;
}

Var* Grower::Input(DimsView dims, DType dtype) {
  if (ElementCount(dims) > kMaxTensorElements) return nullptr;
  return Input(RandomTensor(dtype, dims, random_()));
}

Var* Grower::Weights(DimsView dims, double spread, double centre) {
  if (ElementCount(dims) > kMaxTensorElements) return nullptr;
  if (Chance(4)) return Input(dims);
  Tensor weights = RandomTensor(DType::kF32, dims, random_());
  std::ranges::transform(
      Floats(weights), weights.mutable_data<float>(),
      [&](float value) { return static_cast<float>(centre + spread * value); });
  return Constant(weights);
}

Var* Grower::Constant(const Tensor& value) {
  Var* var = builder_.Constant(value);
  values_[var] = {{value}, value};
  return var;
}

Var* Grower::Number(double value) { return Constant(F32({}, {value})); }
Var* Grower::Ints(DimsView values) { return Constant(I64(values)); }

Tensor Grower::Disturb(const Tensor& tensor) {
  if (tensor.dtype() != DType::kF32) return tensor;
  const float step = kDisturbance * Magnitude(tensor);
  Tensor disturbed = RandomTensor(DType::kF32, tensor.dims(), random_());
  std::ranges::transform(Floats(tensor), Floats(disturbed),
                         disturbed.mutable_data<float>(),
                         [&](float value, float noise) {
                           return value + step * (noise + (noise < 0 ? -1 : 1));
                         });
  return disturbed;
}

Var* Grower::Apply(const Op& op, VarsView inputs) {
  const Vars outputs = ApplyAll(op, inputs);
  return outputs.empty() ? nullptr : outputs.front();
}

Vars Grower::ApplyAll(const Op& op, VarsView inputs) {
  // A function of one exact number meets that number, however near a pole.
  const bool is_function = op.name() == "Elemwise" && inputs.size() == 1;
  std::vector<Expectation> operands;
  std::vector<Tensor> disturbed;
  for (const Var* input : inputs) {
    if (input == nullptr) return {};
    const Twins& twins = values_.at(input);
    operands.push_back(twins.expected);
    disturbed.push_back(is_function && IsExact(input) ? twins.expected.value
                                                      : twins.disturbed);
  }
  const double work = WorkOf(op, disturbed);
  if (work_ + work > kMaxWork) return {};
  if (NeedsFiniteOperands(op, operands) &&
      !std::ranges::all_of(disturbed, IsFinite)) {
    return {};
  }
  work_ += work;
  const std::vector<Expectation> results = Expect(op, operands);
  if (std::ranges::all_of(results, &Expectation::is_exact)) {
    disturbed.clear();
    for (const Expectation& result : results) disturbed.push_back(result.value);
  } else {
    disturbed = Must(ApplyHook(op, disturbed));
    if (!std::ranges::equal(results, disturbed, IsStable)) return {};
  }

  const Vars outputs = Must(builder_.ApplyAll(op, inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& value = results[i].value;
    const bool is_f32 = value.dtype() == DType::kF32;
    values_[outputs[i]] = {results[i], Disturb(disturbed[i])};
    if (is_f32 || results[i].is_exact()) results_.push_back(outputs[i]);
    if (is_f32 && IsFinite(value) && IsModerate(value)) {
      tensors_.push_back(outputs[i]);
    }
  }
  return outputs;
}

Var* Grower::Pick() {
  if (tensors_.empty() || Chance(3)) return graph_.inputs().front();
  if (Chance(75)) return tensors_.back();
  return tensors_[Between(0, std::ssize(tensors_) - 1)];
}

Var* Grower::PickLike(DimsView dims, int free_axis) {
  Dims pattern(dims.begin(), dims.end());
  if (free_axis >= 0) pattern[free_axis] = kOpenDim;
  Vars fitting;
  for (Var* var : tensors_) {
    if (std::ranges::equal(DimsOf(var), pattern, MayEqual)) {
      fitting.push_back(var);
    }
  }
  if (fitting.empty() || Chance(10)) return Input(dims);
  return fitting[Between(0, std::ssize(fitting) - 1)];
}

Trial Grower::Finish() && {
  const auto output = [&](Var* var) {
    builder_.Output(absl::StrCat("y", graph_.outputs().size()), var);
  };
  for (Var* var : results_) {
    if (Chance(var->is_used() ? 4 : 90)) output(var);
  }
  if (graph_.outputs().empty() || Chance(10)) output(Pick());
  return {std::move(graph_), std::move(inputs_)};
}

}  // namespace tarn::test
