#include "ops/normalization/tflite.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/tflite.h"
#include "ops/normalization/local_response_norm.h"
#include "ops/normalization/softmax.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportSoftmax(TfliteNode& node) {
  const float beta = node.options<tflite::SoftmaxOptions>().beta();
  const Formula x(node.builder(), node.input(0));
  return Vars{(beta == 1 ? x : x * beta).Then(Softmax{})};
}

absl::StatusOr<Vars> ImportLogSoftmax(TfliteNode& node) {
  return node.builder().ApplyAll(Softmax{.logarithm = true}, {node.input(0)});
}

absl::StatusOr<Vars> ImportL2Normalization(TfliteNode& node) {
  constexpr double kLeastNorm = 1e-6;
  const Formula x(node.builder(), node.input(0));
  const Formula norm = x.Then(Reduce{Reduce::Mode::kL2, {-1}});
  return WithActivation(node,
                        node.options<tflite::L2NormOptions>().activation(),
                        x / norm.With(Elemwise::Mode::kMax, kLeastNorm));
}

// Its alpha scales the sum of the squares, and Tarn's their mean.
absl::StatusOr<Vars> ImportLocalResponse(TfliteNode& node) {
  const auto& options =
      node.options<tflite::LocalResponseNormalizationOptions>();
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 4, 4));
  node.PutChannelsFirst(4);
  const int64_t size = 2 * int64_t{options.radius()} + 1;
  return node.builder().ApplyAll(
      LocalResponseNorm{size, options.alpha() * static_cast<float>(size),
                        options.beta(), options.bias()},
      {node.input(0)});
}

constexpr TfliteMapping kNormalizationMappings[] = {
    {"L2_NORMALIZATION", 1, 1, ImportL2Normalization},
    {"LOCAL_RESPONSE_NORMALIZATION", 1, 1, ImportLocalResponse},
    {"LOG_SOFTMAX", 1, 1, ImportLogSoftmax},
    {"SOFTMAX", 1, 1, ImportSoftmax},
};

}  // namespace

absl::Span<const TfliteMapping> NormalizationTfliteMappings() {
  return kNormalizationMappings;
}

}  // namespace tarn
