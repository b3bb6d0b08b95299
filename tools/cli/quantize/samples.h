// The user's inputs, split into those that calibrate and those that are held
// out to judge the result. They are read anew for each pass, so that memory
// does not depend on their number.

#ifndef TARN_TOOLS_CLI_QUANTIZE_SAMPLES_H_
#define TARN_TOOLS_CLI_QUANTIZE_SAMPLES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tools/cli/workload/first_notices.h"
#include "tools/cli/workload/input_series.h"
#include "tools/cli/workload/runner.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

// Runs a model that has the inputs of a workload's own.
class SampleRunner {
 public:
  SampleRunner(const Workload& workload, Model model)
      : workload_(workload.WithModel(std::move(model))), runner_(workload_) {}
  SampleRunner(const SampleRunner&) = delete;
  SampleRunner& operator=(const SampleRunner&) = delete;

  absl::StatusOr<std::vector<NamedTensor>> Run(const TensorsByName& sample) {
    workload_.RestoreInputs(sample);
    return runner_.Run();
  }

 private:
  Workload workload_;
  WorkloadRunner runner_;
};

class Samples {
 public:
  using Indices = std::vector<size_t>;

  Samples(Workload workload, InputSeries series);

  const Workload& workload() const { return workload_; }
  const Indices& calibration() const { return calibration_; }
  const Indices& held_out() const {
    return held_out_;
  }  // Empty for a lone sample.

  // Those held out, if there are any.
  const Indices& for_judging() const {
    return held_out_.empty() ? calibration_ : held_out_;
  }

  // Among those that have been read.
  bool has_pictures() const { return has_pictures_; }

  absl::StatusOr<TensorsByName> Read(size_t index);

  // Shows a progress bar under `title`. An error names the sample's file.
  absl::Status ForEach(
      const Indices& indices, const std::string& title,
      absl::FunctionRef<absl::Status(const TensorsByName&)> visit);

 private:
  absl::Status InSample(size_t index, const absl::Status& status) const;

  Workload workload_;
  InputSeries series_;
  Indices calibration_;
  Indices held_out_;
  FirstNotices notices_;
  bool has_pictures_ = false;
};

// `count` of `indices`, evenly spread; or all, if they are fewer.
Samples::Indices SpreadOver(const Samples::Indices& indices, size_t count);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_SAMPLES_H_
