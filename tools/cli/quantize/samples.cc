#include "tools/cli/quantize/samples.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "engine/base/quote.h"
#include "engine/graph/optional_inputs.h"
#include "tools/cli/workload/progress_bar.h"

namespace tarn {
namespace {

constexpr size_t kSamplesPerHeldOut = 5;
constexpr size_t kMostHeldOut = 200;

// One NaN would spread to every activation, and keep all layers in float.
absl::Status CheckHasNoNan(const std::string& name, const Tensor& input) {
  if (!IsFloat(input.dtype())) return absl::OkStatus();
  for (int64_t i = 0, size = input.size(); i < size; ++i) {
    if (std::isnan(input.DoubleAt(i))) {
      return Invalid("element ", i, " of input ", Quote(name),
                     " is NaN, which no range can hold");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Samples::Samples(Workload workload, InputSeries series)
    : workload_(std::move(workload)), series_(std::move(series)) {
  Indices all(std::max<size_t>(series_.varying.size(), 1));
  std::iota(all.begin(), all.end(), 0);
  if (all.size() > 1) {
    held_out_ = SpreadOver(
        all,
        std::clamp<size_t>(all.size() / kSamplesPerHeldOut, 1, kMostHeldOut));
  }
  std::ranges::set_difference(all, held_out_, std::back_inserter(calibration_));
}

absl::StatusOr<TensorsByName> Samples::Read(size_t index) {
  const auto notices = workload_.SetInputs(
      series_.varying.empty() ? series_.fixed : series_.FilesOf(index));
  TARN_RETURN_IF_ERROR(notices.status());
  notices_.Tell(workload_, *notices);
  has_pictures_ |= std::ranges::any_of(*notices, &Notice::is_about_picture);
  for (const auto& [name, input] : workload_.bindings().values) {
    if (workload_.model().optional_inputs().defaults.contains(name)) {
      return InSample(index, Invalid("input ", Quote(name),
                                     " cannot be given: an int8 model holds "
                                     "its default as a constant"));
    }
    TARN_RETURN_IF_ERROR(InSample(index, CheckHasNoNan(name, input)));
  }
  return workload_.bindings().values;
}

absl::Status Samples::ForEach(
    const Indices& indices, const std::string& title,
    absl::FunctionRef<absl::Status(const TensorsByName&)> visit) {
  ProgressBar progress(std::ssize(indices), title + " ");
  int64_t done = 0;
  for (const size_t index : indices) {
    progress.Show(done++);
    TARN_ASSIGN_OR_RETURN(const TensorsByName sample, Read(index));
    TARN_RETURN_IF_ERROR(InSample(index, visit(sample)));
  }
  return absl::OkStatus();
}

absl::Status Samples::InSample(size_t index, const absl::Status& status) const {
  if (series_.varying.empty()) return status;
  return WithContext(status, Escape(series_.varying[index].path));
}

Samples::Indices SpreadOver(const Samples::Indices& indices, size_t count) {
  count = std::min(count, indices.size());
  Samples::Indices spread;
  for (size_t i = 0; i < count; ++i) {
    spread.push_back(indices[(2 * i + 1) * indices.size() / (2 * count)]);
  }
  return spread;
}

}  // namespace tarn
