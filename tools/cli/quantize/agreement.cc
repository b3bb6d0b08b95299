#include "tools/cli/quantize/agreement.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/cli/print/summary.h"

namespace tarn {
namespace {

// [C], [N,C] or [N,C,1,1].
bool MayBeScores(const Tensor& tensor) {
  const int64_t classes = ClassCount(tensor.dims());
  return IsFloat(tensor.dtype()) && classes > 1 &&
         (tensor.rank() == 1 || tensor.size() == tensor.dims()[0] * classes);
}

}  // namespace

void OutputAgreement::Add(const Tensor& actual, const Tensor& expected) {
  is_float_ = IsFloat(expected.dtype());
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    const double value = actual.DoubleAt(i);
    const double wanted = expected.DoubleAt(i);
    if (!is_float_) {
      difference_ += value != wanted ? 1 : 0;
      total_ += 1;
    } else if (std::isfinite(wanted)) {
      difference_ += (value - wanted) * (value - wanted);
      total_ += wanted * wanted;
    }
  }
  if (!MayBeScores(expected)) return;
  const auto best = BestClasses(actual, 1);
  const auto expected_best = BestClasses(expected, 1);
  rows_ += std::ssize(best);
  for (size_t row = 0; row < best.size(); ++row) {
    same_rows_ += best[row] == expected_best[row] ? 1 : 0;
  }
}

double OutputAgreement::relative_error() const {
  if (difference_ == 0) return 0;
  if (std::isnan(difference_) || total_ == 0)
    return std::numeric_limits<double>::infinity();
  return is_float_ ? std::sqrt(difference_ / total_) : difference_ / total_;
}

std::optional<double> OutputAgreement::same_best_class() const {
  if (rows_ == 0) return std::nullopt;
  return static_cast<double>(same_rows_) / static_cast<double>(rows_);
}

absl::Status Agreement::Add(absl::Span<const NamedTensor> actual,
                            absl::Span<const NamedTensor> expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto& [name, tensor] = expected[i];
    if (actual[i].tensor.dims() != tensor.dims()) {
      return Invalid("quantization changes the shape of output ", Quote(name),
                     " from ", ToString(tensor.dims()), " to ",
                     ToString(actual[i].tensor.dims()));
    }
    if (i == outputs.size()) outputs.emplace_back(name);
    outputs[i].Add(actual[i].tensor, tensor);
  }
  return absl::OkStatus();
}

double Agreement::relative_error() const {
  double worst = 0;
  for (const OutputAgreement& output : outputs)
    worst = std::max(worst, output.relative_error());
  return worst;
}

}  // namespace tarn
