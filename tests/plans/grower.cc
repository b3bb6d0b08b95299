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

float Magnitude(const Tensor& tensor) {
  float largest = 0;
  for (const float value : Floats(tensor)) {
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

// NaN and infinities are not.
bool IsStable(const Tensor& exact, const Tensor& disturbed) {
  if (exact.dtype() != DType::kF32 || exact.size() == 0) return true;
  const float magnitude = Magnitude(exact);
  return magnitude >= kLeastMagnitude && magnitude <= kMostMagnitude &&
         std::ranges::equal(Floats(exact), Floats(disturbed),
                            [&](float a, float b) {
                              return std::abs(a - b) <= kMaxDrift * magnitude;
                            });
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

Var* Grower::Input(DimsView dims, DType dtype) {
  if (ElementCount(dims) > kMaxTensorElements) return nullptr;
  const size_t index = graph_.inputs().size();
  Var* var = builder_.Input(absl::StrCat("x", index),
                            {dtype, Dims(dims.begin(), dims.end())});
  const Tensor value = RandomTensor(dtype, dims, index);
  values_[var] = {value, value};
  return var;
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
  values_[var] = {value, value};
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
  std::vector<Tensor> exact;
  std::vector<Tensor> disturbed;
  for (const Var* input : inputs) {
    if (input == nullptr) return {};
    exact.push_back(values_.at(input).exact);
    disturbed.push_back(values_.at(input).disturbed);
  }
  const double work = WorkOf(op, exact);
  if (work_ + work > kMaxWork) return {};
  work_ += work;
  exact = Must(ApplyEagerly(op, exact));
  disturbed = Must(ApplyEagerly(op, disturbed));
  if (!std::ranges::equal(exact, disturbed, IsStable)) return {};

  const Vars outputs = Must(builder_.ApplyAll(op, inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    values_[outputs[i]] = {exact[i], Disturb(disturbed[i])};
    if (exact[i].dtype() == DType::kF32) tensors_.push_back(outputs[i]);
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

Graph Grower::Finish() && {
  const auto output = [&](Var* var) {
    builder_.Output(absl::StrCat("y", graph_.outputs().size()), var);
  };
  for (Var* var : tensors_) {
    if (Chance(var->is_used() ? 4 : 90)) output(var);
  }
  if (graph_.outputs().empty() || Chance(10)) output(Pick());
  return std::move(graph_);
}

}  // namespace tarn::test
