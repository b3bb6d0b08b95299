#include "ops/attention/attention.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "ops/attention/steps.h"
#include "ops/composite/expansion.h"

namespace tarn {
namespace {

using Scores = Attention::Scores;

absl::Status CheckMask(const TensorDesc& mask, DimsView scores,
                       bool broadcasts) {
  TARN_RETURN_IF_ERROR(
      CheckDType("the mask", mask, {DType::kF32, DType::kBool}));
  TARN_RETURN_IF_ERROR(CheckRank("the mask", mask, 1, 4));
  if (!mask.shape) return absl::OkStatus();
  const Dims& dims = *mask.shape;
  bool fits = MayEqual(dims.back(), scores.back()) ||
              (broadcasts ? dims.back() == 1 : dims.back() < scores.back());
  for (size_t i = 0; i + 1 < dims.size(); ++i) {
    fits &= dims[i] == 1 || MayEqual(dims[i], scores[4 - dims.size() + i]);
  }
  if (fits) return absl::OkStatus();
  return Invalid("mask ", ToString(dims), " does not fit the scores ",
                 ToString(scores));
}

absl::Status CheckCounts(absl::string_view role, const TensorDesc& desc,
                         int64_t length) {
  TARN_RETURN_IF_ERROR(CheckDType(role, desc, {DType::kI64}));
  return CheckDims(role, desc, {length});
}

// Far enough to pass every key, and too short to overflow a position.
std::optional<int64_t> Reach(int64_t window) {
  if (window < 0) return std::nullopt;
  return std::min(window, kMaxElements);
}

// One query of one head of one item.
struct Query {
  int64_t item;
  int64_t head;
  int64_t index;
};

// What the masks add to the score of `key`.
double Bias(const Attention& op, absl::Span<const TensorView> inputs,
            const Query& query, int64_t key) {
  if (op.has_position()) {
    const TensorView& positions = inputs[op.position_index()];
    const int64_t position =
        positions.as<int64_t>()[positions.size() == 1 ? 0 : query.item];
    const int64_t distance = key - query.index;
    const std::optional<int64_t> back = op.reach_back();
    const std::optional<int64_t> ahead = op.reach_ahead();
    if (back && distance + *back < position) return -INFINITY;
    if (ahead && distance - *ahead > position) return -INFINITY;
  }
  if (op.key_counts &&
      key >= inputs[op.key_counts_index()].as<int64_t>()[query.item]) {
    return -INFINITY;
  }
  if (!op.mask) return 0;
  const TensorView& mask = inputs[op.mask_index()];
  if (key >= mask.dims.back() && !op.mask_broadcasts) return -INFINITY;
  const int64_t at[] = {query.item, query.head, query.index, key};
  int64_t offset = 0;
  for (int axis = 0; axis < mask.rank(); ++axis) {
    if (mask.dims[axis] == 1) continue;
    offset += at[4 - mask.rank() + axis] * mask.strides[axis];
  }
  if (mask.dtype != DType::kBool) return mask.as<float>()[offset];
  return mask.as<bool>()[offset] ? 0 : -INFINITY;
}

// `row` counts the queries of all heads and items.
void Attend(const Attention& op, const RunArgs& args, int64_t row,
            absl::Span<double> scores) {
  const Dims& q = args.inputs[0].dims;
  const Dims& v = args.inputs[2].dims;
  const Query query = {row / q[2] / q[1], row / q[2] % q[1], row % q[2]};
  const int64_t first_key = row / q[2] / (q[1] / v[1]) * v[2];
  const auto show = [&](Scores step) {
    if (op.scores != step) return;
    std::ranges::copy(scores, args.outputs[1].as<float>() + row * v[2]);
  };

  for (int64_t key = 0; key < v[2]; ++key) {
    double sum = 0;
    for (int64_t d = 0; d < q[3]; ++d) {
      sum += static_cast<double>(args.inputs[0].as<float>()[row * q[3] + d]) *
             args.inputs[1].as<float>()[(first_key + key) * q[3] + d];
    }
    scores[key] = sum * op.ScaleFor(q[3]);
  }
  show(Scores::kScaled);
  if (op.softcap > 0) {
    for (double& x : scores) x = op.softcap * std::tanh(x / op.softcap);
  }
  show(Scores::kCapped);
  double largest = -INFINITY;
  bool sees_a_key = false;
  for (int64_t key = 0; key < v[2]; ++key) {
    const double bias = Bias(op, args.inputs, query, key);
    sees_a_key |= bias != -INFINITY;
    scores[key] = bias == -INFINITY ? bias : scores[key] + bias;
    largest = std::max(largest, scores[key]);
  }
  show(Scores::kMasked);
  double total = 0;
  for (double& x : scores) {
    x = std::exp(x - largest);
    total += x;
  }
  const double blind_weights[] = {0, NAN, 1 / static_cast<double>(v[2])};
  for (double& x : scores) {
    x = sees_a_key ? x / total : blind_weights[static_cast<int>(op.blind)];
    if (op.zeroes_nan && std::isnan(x)) x = 0;
  }
  show(Scores::kNormalized);
  for (int64_t e = 0; e < v[3]; ++e) {
    double sum = 0;
    for (int64_t key = 0; key < v[2]; ++key) {
      if (!sees_a_key && scores[key] == 0) continue;
      sum += scores[key] *
             args.inputs[2].as<float>()[(first_key + key) * v[3] + e];
    }
    args.outputs[0].as<float>()[row * v[3] + e] = static_cast<float>(sum);
  }
}

}  // namespace

void Attention::Fields(FieldVisitor& visit) {
  visit("scale", scale);
  visit("divides_by_root_depth", divides_by_root_depth);
  visit("softcap", softcap);
  visit("mask", mask);
  visit("causal", causal);
  visit("key_counts", key_counts);
  visit("scores", scores, kScoresNames);
  visit("window_before", window_before);
  visit("window_after", window_after);
  visit("mask_broadcasts", mask_broadcasts);
  visit("blind", blind, kBlindNames);
  visit("zeroes_nan", zeroes_nan);
}

std::optional<int64_t> Attention::reach_back() const {
  return Reach(window_before);
}

std::optional<int64_t> Attention::reach_ahead() const {
  return causal ? 0 : Reach(window_after);
}

double Attention::ScaleFor(int64_t depth) const {
  if (!divides_by_root_depth || depth == 0) return scale;
  return scale / std::sqrt(static_cast<double>(depth));
}

absl::StatusOr<Inferred> Attention::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, input_count()));
  const DType dtype = inputs[0].dtype;
  TARN_RETURN_IF_ERROR(CheckDType("the queries", inputs[0], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckDType("the keys", inputs[1], {dtype}));
  TARN_RETURN_IF_ERROR(CheckDType("the values", inputs[2], {dtype}));
  const Dims unknown(4, kOpenDim);
  TARN_RETURN_IF_ERROR(CheckRank("the queries", inputs[0], 4, 4));
  const Dims q = inputs[0].shape.value_or(unknown);
  TARN_RETURN_IF_ERROR(
      CheckDims("the keys", inputs[1], {q[0], kOpenDim, kOpenDim, q[3]}));
  const Dims k = inputs[1].shape.value_or(unknown);
  TARN_RETURN_IF_ERROR(
      CheckDims("the values", inputs[2], {q[0], k[1], k[2], kOpenDim}));
  const Dims v = inputs[2].shape.value_or(unknown);
  if (!IsOpen(q[1]) && !IsOpen(k[1]) && (k[1] == 0 || q[1] % k[1] != 0)) {
    return Invalid("the ", q[1], " heads of the queries cannot share the ",
                   k[1], " heads of the keys evenly");
  }

  const Dims score_dims = {q[0], q[1], q[2], k[2]};
  TARN_RETURN_IF_ERROR(CheckShape(score_dims));
  if (mask) {
    TARN_RETURN_IF_ERROR(
        CheckMask(inputs[mask_index()], score_dims, mask_broadcasts));
  }
  if (has_position()) {
    const TensorDesc& position = inputs[position_index()];
    const bool may_be_shared =
        !position.shape ||
        std::ranges::equal(*position.shape, Dims{1}, MayEqual);
    TARN_RETURN_IF_ERROR(
        CheckCounts("the position", position, may_be_shared ? 1 : q[0]));
  }
  if (key_counts) {
    TARN_RETURN_IF_ERROR(
        CheckCounts("the key counts", inputs[key_counts_index()], q[0]));
  }
  DescList outputs = {{dtype, Dims{q[0], q[1], q[2], v[3]}}};
  if (scores != Scores::kNone) outputs.push_back({dtype, score_dims});
  Inferred inferred = Inferred::From(inputs, std::move(outputs));
  if (inferred.validated) {
    inferred.scratch_size.per_worker = k[2] * int64_t{sizeof(double)};
    inferred.flops = 2 * static_cast<double>(ElementCount(score_dims)) *
                     static_cast<double>(q[3] + v[3]);
  }
  return inferred;
}

absl::StatusOr<Vars> Attention::ApplyOnVarNode(GraphBuilder& builder,
                                               VarsView inputs) const {
  if (scores == Scores::kNone || mask_broadcasts || blind != Blind::kZeros ||
      zeroes_nan)
    return builder.AddNode(*this, inputs);
  TARN_ASSIGN_OR_RETURN(const bool expands, CanExpand(*this, inputs));
  if (!expands) return builder.AddNode(*this, inputs);
  return AttendInSteps(*this, builder, inputs);
}

absl::Status Attention::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const Dims& q = args.inputs[0].dims;
  args.threads.ParallelFor(q[0] * q[1] * q[2], [&](int64_t row, int worker) {
    const absl::Span<double> row_scores(args.WorkerScratch<double>(worker),
                                        args.inputs[1].dims[2]);
    Attend(*this, args, row, row_scores);
  });
  return absl::OkStatus();
}

}  // namespace tarn
